//! serde's serializer, which gives each kind of value its form.

use array_core::internal::serde::{self as shortcut, Layout, Meaning, SHORTCUT};
use array_core::{DType, DynArrayView};
use serde::ser::{self, Serialize, Serializer};

use super::column::Column;
use super::items::Items;
use super::key::Key;
use super::members::{Container, Members};
use super::number::Number;
use super::slot::{Parent, Target, Unwritten};
use crate::failure::{Failure, Result};
use crate::form::{Mark, VALUE_NAME};
use crate::name::escape;

pub struct ValueSerializer<'a> {
    target: Target<'a>,
    /// How many `Some`s are around the value. They leave a trace only around a `None` or a unit.
    somes: usize,
}

impl<'a> ValueSerializer<'a> {
    #[inline]
    pub fn new(target: Target<'a>) -> Self {
        Self { target, somes: 0 }
    }

    #[inline]
    fn within(parent: &'a mut dyn Parent) -> Self {
        Self::new(Target::Parent(parent))
    }

    /// A variant with contents is a group whose only member has the variant's name.
    fn variant(self, name: &str) -> Result<Target<'a>> {
        self.target.into_slot()?.wrap(&escape(name.into()), None).map(Target::Slot)
    }

    fn write_bytes(self, dtype: DType, shape: &[u64], bytes: &[u8], mark: Option<Mark>) -> Result<Unwritten> {
        self.target.into_slot()?.array(shape, &DynArrayView::new(shape, dtype, bytes)?, mark).map(|()| None)
    }
}

macro_rules! numbers {
    ($($method:ident($number:ty)),*) => {$(
        #[inline]
        fn $method(self, value: $number) -> Result<Unwritten> {
            self.target.finish(Column::number(&Number::of(&value).expect("it is a number")))
        }
    )*};
}

impl<'a> Serializer for ValueSerializer<'a> {
    type Ok = Unwritten;
    type Error = Failure;
    type SerializeSeq = Items<'a>;
    type SerializeTuple = Items<'a>;
    type SerializeTupleStruct = Items<'a>;
    type SerializeTupleVariant = Items<'a>;
    type SerializeMap = Members<'a>;
    type SerializeStruct = Members<'a>;
    type SerializeStructVariant = Members<'a>;

    numbers!(serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64), serialize_i128(i128));
    numbers!(serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64), serialize_u128(u128));
    numbers!(serialize_bool(bool), serialize_f32(f32), serialize_f64(f64));

    fn serialize_char(self, value: char) -> Result<Unwritten> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Result<Unwritten> {
        // HDF5's strings end at a NUL, and NumPy's lose those at their end.
        if text.contains('\0') {
            return self.write_bytes(DType::of::<u8>(), &[text.len() as u64], text.as_bytes(), Some(Mark::Text));
        }
        self.target.finish(Column::text(text))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<Unwritten> {
        let Some(Layout { dtype, shape, rank, meaning }) = shortcut::take_layout() else {
            return self.write_bytes(DType::of::<u8>(), &[bytes.len() as u64], bytes, None);
        };
        let mark = match rank {
            Some(rank) => Some(Mark::Array(rank, meaning)),
            None => (meaning != Meaning::Plain).then_some(Mark::Sequence(meaning)),
        };
        self.write_bytes(dtype, &shape, bytes, mark)
    }

    fn serialize_none(self) -> Result<Unwritten> {
        let mut target = self.target;
        for _ in 0..self.somes {
            target = Target::Slot(target.into_slot()?.wrap(VALUE_NAME, Some(Mark::Some))?);
        }
        target.finish(Column::none())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Unwritten> {
        value.serialize(Self { somes: self.somes + 1, ..self })
    }

    fn serialize_unit(self) -> Result<Unwritten> {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &str) -> Result<Unwritten> {
        self.serialize_none()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<Unwritten> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Result<Unwritten> {
        match Number::of_half(name, value) {
            Some(number) => self.target.finish(Column::number(&number)),
            None if name == SHORTCUT => shortcut::request_bytes(|| value.serialize(self)),
            None => value.serialize(self),
        }
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<Unwritten> {
        value.serialize(Self::new(self.variant(variant)?)).map_err(|failure| failure.in_member(variant))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, values: I) -> Result<Unwritten> {
        let mut values = values.into_iter();
        let mut items = Items::new(self.target, Container::List, values.size_hint().0);
        while let Some(value) = items.add_numbers(&mut values) {
            ser::SerializeSeq::serialize_element(&mut items, &value)?;
        }
        items.finish()
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Items<'a>> {
        Ok(Items::new(self.target, Container::List, len.unwrap_or(0)))
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Result<Items<'a>> {
        Ok(Items::new(self.target, Container::Tuple, len))
    }

    fn serialize_tuple_struct(self, _: &str, len: usize) -> Result<Items<'a>> {
        self.serialize_tuple(len)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &str, len: usize) -> Result<Items<'a>> {
        Ok(Items::new(self.variant(variant)?, Container::Tuple, len))
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Members<'a>> {
        // A struct with a flattened field arrives as a map of unknown length.
        Ok(Members::new(self.target, if len.is_some() { Container::Map } else { Container::Struct }))
    }

    #[inline]
    fn serialize_struct(self, name: &str, _: usize) -> Result<Members<'a>> {
        Ok(Members::new(self.target, Container::of_struct(name)))
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &str, _: usize) -> Result<Members<'a>> {
        Ok(Members::new(self.variant(variant)?, Container::Struct))
    }
}

#[inline(never)]
fn add_item<T: Serialize + ?Sized>(items: &mut Items<'_>, value: &T) -> Result<()> {
    let outcome = value.serialize(ValueSerializer::within(items));
    items.add(outcome)
}

macro_rules! sequences {
    ($($kind:ident::$method:ident),*) => {$(
        impl ser::$kind for Items<'_> {
            type Ok = Unwritten;
            type Error = Failure;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
                if self.add_alike(value) { Ok(()) } else { add_item(self, value) }
            }

            fn end(self) -> Result<Unwritten> {
                self.finish()
            }
        }
    )*};
}
sequences!(SerializeSeq::serialize_element, SerializeTuple::serialize_element);
sequences!(SerializeTupleStruct::serialize_field, SerializeTupleVariant::serialize_field);

macro_rules! structs {
    ($($kind:ident),*) => {$(
        impl ser::$kind for Members<'_> {
            type Ok = Unwritten;
            type Error = Failure;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<()> {
                self.begin(name.into());
                ser::SerializeMap::serialize_value(self, value)
            }

            fn end(self) -> Result<Unwritten> {
                self.finish()
            }
        }
    )*};
}
structs!(SerializeStruct, SerializeStructVariant);

impl ser::SerializeMap for Members<'_> {
    type Ok = Unwritten;
    type Error = Failure;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.begin_entry(Key::new(key)?)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let outcome = value.serialize(ValueSerializer::within(self));
        self.add(outcome)
    }

    fn end(self) -> Result<Unwritten> {
        self.finish()
    }
}
