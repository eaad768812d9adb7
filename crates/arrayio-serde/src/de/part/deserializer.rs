//! What each kind of Rust value takes of a part of an array.

use array_core::internal::serde::DateText;
use array_core::{ErrorKind, Field, Value};
use serde::de::{Deserializer, Error, IntoDeserializer, Visitor};

use super::{Part, time};
use crate::de::access::{visit_enum, visit_map, visit_seq};
use crate::de::number::Number;
use crate::failure::{Failure, Result};
use crate::form::{ARRAY_FIELDS, ARRAY_STRUCT, BF16_NEWTYPE, F16_NEWTYPE};

macro_rules! numbers {
    ($($method:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            let scalar = self.scalar();
            match scalar.number() {
                Some(number) => number.$method(visitor),
                None => scalar.deserialize_any(visitor),
            }
        }
    )*};
}

/// Integers that NumPy cannot hold are stored as decimal text.
macro_rules! wide_integers {
    ($($method:ident => $visit:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            let scalar = self.scalar();
            match (scalar.number(), scalar.text().map(str::parse)) {
                (Some(number), _) => number.$method(visitor),
                (None, Some(Ok(value))) => visitor.$visit(value),
                _ => scalar.deserialize_any(visitor),
            }
        }
    )*};
}

macro_rules! same_as {
    ($other:ident: $($method:ident($($argument:ty),*)),*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $argument,)* visitor: V) -> Result<V::Value> {
            self.$other(visitor)
        }
    )*};
}

/// The members of a tuple are named by their positions.
fn is_tuple(fields: &[Field]) -> bool {
    fields.iter().enumerate().all(|(index, field)| field.name().parse() == Ok(index))
}

impl<'de> Deserializer<'de> for Part<'_> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if let Some(text) = self.text() {
            return visitor.visit_str(text);
        }
        if self.is_none() {
            return visitor.visit_unit();
        }
        if let Self::Date(date, spelling) = self {
            return time::visit_text(&date, Some(spelling), visitor);
        }
        if let Some(time) = self.time() {
            return time::visit_any(time, visitor);
        }
        if let Some(number) = self.number() {
            return number.deserialize_any(visitor);
        }
        match self {
            Self::None | Self::Missing | Self::Date(..) => unreachable!("these were visited above"),
            Self::Rows(rows) => rows.visit(visitor),
            Self::Single(element) => visit_seq([*element].into_iter(), visitor),
            Self::Shape(shape) => visit_seq(shape.into_iter().map(|extent| Number::Unsigned(extent.into())), visitor),
            Self::Record(record, fields) if is_tuple(fields) => {
                visit_seq(Self::members(record, fields).map(|(_, member)| member), visitor)
            }
            Self::Record(record, fields) => visit_map(Self::members(record, fields), false, visitor),
            Self::Element(Value::Complex(real, imaginary)) => {
                visit_seq([real, imaginary].into_iter().map(Number::F64), visitor)
            }
            Self::Element(Value::String(bytes)) => visitor.visit_bytes(&bytes),
            Self::Element(Value::Opaque(bytes)) => visitor.visit_bytes(bytes),
            Self::Element(_) => Err(Failure::new(ErrorKind::Unsupported, "serde has no value for a reference")),
            Self::Refused(failure) => Err(failure),
        }
    }

    numbers!(deserialize_i8, deserialize_i16, deserialize_i32, deserialize_i64, deserialize_f32, deserialize_f64);
    numbers!(deserialize_u8, deserialize_u16, deserialize_u32, deserialize_u64, deserialize_bool);
    wide_integers!(deserialize_i128 => visit_i128, deserialize_u128 => visit_u128);

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let scalar = self.scalar();
        match scalar.time() {
            Some(time) => time::visit_text(time, DateText::of::<V::Value>(), visitor),
            None => scalar.deserialize_any(visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.bytes() {
            Some(bytes) => visitor.visit_bytes(bytes),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.is_none() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        if !matches!(name, F16_NEWTYPE | BF16_NEWTYPE) {
            return visitor.visit_newtype_struct(self);
        }
        let scalar = self.scalar();
        match scalar.number() {
            Some(number) => number.deserialize_newtype_struct(name, visitor),
            None => visitor.visit_newtype_struct(scalar),
        }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Rows(rows) => rows.visit(visitor),
            Self::Record(record, fields) => visit_seq(Self::members(record, fields).map(|(_, member)| member), visitor),
            Self::Element(Value::Opaque(bytes)) => {
                visit_seq(bytes.iter().map(|&byte| Number::Unsigned(byte.into())), visitor)
            }
            other => other.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        match self {
            // An array of one item is also that item.
            Self::Rows(rows) if rows.count == 1 && len > 1 => rows.row(0).deserialize_tuple(len, visitor),
            Self::Shape(shape) if shape.len() != len => Err(Failure::custom(format_args!(
                "shape {shape:?} has rank {}, but the type has rank {len}",
                shape.len()
            ))),
            Self::Element(duration @ Value::TimeDelta(..)) if len == 2 => time::visit_pair(&duration, visitor),
            other => other.deserialize_seq(visitor),
        }
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, len: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.scalar() {
            Self::Record(record, fields) => visit_map(Self::members(record, fields), false, visitor),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, name: &str, fields: &[&str], visitor: V) -> Result<V::Value> {
        if name == ARRAY_STRUCT && fields == ARRAY_FIELDS {
            return self.visit_array(usize::MAX, visitor);
        }
        let scalar = self.scalar();
        match (scalar.time(), &scalar) {
            (Some(time), _) => time::visit_struct(time, visitor),
            // A derived visitor would fill its fields from these by position.
            (None, Self::Rows(_) | Self::Element(Value::Complex(..))) => Err(Failure::custom(format_args!(
                "a struct takes its fields {fields:?} by name, and these values have none; use a tuple or a sequence"
            ))),
            _ => scalar.deserialize_map(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        let scalar = self.scalar();
        match (scalar.text(), &scalar) {
            (Some(variant), _) => visitor.visit_enum(variant.into_deserializer()),
            (None, &Self::Record(record, fields)) => visit_enum(Self::members(record, fields), visitor),
            _ => scalar.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    same_as!(deserialize_str: deserialize_char(), deserialize_string(), deserialize_identifier());
    same_as!(deserialize_bytes: deserialize_byte_buf());
    same_as!(deserialize_any: deserialize_unit(), deserialize_unit_struct(&str));
}
