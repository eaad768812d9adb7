//! Types as text: NumPy's spelling where there is one.

use std::fmt::{self, Formatter};

use super::{ByteOrder, DType, Encoding, FloatFormat, FloatType, IntType, Kind, TimeBase, TimeUnit};
use crate::model::ReferenceKind;

impl fmt::Display for DType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let size = self.size;
        match &self.kind {
            Kind::Bool => f.write_str("bool"),
            Kind::Int(int) => integer(f, *int, size),
            Kind::Bitfield(int) => f.write_str("bitfield ").and_then(|()| integer(f, *int, size)),
            Kind::Time(int) => f.write_str("time ").and_then(|()| integer(f, *int, size)),
            Kind::Float(float) => floating(f, *float, 'f', size, size),
            Kind::Complex(part) => floating(f, *part, 'c', size, size / 2),
            Kind::String(text) => match text.encoding() {
                Encoding::Utf32(order) => write!(f, "{}U{}", order_sign(order, 4), size / 4),
                Encoding::Utf8 => write!(f, "|S{size} (UTF-8)"),
                Encoding::Ascii => write!(f, "|S{size}"),
            },
            Kind::VarString(_) => f.write_str("string"),
            Kind::Opaque(tag) if tag.is_empty() => write!(f, "|V{size}"),
            Kind::Opaque(tag) => write!(f, "|V{size} ({tag:?})"),
            Kind::Enum(int, variants) => {
                f.write_str("enum ")?;
                integer(f, *int, size)?;
                f.write_str(" ")?;
                braced(f, variants, |f, variant| write!(f, "{} = {}", variant.name.escape_debug(), variant.value))
            }
            Kind::DateTime(int, unit) => time(f, *int, 'M', *unit),
            Kind::TimeDelta(int, unit) => time(f, *int, 'm', *unit),
            Kind::Record(fields) => {
                braced(f, fields, |f, field| write!(f, "{}: {}", field.name.escape_debug(), field.dtype))
            }
            Kind::Array(base, shape) => write!(f, "{base}{shape:?}"),
            Kind::Sequence(base) => write!(f, "sequence of {base}"),
            Kind::Reference(ReferenceKind::Object) => f.write_str("object reference"),
            Kind::Reference(ReferenceKind::Region) => f.write_str("region reference"),
            Kind::Reference(ReferenceKind::Any) => f.write_str("reference"),
        }
    }
}

impl fmt::Debug for DType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "DType({self}, {} bytes)", self.size)
    }
}

fn order_sign(order: ByteOrder, size: usize) -> &'static str {
    match order {
        _ if size == 1 => "|",
        ByteOrder::Little => "<",
        ByteOrder::Big => ">",
        ByteOrder::Vax => "VAX ",
    }
}

fn integer(f: &mut Formatter<'_>, int: IntType, size: usize) -> fmt::Result {
    write!(f, "{}{}{size}", order_sign(int.order(), size), if int.is_signed() { 'i' } else { 'u' })?;
    if int.fills(size) { Ok(()) } else { write!(f, " ({} bits from bit {})", int.precision(), int.offset()) }
}

fn floating(f: &mut Formatter<'_>, float: FloatType, letter: char, size: usize, part_size: usize) -> fmt::Result {
    write!(f, "{}{letter}{size}", order_sign(float.order(), part_size))?;
    match float.format() {
        format if FloatFormat::ieee(part_size) == Some(format) => Ok(()),
        FloatFormat::BF16 => f.write_str(" (bfloat16)"),
        FloatFormat::X87 => f.write_str(" (long double)"),
        FloatFormat::F128 => f.write_str(" (quadruple)"),
        format => write!(f, " (E{}M{})", format.exponent_bits, format.mantissa_bits),
    }
}

fn time(f: &mut Formatter<'_>, int: IntType, letter: char, unit: TimeUnit) -> fmt::Result {
    write!(f, "{}{letter}8", order_sign(int.order(), 8))?;
    if unit.base() == TimeBase::Generic { Ok(()) } else { write!(f, "[{unit}]") }
}

fn braced<T>(f: &mut Formatter<'_>, items: &[T], write: impl Fn(&mut Formatter<'_>, &T) -> fmt::Result) -> fmt::Result {
    f.write_str("{")?;
    for (index, item) in items.iter().enumerate() {
        f.write_str(if index == 0 { "" } else { ", " })?;
        write(f, item)?;
    }
    f.write_str("}")
}
