//! The datatype that stores elements of a given type, laid out as h5py does it.

use array_core::internal::{bail, ensure, error};
use array_core::{ByteOrder, DType, Encoding, Field, FloatType, IntType, Kind, Result, StringType, Variant};

use super::to_dtype::byte_of_bit;
use super::*;
use crate::message::MAX_RANK;

/// The longest tag whose padded length fits its field.
const MAX_TAG_SIZE: usize = 248;

impl Datatype {
    /// A type with the same bytes as `dtype`. [`Self::choose_versions`] has to follow before it is encoded.
    pub fn from_dtype(dtype: &DType) -> Result<Self> {
        let size: u32 = fit(dtype.size(), "the size of an element")?;
        ensure!(size != 0, Unsupported, "HDF5 has no types of size zero, such as {dtype}");
        let class = match dtype.kind() {
            Kind::Bool => enumeration(BYTE, 1, &[Variant::new("FALSE", 0), Variant::new("TRUE", 1)])?,
            Kind::Int(int) => integer(*int)?,
            Kind::Bitfield(int) => Class::Bitfield(bits(*int)?),
            Kind::Float(float) => floating(*float)?,
            Kind::Complex(part) => Class::Compound(complex_members(&node(size / 2, floating(*part)?)).into()),
            Kind::String(string) => Class::String(text(*string)?),
            Kind::VarString(string) => {
                let base = node(1, integer(IntType::new(false, 8, ByteOrder::Little))?).into();
                Class::VarString { text: text(*string)?, base }
            }
            Kind::Opaque(tag) => opaque(tag)?,
            Kind::Enum(int, variants) => enumeration(*int, size, variants)?,
            // What `h5py.opaque_dtype` writes, and h5py reads back as dates and durations.
            Kind::DateTime(..) | Kind::TimeDelta(..) => opaque(&format!("NUMPY:{dtype}"))?,
            Kind::Time(int) => {
                let Bits { big_endian, precision, offset, .. } = bits(*int)?;
                ensure!(offset == 0, Unsupported, "HDF5's time class has no bit offset");
                Class::Time { big_endian, precision }
            }
            Kind::Record(fields) => compound(fields)?,
            Kind::Array(base, shape) => array(base, shape)?,
            Kind::Sequence(base) => Class::Sequence(Self::from_dtype(base)?.into()),
            Kind::Reference(array_core::ReferenceKind::Object) => Class::Reference(ReferenceKind::OldObject),
            Kind::Reference(array_core::ReferenceKind::Region) => Class::Reference(ReferenceKind::OldRegion),
            Kind::Reference(_) => Class::Reference(ReferenceKind::Object),
            _ => bail!(Unsupported, "HDF5 has no type for {dtype}"),
        };
        Ok(node(size, class))
    }
}

const BYTE: IntType = IntType::new(true, 8, ByteOrder::Little);

fn node(size: u32, class: Class) -> Datatype {
    Datatype { version: 1, size, class }
}

fn fit<From: Copy + std::fmt::Display, To: TryFrom<From>>(value: From, what: &str) -> Result<To> {
    value.try_into().map_err(|_| error!(Unsupported, "{value} is too much for {what} in HDF5"))
}

fn c_name(name: &str) -> Result<Vec<u8>> {
    ensure!(!name.is_empty() && !name.contains('\0'), Unsupported, "HDF5 cannot name a member {name:?}");
    Ok(name.into())
}

fn bits(int: IntType) -> Result<Bits> {
    let offset = fit(int.offset(), "a bit offset")?;
    let precision = fit(int.precision(), "a precision")?;
    Ok(Bits { big_endian: int.order() != ByteOrder::Little, offset, precision, padding: [false; 2] })
}

fn integer(int: IntType) -> Result<Class> {
    Ok(Class::Integer { bits: bits(int)?, signed: int.is_signed() })
}

