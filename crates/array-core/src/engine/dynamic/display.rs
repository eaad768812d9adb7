//! Values of any type as text.

use std::fmt::{self, Display, Formatter};

use super::DynArray;
use super::value::{Record, Value, Values};
use crate::model::element::time::NOT_A_TIME;
use crate::model::{DType, FloatFormat, Heap, Kind, NestedText, calendar, write_escaped};

/// A number takes the format's width and precision, and a date is in ISO 8601. A string has its control characters
/// escaped, and is quoted only within a list or a record.
impl Display for Value<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) | Self::Enum(value, None) => value.fmt(f),
            Self::UInt(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Complex(real, imaginary) => complex(f, real, imaginary.is_sign_negative(), imaginary.abs()),
            Self::String(text) => f.pad(&Escaped(&String::from_utf8_lossy(text)).to_string()),
            Self::Opaque(bytes) => {
                f.write_str("0x").and_then(|()| bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}")))
            }
            Self::Enum(_, Some(name)) => f.pad(&Escaped(name).to_string()),
            Self::DateTime(NOT_A_TIME, _) | Self::TimeDelta(NOT_A_TIME, _) => f.write_str("NaT"),
            Self::DateTime(ticks, unit) => f.write_str(&calendar::iso_8601(*ticks, *unit)),
            Self::TimeDelta(ticks, unit) => write!(f, "{ticks} [{unit}]"),
            Self::Record(record) => record.fmt(f),
            Self::List(items) => items.fmt(f),
            Self::Reference(reference) => write!(f, "{reference:?}"),
        }
    }
}

/// The members with their names, in braces.
impl Display for Record<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("{")?;
        for (index, (field, value)) in self.iter().enumerate() {
            write!(f, "{}{}: ", if index == 0 { "" } else { ", " }, Escaped(field.name()))?;
            item(f, &value, field.dtype())?;
        }
        f.write_str("}")
    }
}

/// The elements that are left, in brackets.
impl Display for Values<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        list(f, self, &[self.len() as u64], false)
    }
}

/// The elements are laid out as those of an [`Array`](crate::Array).
impl Display for DynArray {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        list(f, &self.values(), self.shape(), true)
    }
}

fn list(f: &mut Formatter<'_>, items: &Values<'_>, shape: &[u64], has_lines: bool) -> fmt::Result {
    let element = &|f: &mut Formatter<'_>, index| item(f, &items.get(index).ok_or(fmt::Error)?, items.dtype());
    NestedText { shape, has_lines, element }.write(f)
}

/// Within a list or a record, the type tells what a value alone does not: the digits of a float, the shape of a block,
/// and that opaque bytes are a date.
fn item(f: &mut Formatter<'_>, value: &Value<'_>, dtype: &DType) -> fmt::Result {
    match (value, dtype.kind()) {
        (Value::String(text), _) => write!(f, "{:?}", String::from_utf8_lossy(text)),
        (Value::Float(value), Kind::Float(float)) if float.format() == FloatFormat::F32 => (*value as f32).fmt(f),
        (Value::Complex(real, imaginary), Kind::Complex(part)) if part.format() == FloatFormat::F32 => {
            complex(f, *real as f32, imaginary.is_sign_negative(), imaginary.abs() as f32)
        }
        (Value::List(items), Kind::Array(_, shape)) => list(f, items, shape, false),
        (Value::Opaque(bytes), _) => match dtype.named_by_tag() {
            Some(named) => item(f, &Value::new(&named, bytes, &Heap::new()), &named),
            None => value.fmt(f),
        },
        _ => value.fmt(f),
    }
}

fn complex(f: &mut Formatter<'_>, real: impl Display, is_minus: bool, magnitude: impl Display) -> fmt::Result {
    real.fmt(f)?;
    f.write_str(if is_minus { "-" } else { "+" })?;
    magnitude.fmt(f)?;
    f.write_str("i")
}

struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_escaped(f, self.0)
    }
}
