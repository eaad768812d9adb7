//! The types that netCDF has: atomic ones, and those that users define and name (NetCDF Users Guide, "Data Types").

use array_core::internal::{Context, bail, ensure};
use array_core::{ByteOrder, DType, Encoding, Kind, Padding, Result, StringType};
use h5_conventions::netcdf::default_fill;

use crate::names;

pub fn is_char(dtype: &DType) -> bool {
    matches!(dtype.kind(), Kind::String(_)) && dtype.size() == 1
}

/// Text of `size` bytes, as netCDF stores it. That of one byte is `NC_CHAR`.
pub fn text(size: usize) -> Result<DType> {
    DType::new(size, Kind::String(StringType::new(Encoding::Ascii, Padding::NullTerminated)))
}

/// Whether netCDF knows the type only if the file gives it a name. HDF5 stores a bool as an enum, and a complex number
/// as a compound.
pub fn is_user_defined(dtype: &DType) -> bool {
    matches!(dtype.kind(), Kind::Record(_) | Kind::Complex(_) | Kind::Enum(..) | Kind::Bool | Kind::Sequence(_))
}

pub fn is_in_classic_model(dtype: &DType) -> bool {
    match dtype.kind() {
        Kind::Int(int) => int.is_signed() && dtype.size() <= size_of::<i32>(),
        Kind::Float(_) | Kind::String(_) => true,
        _ => false,
    }
}

/// The type with which netCDF stores `dtype`. It differs at most in byte order, and in how characters are marked.
pub fn stored(dtype: &DType) -> Result<DType> {
    check(dtype)?;
    // netCDF-C cannot open a file that has a big-endian enum.
    let dtype = if is_user_defined(dtype) { dtype.with_order(ByteOrder::NATIVE) } else { dtype.clone() };
    dtype.map_leaves(&mut |leaf| match leaf.kind() {
        Kind::String(_) => text(1),
        Kind::Sequence(base) => stored(base).map(DType::sequence),
        _ => Ok(leaf.clone()),
    })
}

fn check(dtype: &DType) -> Result<()> {
    match dtype.kind() {
        Kind::Int(_) | Kind::Float(_) if default_fill(dtype)?.is_some() => Ok(()),
        Kind::Bool | Kind::VarString(_) => Ok(()),
        Kind::String(_) => {
            ensure!(is_char(dtype), Unsupported, "netCDF has no {dtype}, but `String` and arrays of single characters");
            Ok(())
        }
        Kind::Complex(part) => check(&DType::new(dtype.size() / 2, Kind::Float(*part))?),
        Kind::Enum(_, variants) if !variants.is_empty() => {
            variants.iter().try_for_each(|variant| names::check(variant.name()))?;
            check(&dtype.enum_base())
        }
        Kind::Sequence(base) => check(base),
        Kind::Record(fields) if !fields.is_empty() => fields.iter().try_for_each(|field| {
            names::check(field.name())?;
            check(item_of(field.dtype())).context(|| format!("member {:?}", field.name()))
        }),
        _ => bail!(Unsupported, "netCDF has no type for {dtype}"),
    }
}

/// The type of an array's items, or else the type itself. Only the members of compounds can be arrays.
pub fn item_of(dtype: &DType) -> &DType {
    if let Kind::Array(base, _) = dtype.kind() { base } else { dtype }
}
