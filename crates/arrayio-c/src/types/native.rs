//! The type that a C compiler would make of a stored one.

use arrayio::{ByteOrder, DType, Field, FloatFormat, IntType, Kind, Result};

use super::base_of;
use super::predefined::{LONG_DOUBLE, float};
use crate::failure::error;

pub fn native(dtype: &DType) -> Result<DType> {
    let base = || native(&base_of(dtype).unwrap_or_else(|| dtype.clone()));
    let whole = |int: &IntType, kind: &dyn Fn(IntType) -> Kind| {
        let bits = int.precision().next_power_of_two().clamp(8, 64);
        DType::new(bits as usize / 8, kind(IntType::new(int.is_signed(), bits, ByteOrder::NATIVE)))
    };
    match dtype.kind() {
        Kind::Int(int) => whole(int, &Kind::Int),
        Kind::Bitfield(int) => whole(int, &Kind::Bitfield),
        Kind::Enum(int, variants) => whole(int, &|int| Kind::Enum(int, variants.clone())),
        Kind::Float(own) => match dtype.size() {
            2 if own.format() == FloatFormat::F16 => float(2, FloatFormat::F16, ByteOrder::NATIVE),
            ..=4 => Ok(DType::of::<f32>()),
            5..=8 => Ok(DType::of::<f64>()),
            _ => float(16, LONG_DOUBLE, ByteOrder::NATIVE),
        },
        Kind::Complex(_) => super::map_innermost(dtype, &native),
        Kind::Array(_, shape) => DType::array(base()?, &shape[..]),
        Kind::Sequence(_) => DType::new(dtype.size(), Kind::Sequence(base()?.into())),
        Kind::Record(fields) => record(fields),
        Kind::Time(_) => Err(error!(Unsupported, "a time has no native type")),
        _ => Ok(dtype.clone()),
    }
}

fn record(stored: &[Field]) -> Result<DType> {
    let mut end: usize = 0;
    let mut fields = Vec::new();
    for field in stored {
        let dtype = native(field.dtype())?;
        let offset = end.next_multiple_of(alignment(&dtype));
        end = offset + dtype.size();
        fields.push(Field::new(field.name(), offset, dtype));
    }
    DType::new(end.next_multiple_of(widest_alignment(&fields)), Kind::Record(fields.into()))
}

fn alignment(native: &DType) -> usize {
    match native.kind() {
        Kind::Record(fields) => widest_alignment(fields),
        Kind::Array(base, _) => alignment(base),
        Kind::Complex(_) => native.size() / 2,
        Kind::String(_) | Kind::Opaque(_) | Kind::Reference(arrayio::ReferenceKind::Region) => 1,
        _ if native.has_pointers() => align_of::<usize>(),
        _ => native.size(),
    }
}

fn widest_alignment(fields: &[Field]) -> usize {
    fields.iter().map(|field| alignment(field.dtype())).max().unwrap_or(1)
}
