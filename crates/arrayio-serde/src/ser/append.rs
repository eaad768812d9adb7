//! The quick way for one more row of a table or an array: straight into the columns, if it has their form.

use std::borrow::Cow;
use std::fmt::Error;

use serde::ser::{self, Impossible, Serialize, Serializer};

use super::column::{Cells, Column, Member};
use super::number::{Number, refuse};
use crate::form::ARRAY_STRUCT;

type Result<T = ()> = std::result::Result<T, Error>;

/// Appends `value`, or returns false and leaves the column as it was. The general way then deals with the value.
///
/// Sequences are not tried, since one that comes from an iterator can be serialised only once.
#[inline(always)]
pub fn try_append<T: Serialize + ?Sized>(column: &mut Column, value: &T) -> bool {
    let len = column.len;
    let is_appended = append(column, value).is_ok();
    if !is_appended {
        column.truncate(len);
    }
    is_appended
}

#[inline(always)]
fn append<T: Serialize + ?Sized>(column: &mut Column, value: &T) -> Result {
    if let Cells::Numbers(kind, bytes) = &mut column.cells
        && let Some(number) = Number::of(value)
        && number.kind == *kind
    {
        bytes.extend_from_slice(number.bytes());
        column.len += 1;
        return Ok(());
    }
    match column.cells {
        Cells::Unknown | Cells::Rows { is_fixed: false, .. } => Err(Error),
        _ => value.serialize(Appender(column)),
    }
}

/// Takes all that is not a bare number.
struct Appender<'a>(&'a mut Column);

/// The columns that the remaining items of a tuple or fields of a struct go to.
enum Parts<'a> {
    Items { items: &'a mut Column, left: usize },
    Members(std::slice::IterMut<'a, Member>),
}

type Never = Impossible<(), Error>;

impl<'a> Serializer for Appender<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Never;
    type SerializeTuple = Parts<'a>;
    type SerializeTupleStruct = Parts<'a>;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStruct = Parts<'a>;
    type SerializeStructVariant = Never;

    fn serialize_str(self, text: &str) -> Result {
        match &mut self.0.cells {
            Cells::Text(texts) if !text.contains('\0') => texts.push(text.into()),
            _ => return Err(Error),
        }
        self.0.len += 1;
        Ok(())
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result {
        self.serialize_str(variant)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        append(self.0, value)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Result {
        if Number::of_half(name, value).is_some() { Err(Error) } else { value.serialize(self) }
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Parts<'a>> {
        self.0.len += 1;
        match &mut self.0.cells {
            Cells::Rows { items, width, .. } => Ok(Parts::Items { items, left: *width }),
            Cells::Records { members, is_tuple: true } => Ok(Parts::Members(members.iter_mut())),
            _ => Err(Error),
        }
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &str, len: usize) -> Result<Parts<'a>> {
        self.serialize_tuple(len)
    }

    #[inline]
    fn serialize_struct(self, name: &str, _: usize) -> Result<Parts<'a>> {
        self.0.len += 1;
        match &mut self.0.cells {
            Cells::Records { members, is_tuple: false } if name != ARRAY_STRUCT => {
                Ok(Parts::Members(members.iter_mut()))
            }
            _ => Err(Error),
        }
    }

    refuse! {
        serialize_bool(bool) -> ();
        serialize_i8(i8) -> ();
        serialize_i16(i16) -> ();
        serialize_i32(i32) -> ();
        serialize_i64(i64) -> ();
        serialize_u8(u8) -> ();
        serialize_u16(u16) -> ();
        serialize_u32(u32) -> ();
        serialize_u64(u64) -> ();
        serialize_f32(f32) -> ();
        serialize_f64(f64) -> ();
        serialize_char(char) -> ();
        serialize_bytes(&[u8]) -> ();
        serialize_none() -> ();
        serialize_unit() -> ();
        serialize_unit_struct(&str) -> ();
        serialize_newtype_variant<T>(&str, u32, &str, &T) -> ();
        serialize_seq(Option<usize>) -> Never;
        serialize_tuple_variant(&str, u32, &str, usize) -> Never;
        serialize_map(Option<usize>) -> Never;
        serialize_struct_variant(&str, u32, &str, usize) -> Never;
    }
}

impl ser::SerializeTuple for Parts<'_> {
    type Ok = ();
    type Error = Error;

    #[inline(always)]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        let column = match self {
            Self::Items { items, left } => {
                *left = left.checked_sub(1).ok_or(Error)?;
                items
            }
            Self::Members(members) => &mut members.next().ok_or(Error)?.1,
        };
        append(column, value)
    }

    #[inline]
    fn end(self) -> Result {
        let left = match self {
            Self::Items { left, .. } => left,
            Self::Members(members) => members.len(),
        };
        if left == 0 { Ok(()) } else { Err(Error) }
    }
}

impl ser::SerializeTupleStruct for Parts<'_> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        ser::SerializeTuple::serialize_element(self, value)
    }

    fn end(self) -> Result {
        ser::SerializeTuple::end(self)
    }
}

impl ser::SerializeStruct for Parts<'_> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result {
        let Self::Members(members) = self else { return Err(Error) };
        match members.next() {
            // A name is borrowed only if it needed no escape.
            Some((Cow::Borrowed(own), column)) if *own == name => append(column, value),
            _ => Err(Error),
        }
    }

    fn end(self) -> Result {
        ser::SerializeTuple::end(self)
    }
}