fn floating(float: FloatType) -> Result<Class> {
    let format = float.format();
    let sign = format.sign();
    let exponent = format.exponent();
    let mantissa = format.mantissa();
    let low = sign.min(exponent.start).min(mantissa.start);
    let high = sign.saturating_add(1).max(exponent.end).max(mantissa.end);
    let field = |bits: u32| fit(bits, "a field of a float");
    Ok(Class::Float(Float {
        bits: bits(IntType::new(false, high - low, float.order()).with_offset(low))?,
        vax_order: float.order() == ByteOrder::Vax,
        internal_padding: false,
        normalization: if format.has_implied_one() { Normalization::LeadingBitImplied } else { Normalization::None },
        sign_position: field(sign)?,
        exponent_position: field(exponent.start)?,
        exponent_size: field(exponent.end - exponent.start)?,
        mantissa_position: field(mantissa.start)?,
        mantissa_size: field(mantissa.end - mantissa.start)?,
        exponent_bias: format.bias(),
    }))
}

fn text(string: StringType) -> Result<Text> {
    let padding = match string.padding() {
        array_core::Padding::NullTerminated => Padding::NullTerminated,
        array_core::Padding::SpacePadded => Padding::Spaces,
        _ => Padding::Nulls,
    };
    match string.encoding() {
        Encoding::Ascii => Ok(Text { padding, is_utf8: false }),
        Encoding::Utf8 => Ok(Text { padding, is_utf8: true }),
        _ => bail!(Unsupported, "HDF5's strings are ASCII or UTF-8"),
    }
}

fn opaque(tag: &str) -> Result<Class> {
    ensure!(tag.len() <= MAX_TAG_SIZE && !tag.contains('\0'), Unsupported, "HDF5 cannot store the tag {tag:?}");
    Ok(Class::Opaque { tag: tag.into() })
}

fn enumeration(int: IntType, size: u32, variants: &[Variant]) -> Result<Class> {
    ensure!(fit::<_, u16>(variants.len(), "an enum's members")? != 0, Unsupported, "HDF5 has no empty enums");
    let mut values = vec![0; variants.len() * size as usize];
    for (variant, bytes) in variants.iter().zip(values.chunks_mut(size as usize)) {
        let beyond = variant.value() >> (int.precision() - u32::from(int.is_signed())).min(127);
        let fits = beyond == 0 || (beyond == -1 && int.is_signed());
        ensure!(fits, InvalidInput, "the value of {:?} does not fit its enum", variant.name());
        for bit in (0..int.precision()).filter(|bit| variant.value() >> bit & 1 != 0) {
            let position = bit + int.offset();
            bytes[byte_of_bit(position, size as usize, int.order())] |= 1 << (position % 8);
        }
    }
    let names = variants.iter().map(|variant| c_name(variant.name())).collect::<Result<_>>()?;
    Ok(Class::Enum { base: node(size, integer(int)?).into(), names, values })
}

fn compound(fields: &[Field]) -> Result<Class> {
    ensure!(fit::<_, u16>(fields.len(), "a record's members")? != 0, Unsupported, "HDF5 has no empty records");
    let member = |field: &Field| {
        let datatype = Datatype::from_dtype(field.dtype())?;
        Ok(Member { name: c_name(field.name())?, offset: fit(field.offset(), "an offset")?, datatype })
    };
    fields.iter().map(member).collect::<Result<_>>().map(Class::Compound)
}

fn array(base: &DType, shape: &[u64]) -> Result<Class> {
    let base = Datatype::from_dtype(base)?;
    if shape.is_empty() {
        return Ok(base.class);
    }
    ensure!(shape.len() <= MAX_RANK, Unsupported, "HDF5's array types have at most {MAX_RANK} axes");
    let shape = shape.iter().map(|&extent| fit(extent, "an array type's extent")).collect::<Result<_>>()?;
    Ok(Class::Array { shape, base: base.into() })
}
