//! Hands the members of a group or a record to a visitor, as a map, a sequence or an enum, and notes where errors arise.

use serde::de::{DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor};

use super::key::Key;
use crate::failure::{Failure, Result};

/// Visits named values as a map or a struct.
pub fn visit_map<'de, 'a, D: Deserializer<'de, Error = Failure>, V: Visitor<'de>>(
    members: impl ExactSizeIterator<Item = (&'a str, D)>,
    has_json_keys: bool,
    visitor: V,
) -> Result<V::Value> {
    visitor.visit_map(Entries { members, current: None, has_json_keys })
}

/// Visits values as a sequence, all of which the visitor has to take.
pub fn visit_seq<'de, D: Deserializer<'de, Error = Failure>, V: Visitor<'de>>(
    values: impl ExactSizeIterator<Item = D>,
    visitor: V,
) -> Result<V::Value> {
    let count = values.len();
    let mut items = Items { values, count };
    let value = visitor.visit_seq(&mut items)?;
    match items.values.len() {
        0 => Ok(value),
        left => Err(Failure::custom(format_args!("there are {count} items, but the type takes {}", count - left))),
    }
}

/// Visits the only member as the variant that it is named after.
pub fn visit_enum<'de, 'a, D: Deserializer<'de, Error = Failure>, V: Visitor<'de>>(
    mut members: impl ExactSizeIterator<Item = (&'a str, D)>,
    visitor: V,
) -> Result<V::Value> {
    let count = members.len();
    match members.next() {
        Some((name, contents)) if count == 1 => {
            visitor.visit_enum(Variant { name, contents }).map_err(|failure| failure.in_member(name))
        }
        _ => Err(Failure::custom(format_args!("an enum takes one member, named after its variant, not {count}"))),
    }
}

struct Entries<'a, I, D> {
    members: I,
    current: Option<(&'a str, D)>,
    has_json_keys: bool,
}

impl<'de, 'a, I, D> MapAccess<'de> for Entries<'a, I, D>
where
    I: ExactSizeIterator<Item = (&'a str, D)>,
    D: Deserializer<'de, Error = Failure>,
{
    type Error = Failure;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.current = self.members.next();
        let Some((name, _)) = self.current else { return Ok(None) };
        seed.deserialize(Key::new(name, self.has_json_keys)).map(Some).map_err(|failure| failure.in_member(name))
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value> {
        let (name, value) =
            self.current.take().ok_or_else(|| Failure::custom("a value was asked for before its key"))?;
        seed.deserialize(value).map_err(|failure| failure.in_member(name))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.members.len())
    }
}

struct Items<I> {
    values: I,
    count: usize,
}

impl<'de, I: ExactSizeIterator<Item: Deserializer<'de, Error = Failure>>> SeqAccess<'de> for Items<I> {
    type Error = Failure;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(value) = self.values.next() else { return Ok(None) };
        seed.deserialize(value).map(Some).map_err(|failure| failure.in_item(self.count - self.values.len() - 1))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.values.len())
    }
}

struct Variant<'a, D> {
    name: &'a str,
    contents: D,
}

impl<'de, D: Deserializer<'de, Error = Failure>> EnumAccess<'de> for Variant<'_, D> {
    type Error = Failure;
    type Variant = Self;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<(T::Value, Self)> {
        Ok((seed.deserialize(Key::new(self.name, false))?, self))
    }
}

impl<'de, D: Deserializer<'de, Error = Failure>> VariantAccess<'de> for Variant<'_, D> {
    type Error = Failure;

    fn unit_variant(self) -> Result<()> {
        serde::Deserialize::deserialize(self.contents)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self.contents)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.contents.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value> {
        self.contents.deserialize_struct("", fields, visitor)
    }
}
