//! The values that stand for "not written".

use array_core::internal::{Context, ensure};
use array_core::{ByteOrder, DType, DynArray, Kind, ReadArray, Result};
use h5_read::Dataset;

use crate::cf::FILL_VALUE;

/// `NC_FILL_DOUBLE`. Rounded to `f32`, it is `NC_FILL_FLOAT`.
pub const DEFAULT_FLOAT_FILL: f64 = 9.969_209_968_386_869e36;

/// As `NC_FILL_BYTE` and the like in `netcdf.h`. `None` for types that are no numbers of netCDF's.
pub fn default_fill(dtype: &DType) -> Result<Option<DynArray>> {
    let number = dtype.enum_base().with_order(ByteOrder::NATIVE);
    let all = [
        DynArray::new(-127i8)?,
        DynArray::new(u8::MAX)?,
        DynArray::new(-32767i16)?,
        DynArray::new(u16::MAX)?,
        DynArray::new(-2_147_483_647i32)?,
        DynArray::new(u32::MAX)?,
        DynArray::new(i64::MIN + 2)?,
        DynArray::new(u64::MAX - 1)?,
        DynArray::new(DEFAULT_FLOAT_FILL as f32)?,
        DynArray::new(DEFAULT_FLOAT_FILL)?,
    ];
    Ok(all.into_iter().find(|fill| *fill.dtype() == number))
}

/// The element that a variable reads as where it is shorter than its unlimited dimension.
///
/// As in netCDF-C, the dataset's fill value comes first. Without one, netCDF-C takes the type's default even if there is
/// a `_FillValue`, and so gives numbers that nothing masks. Here that attribute comes second.
pub fn padding_of(variable: &Dataset) -> Result<DynArray> {
    let dtype = variable.dtype();
    if let Some(fill) = variable.fill_value()? {
        return Ok(fill);
    }
    if variable.has_attr(FILL_VALUE)? {
        let fill = variable.attr(FILL_VALUE)?.read_dyn()?;
        ensure!(fill.values().len() == 1, Corrupt, "{FILL_VALUE} is not one value");
        return fill.astype(dtype).context(|| FILL_VALUE);
    }
    match (default_fill(dtype)?, dtype.kind()) {
        (Some(fill), _) => fill.astype(dtype),
        (_, Kind::VarString(_)) => DynArray::new(""),
        (_, Kind::Sequence(base)) => {
            DynArray::from_sequences(base, [DynArray::from_bytes([0], (**base).clone(), Vec::new())?])
        }
        _ => DynArray::zeroed((), dtype.clone()),
    }
}
