//! An array in memory, or any part of it down to one element.

mod deserializer;
mod time;

use array_core::internal::serde::{ARRAY_VERSION, DateText, Meaning};
use array_core::{DType, DynArray, Field, Kind, Record, Value, Values};
use serde::de::{Deserializer, Error, Visitor};

use super::access::{visit_map, visit_seq};
use super::number::Number;
use super::numbers::Native;
use crate::failure::{Failure, Result};
use crate::form::{ARRAY_FIELDS, OPTION_MEMBERS};

pub enum Part<'a> {
    None,
    Element(Value<'a>),
    Record(Record<'a>, &'a [Field]),
    Rows(Rows<'a>),
    /// The only element of an array without axes, as a sequence.
    Single(Box<Part<'a>>),
    Shape(Vec<u64>),
    /// A NaN that stands for `None`. It is still a number for a type that asks for one.
    Missing,
    /// A date that was written from a type which serde has as text.
    Date(Value<'a>, DateText),
    /// An element that no Rust number holds. That is an error unless it is ignored.
    Refused(Failure),
}

/// `count` consecutive blocks of the shape `inner`, from the element `start` on.
pub struct Rows<'a> {
    values: Values<'a>,
    start: usize,
    count: usize,
    inner: &'a [u64],
    /// The type and the bytes of all `values`, if they are Rust numbers.
    numbers: Option<(Native, &'a [u8])>,
    meaning: Meaning,
}

impl<'a> Part<'a> {
    pub fn whole(array: &'a DynArray, meaning: Meaning) -> Self {
        Self::new(array.values(), 0, array.shape()).meaning(meaning)
    }

    fn meaning(self, meaning: Meaning) -> Self {
        match (self, meaning) {
            (part, Meaning::Plain) => part,
            (Self::Rows(rows), _) => Self::Rows(Rows { meaning, numbers: None, ..rows }),
            (Self::Element(Value::Float(value)), Meaning::OptionalFloats) if value.is_nan() => Self::Missing,
            (Self::Element(date @ Value::DateTime(..)), Meaning::Dates(text)) => Self::Date(date, text),
            (part, _) => part,
        }
    }

    /// Whether an `Option` is `None` for it.
    fn is_none(&self) -> bool {
        matches!(self, Self::None | Self::Missing) || self.time().is_some_and(time::is_not_a_time)
    }

    /// The block of `shape` that begins at the element `start`.
    fn new(values: Values<'a>, start: usize, shape: &'a [u64]) -> Self {
        if let Some((&count, inner)) = shape.split_first() {
            return Self::Rows(Rows::new(values, start, count as usize, inner));
        }
        let Some(value) = values.get(start) else { return Self::None };
        match (value, values.dtype().kind()) {
            (Value::List(items), Kind::Array(_, shape)) => Self::new(items, 0, shape),
            (Value::List(items), _) => Self::Rows(Rows::new(items.clone(), 0, items.len(), &[])),
            (Value::Record(record), Kind::Record(fields)) if !is_option(fields) => Self::Record(record, fields),
            (Value::Record(record), _) => match record.get(OPTION_MEMBERS[0]) {
                Some(Value::Bool(true)) => Self::member(record, 1),
                _ => Self::None,
            },
            (Value::Float(_) | Value::Complex(..), _) if loses_digits(&values, start) => {
                Self::Refused(Failure::custom(format_args!("a number of {} would change as f64", values.dtype())))
            }
            (value, _) => Self::Element(value),
        }
    }

    fn member(record: Record<'a>, index: usize) -> Self {
        record.member(index).map_or(Self::None, |values| Self::new(values, 0, &[]))
    }

    fn members(record: Record<'a>, fields: &'a [Field]) -> impl ExactSizeIterator<Item = (&'a str, Self)> {
        fields.iter().enumerate().map(move |(index, field)| (field.name(), Self::member(record, index)))
    }

    /// Looks through axes of length one, in which netCDF and MATLAB keep their scalars.
    fn scalar(self) -> Self {
        match self {
            Self::Rows(rows) if rows.count == 1 && rows.inner.iter().all(|&extent| extent == 1) => {
                Self::new(rows.values, rows.start, &[]).meaning(rows.meaning)
            }
            other => other,
        }
    }

    fn number(&self) -> Option<Number> {
        let value = match self {
            Self::Element(value) | Self::Date(value, _) => value,
            Self::Missing => return Some(Number::F64(f64::NAN)),
            _ => return None,
        };
        match *value {
            Value::Bool(value) => Some(Number::Bool(value)),
            Value::Int(value) | Value::Enum(value, _) => Some(Number::Signed(value)),
            Value::UInt(value) => Some(Number::Unsigned(value)),
            Value::Float(value) => Some(Number::F64(value)),
            Value::DateTime(ticks, _) | Value::TimeDelta(ticks, _) => Some(Number::Signed(ticks.into())),
            _ => None,
        }
    }

    fn text(&self) -> Option<&str> {
        match self {
            Self::Element(Value::String(bytes)) => str::from_utf8(bytes).ok(),
            Self::Element(Value::Enum(_, name)) => *name,
            _ => None,
        }
    }

    fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Element(Value::String(bytes)) => Some(bytes),
            Self::Element(Value::Opaque(bytes)) => Some(bytes),
            Self::Rows(rows) if *rows.values.dtype() == DType::of::<u8>() => rows.bytes(),
            _ => None,
        }
    }

    /// Visits it with the fields of ndarray's arrays. Any axes after the first `axes` belong to the elements.
    pub fn visit_array<'de, V: Visitor<'de>>(self, axes: usize, visitor: V) -> Result<V::Value> {
        let (shape, data) = match self {
            Self::Rows(rows) if axes > 0 => {
                let (merged, inner) = rows.inner.split_at(rows.inner.len().min(axes - 1));
                let shape = [&[rows.count as u64], merged].concat();
                let count = shape.iter().product::<u64>() as usize;
                (shape, Self::Rows(Rows { count, inner, ..rows }))
            }
            element => (Vec::new(), Self::Single(Box::new(element))),
        };
        let fields = [Self::Element(Value::UInt(ARRAY_VERSION.into())), Self::Shape(shape.clone()), data];
        let [_, dim_field, data_field] = ARRAY_FIELDS;
        visit_map(ARRAY_FIELDS.into_iter().zip(fields), false, visitor)
            .map_err(|failure| failure.outside_field(dim_field).outside_field(data_field).in_shape(&shape))
    }

    /// Gives a scalar to an `f32`, for which it need only have the same decimal digits.
    pub fn visit_f32<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let scalar = self.scalar();
        match scalar.number() {
            Some(number) => number.with_same_decimal().deserialize_f32(visitor),
            None => scalar.deserialize_any(visitor),
        }
    }
}

