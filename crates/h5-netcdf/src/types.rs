//! netCDF's atomic types, and the value that stands for "not written" in each.

use array_core::{ByteOrder, DType, DynArray, Kind, Result};

/// As `NC_FILL_BYTE` and the like in `netcdf.h`. `None` for types that are no numbers of netCDF's.
pub fn default_fill(dtype: &DType) -> Result<Option<DynArray>> {
    const FILL_DOUBLE: f64 = 9.969_209_968_386_869e36;
    let number = match *dtype.kind() {
        Kind::Enum(int, _) => DType::new(dtype.size(), Kind::Int(int))?,
        _ => dtype.clone(),
    };
    let all = [
        DynArray::new(-127i8)?,
        DynArray::new(u8::MAX)?,
        DynArray::new(-32767i16)?,
        DynArray::new(u16::MAX)?,
        DynArray::new(-2_147_483_647i32)?,
        DynArray::new(u32::MAX)?,
        DynArray::new(i64::MIN + 2)?,
        DynArray::new(u64::MAX - 1)?,
        DynArray::new(FILL_DOUBLE as f32)?,
        DynArray::new(FILL_DOUBLE)?,
    ];
    Ok(all.into_iter().find(|fill| *fill.dtype() == number.with_order(ByteOrder::NATIVE)))
}

pub fn is_char(dtype: &DType) -> bool {
    matches!(dtype.kind(), Kind::String(_)) && dtype.size() == 1
}

pub fn is_atomic(dtype: &DType) -> Result<bool> {
    Ok(match dtype.kind() {
        Kind::Int(_) | Kind::Float(_) => default_fill(dtype)?.is_some(),
        Kind::VarString(_) => true,
        _ => is_char(dtype),
    })
}
