//! Reads a plain `Vec` of numbers in one call. serde would fill it one element at a time, which takes nearly twice as long.

use std::any::TypeId;
use std::cell::Cell;

use array_core::internal::serde::SharedArray;
use array_core::{Element, ReadArray};
use serde::de::value::Error;
use serde::de::{Deserialize, Deserializer, Error as _, Visitor};

/// What `V` would make of `array`, if it is serde's own visitor for a `Vec` of numbers and the array fits that. Otherwise
/// the ordinary way has to be taken, which also finds the element that is at fault.
pub fn read<'de, V: Visitor<'de>>(array: &SharedArray) -> Option<V::Value> {
    let mut result: Option<V::Value> = None;
    macro_rules! try_each {
        ($($number:ty),*) => {$(
            if let Ok(result) = castaway::cast!(&mut result, &mut Option<Vec<$number>>) {
                *result = read_as::<$number>(array, typeid::of::<V>());
            }
        )*};
    }
    try_each!(f32, f64, i8, i16, i32, i64, u8, u16, u32, u64);
    result
}

fn read_as<T: Element + for<'de> Deserialize<'de>>(array: &SharedArray, visitor: TypeId) -> Option<Vec<T>> {
    // A program's own visitor can give a `Vec` too, but of other values.
    let own_visitor = Cell::new(None);
    _ = Vec::<T>::deserialize(VisitorProbe(&own_visitor));
    let fits = array.shape().len() == 1 && !array.is_null() && array.dtype().is_plain_number();
    if own_visitor.get() == Some(visitor) && fits {
        array.checked().read().ok().map(|all| all.into_vec())
    } else {
        None
    }
}

/// Notes the type of the visitor that it is given, which serde keeps private.
struct VisitorProbe<'a>(&'a Cell<Option<TypeId>>);

impl<'de> Deserializer<'de> for VisitorProbe<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        self.0.set(Some(typeid::of::<V>()));
        Err(Error::custom(""))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct newtype_struct
        seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