impl<'a> Rows<'a> {
    fn new(values: Values<'a>, start: usize, count: usize, inner: &'a [u64]) -> Self {
        Self {
            numbers: Native::of(values.dtype()).zip(values.as_bytes()),
            values,
            start,
            count,
            inner,
            meaning: Meaning::Plain,
        }
    }

    /// The block at `index`.
    fn row(&self, index: usize) -> Part<'a> {
        let stride = self.inner.iter().product::<u64>() as usize;
        Part::new(self.values.clone(), self.start + index * stride, self.inner).meaning(self.meaning)
    }

    /// The stored bytes, if the rows are single elements without pointers.
    fn bytes(&self) -> Option<&[u8]> {
        let size = self.values.dtype().size();
        self.values.as_bytes().filter(|_| self.inner.is_empty())?.get(self.start * size..)?.get(..self.count * size)
    }

    #[inline]
    fn visit<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Self { values, start, count, inner, numbers, meaning } = self;
        match (inner.split_first(), numbers) {
            (None, Some((native, bytes))) => native.visit(bytes, start..start + count, visitor),
            (None, None) => {
                visit_seq((start..start + count).map(|at| Part::new(values.clone(), at, &[]).meaning(meaning)), visitor)
            }
            (Some((&width, rest)), _) => {
                let stride = inner.iter().product::<u64>() as usize;
                let row = |index| {
                    let start = start + index * stride;
                    Part::Rows(Rows {
                        values: values.clone(),
                        start,
                        count: width as usize,
                        inner: rest,
                        numbers,
                        meaning,
                    })
                };
                visit_seq((0..count).map(row), visitor)
            }
        }
    }
}

fn is_option(fields: &[Field]) -> bool {
    fields.iter().map(Field::name).eq(OPTION_MEMBERS) && *fields[0].dtype().kind() == Kind::Bool
}

/// Whether the element is made of floats that are wider than `f64`, and uses that width.
fn loses_digits(values: &Values<'_>, index: usize) -> bool {
    let dtype = values.dtype();
    let wanted = match dtype.kind() {
        Kind::Float(_) if dtype.size() > 8 => Ok(DType::of::<f64>()),
        Kind::Complex(_) if dtype.size() > 16 => DType::record(["r", "i"].map(|name| (name, DType::of::<f64>()))),
        _ => return false,
    };
    let bytes = values.as_bytes().unwrap_or_default()[index * dtype.size()..][..dtype.size()].to_vec();
    wanted.and_then(|wanted| DynArray::from_bytes((), dtype.clone(), bytes)?.astype_checked(&wanted)).is_err()
}
