//! A name as the key of a map, the field of a struct or the variant of an enum.

use std::borrow::Cow;

use serde::de::{Deserializer, Error, IntoDeserializer, Unexpected, Visitor};

use crate::failure::{Failure, Result};
use crate::name::unescape;

pub struct Key<'a> {
    text: Cow<'a, str>,
    /// Whether the text is known to be JSON. Otherwise it is a string, unless the Rust type asks for something else.
    is_json: bool,
}

impl<'a> Key<'a> {
    pub fn new(name: &'a str, is_json: bool) -> Self {
        Self { text: unescape(name), is_json }
    }

    fn parse_json<T>(&self, parse: impl FnOnce(&mut JsonReader<'_>) -> serde_json::Result<T>) -> Result<T> {
        let mut reader = serde_json::Deserializer::from_reader(self.text.as_bytes());
        let value = parse(&mut reader).and_then(|value| reader.end().map(|()| value));
        value.map_err(|error| Failure::custom(format_args!("the name does not suit the type of the key: {error}")))
    }
}

type JsonReader<'a> = serde_json::Deserializer<serde_json::de::IoRead<&'a [u8]>>;

macro_rules! parsed {
    ($($method:ident => $visit:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.text.parse() {
                Ok(value) => visitor.$visit(value),
                Err(_) => Err(Failure::invalid_value(Unexpected::Str(&self.text), &visitor)),
            }
        }
    )*};
}

macro_rules! from_json {
    ($($method:ident($($argument:ident: $kind:ty),*)),*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $kind,)* visitor: V) -> Result<V::Value> {
            self.parse_json(|json| json.$method($($argument,)* visitor))
        }
    )*};
}

impl<'de> Deserializer<'de> for Key<'_> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.is_json { self.parse_json(|json| json.deserialize_any(visitor)) } else { self.deserialize_str(visitor) }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_str(&self.text)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        if self.text.starts_with('{') && !variants.contains(&&*self.text) {
            return self.parse_json(|json| json.deserialize_enum(name, variants, visitor));
        }
        visitor.visit_enum(self.text.into_deserializer())
    }

    parsed!(deserialize_bool => visit_bool, deserialize_char => visit_char);
    parsed!(deserialize_i8 => visit_i8, deserialize_i16 => visit_i16, deserialize_i32 => visit_i32);
    parsed!(deserialize_u8 => visit_u8, deserialize_u16 => visit_u16, deserialize_u32 => visit_u32);
    parsed!(deserialize_i64 => visit_i64, deserialize_i128 => visit_i128, deserialize_f32 => visit_f32);
    parsed!(deserialize_u64 => visit_u64, deserialize_u128 => visit_u128, deserialize_f64 => visit_f64);

    from_json!(deserialize_bytes(), deserialize_byte_buf(), deserialize_option(), deserialize_unit());
    from_json!(deserialize_seq(), deserialize_tuple(len: usize), deserialize_map());
    from_json!(deserialize_tuple_struct(name: &'static str, len: usize));
    from_json!(deserialize_struct(name: &'static str, fields: &'static [&'static str]));

    serde::forward_to_deserialize_any!(identifier ignored_any);
}
