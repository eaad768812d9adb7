//! What a datatype means. h5py's spellings of bool and of complex numbers are taken for what they stand for.

use array_core::internal::bail;
use array_core::{
    ByteOrder, DType, Encoding, Field, FloatFormat, FloatType, IntType, Kind, Result, StringType, Variant,
};

use super::*;

impl Datatype {
    /// Fails for the few valid types that have no counterpart, such as integers of over 128 bits.
    pub fn to_dtype(&self) -> Result<DType> {
        let kind = match &self.class {
            Class::Integer { bits, signed } => Kind::Int(bits.to_int(*signed)),
            Class::Float(float) => Kind::Float(float.to_float()),
            Class::Time { big_endian, precision } => {
                Kind::Time(IntType::new(true, (*precision).into(), byte_order(*big_endian)))
            }
            Class::String(text) => Kind::String(text.to_string_type()),
            Class::Bitfield(bits) => Kind::Bitfield(bits.to_int(false)),
            Class::Opaque { tag } => Kind::Opaque(String::from_utf8_lossy(tag).into()),
            Class::Compound(members) => self.compound_kind(members)?,
            Class::Reference(kind) => Kind::Reference(kind.meaning()),
            Class::Enum { base, names, values } => enum_kind(base, names, values)?,
            Class::Sequence(base) => Kind::Sequence(base.to_dtype()?.into()),
            Class::VarString { text, .. } => Kind::VarString(text.to_string_type()),
            Class::Array { shape, base } => {
                Kind::Array(base.to_dtype()?.into(), shape.iter().copied().map(u64::from).collect())
            }
            Class::Complex(base) => match base.class {
                Class::Float(part) => Kind::Complex(part.to_float()),
                _ => bail!(Unsupported, "the parts of a complex number are not floats"),
            },
        };
        DType::new(self.size as usize, kind)
    }

    fn compound_kind(&self, members: &[Member]) -> Result<Kind> {
        if let [Member { datatype: part @ Datatype { class: Class::Float(float), .. }, .. }, _] = members
            && u64::from(self.size) == 2 * u64::from(part.size)
            && members == complex_members(part)
        {
            return Ok(Kind::Complex(float.to_float()));
        }
        let field = |member: &Member| {
            Ok(Field::new(String::from_utf8_lossy(&member.name), member.offset as usize, member.datatype.to_dtype()?))
        };
        members.iter().map(field).collect::<Result<_>>().map(Kind::Record)
    }
}

pub(super) fn enum_parts(base: &Datatype, names: &[Vec<u8>], values: &[u8]) -> Result<(IntType, Vec<Variant>)> {
    let (Kind::Int(int) | Kind::Bitfield(int)) = *base.to_dtype()?.kind() else {
        bail!(Unsupported, "the base type of an enum is not an integer");
    };
    let variant = |(name, bytes): (&Vec<u8>, _)| Variant::new(String::from_utf8_lossy(name), enum_value(bytes, int));
    Ok((int, names.iter().zip(values.chunks(base.size as usize)).map(variant).collect()))
}

fn enum_kind(base: &Datatype, names: &[Vec<u8>], values: &[u8]) -> Result<Kind> {
    let (int, variants) = enum_parts(base, names, values)?;
    let has = |name, value| variants.iter().any(|variant| (variant.name(), variant.value()) == (name, value));
    if (base.size, int.precision(), variants.len()) == (1, 8, 2) && has("FALSE", 0) && has("TRUE", 1) {
        return Ok(Kind::Bool);
    }
    Ok(Kind::Enum(int, variants.into()))
}

fn enum_value(bytes: &[u8], int: IntType) -> i128 {
    let bit = |position: u32| bytes[byte_of_bit(position, bytes.len(), int.order())] >> (position % 8) & 1;
    let top = int.offset() + int.precision() - 1;
    let sign = if int.is_signed() { -i128::from(bit(top)) } else { 0 };
    (int.offset()..=top).rev().fold(sign, |value, position| value << 1 | i128::from(bit(position)))
}

/// Which of a number's `size` bytes holds the bit at `position`.
pub(super) fn byte_of_bit(position: u32, size: usize, order: ByteOrder) -> usize {
    if order == ByteOrder::Big { size - 1 - position as usize / 8 } else { position as usize / 8 }
}

fn byte_order(big_endian: bool) -> ByteOrder {
    if big_endian { ByteOrder::Big } else { ByteOrder::Little }
}

impl ReferenceKind {
    pub(super) fn meaning(self) -> array_core::ReferenceKind {
        match self {
            Self::OldObject => array_core::ReferenceKind::Object,
            Self::OldRegion => array_core::ReferenceKind::Region,
            Self::Object | Self::Region | Self::Attribute => array_core::ReferenceKind::Any,
        }
    }
}

impl Bits {
    fn to_int(self, signed: bool) -> IntType {
        IntType::new(signed, self.precision.into(), byte_order(self.big_endian)).with_offset(self.offset.into())
    }
}

impl Float {
    fn to_float(self) -> FloatType {
        let field = |position: u8, size: u8| u32::from(position)..u32::from(position) + u32::from(size);
        let format = FloatFormat::new(
            self.sign_position.into(),
            field(self.exponent_position, self.exponent_size),
            field(self.mantissa_position, self.mantissa_size),
            self.exponent_bias,
            self.normalization == Normalization::LeadingBitImplied,
        );
        FloatType::new(format, if self.vax_order { ByteOrder::Vax } else { byte_order(self.bits.big_endian) })
    }
}

impl Text {
    fn to_string_type(self) -> StringType {
        let padding = match self.padding {
            Padding::NullTerminated => array_core::Padding::NullTerminated,
            Padding::Nulls => array_core::Padding::NullPadded,
            Padding::Spaces => array_core::Padding::SpacePadded,
        };
        StringType::new(if self.is_utf8 { Encoding::Utf8 } else { Encoding::Ascii }, padding)
    }
}
