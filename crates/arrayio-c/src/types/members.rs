//! The members of records and enums.

use arrayio::{DType, DynArray, Field, Kind, ReadArray, Result, Variant};

use super::map_innermost;
use crate::failure::{ensure, error};

pub fn names(dtype: &DType) -> Result<Vec<&str>> {
    match dtype.kind() {
        Kind::Record(fields) => Ok(fields.iter().map(Field::name).collect()),
        _ => Ok(variants(dtype)?.iter().map(Variant::name).collect()),
    }
}

pub fn variants(dtype: &DType) -> Result<&[Variant]> {
    let Kind::Enum(_, variants) = dtype.kind() else { return Err(error!(InvalidInput, "{dtype} is no enum")) };
    Ok(variants)
}

pub fn at<T>(members: &[T], index: u32) -> Result<&T> {
    members.get(index as usize).ok_or_else(|| error!(OutOfBounds, "the type has no member {index}"))
}

pub fn with_field(record: &DType, field: Field) -> Result<DType> {
    ensure!(matches!(record.kind(), Kind::Record(_)), InvalidInput, "{record} is no compound type");
    ensure!(!field.name().is_empty(), InvalidInput, "a member needs a name");
    DType::new(record.size(), Kind::Record(record.fields().iter().cloned().chain([field]).collect()))
}

/// The number that an enum stores as `bytes`.
pub fn value_of(dtype: &DType, bytes: &[u8]) -> Result<i128> {
    DynArray::from_bytes((), dtype.enum_base(), bytes.into())?.read_scalar()
}

pub fn with_variant(dtype: &DType, name: &str, bytes: &[u8]) -> Result<DType> {
    let Kind::Enum(int, old) = dtype.kind() else { return Err(error!(InvalidInput, "{dtype} is no enum")) };
    let value = value_of(dtype, bytes)?;
    ensure!(!name.is_empty(), InvalidInput, "a member needs a name");
    let is_new = old.iter().all(|variant| variant.name() != name && variant.value() != value);
    ensure!(is_new, InvalidInput, "the enum already has the name {name:?} or the value {value}");
    DType::new(dtype.size(), Kind::Enum(*int, old.iter().cloned().chain([Variant::new(name, value)]).collect()))
}

/// The same type without gaps in its records.
pub fn packed(dtype: &DType) -> Result<DType> {
    map_innermost(dtype, &|inner| {
        let mut fields: Vec<&Field> = inner.fields().iter().collect();
        fields.sort_by_key(|field| field.offset());
        let members = fields.iter().map(|field| Ok((field.name(), packed(field.dtype())?)));
        if fields.is_empty() { Ok(inner.clone()) } else { DType::record(members.collect::<Result<Vec<_>>>()?) }
    })
}
