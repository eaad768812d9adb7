//! serde's deserializer for a group or an array of any format.

use array_core::internal::serde::{self as shortcut, Meaning, SHORTCUT, SharedArray};
use array_core::{Field, Kind, ReadArray};
use serde::de::{DeserializeOwned, Deserializer, Error, Visitor};

use super::access::{visit_enum, visit_map, visit_seq};
use super::columns::Column;
use super::node::{Child, Node, check_unique, in_list_order, load};
use super::part::Part;
use super::plain_vec;
use crate::failure::{Failure, Result};
use crate::form::{
    ARRAY_FIELDS, ARRAY_STRUCT, BF16_NEWTYPE, F16_NEWTYPE, Mark, OPTION_MEMBERS, VALUE_NAME, check_depth,
};

/// The field of a struct that takes the elements of a dataset, while the other fields take its attributes.
const DATA_FIELD: &str = "data";

pub fn read<T: DeserializeOwned>(node: impl Node) -> Result<T> {
    let start = Tree::new(node, 0).open()?;
    if start.node.mark()? == Some(Mark::Value) {
        return T::deserialize(start.wrapped_value()?).map_err(|failure| failure.in_member(VALUE_NAME));
    }
    T::deserialize(start)
}

struct Tree<N> {
    node: N,
    depth: usize,
    /// Whether this is the [`DATA_FIELD`] of a dataset that has given its attributes to a struct.
    is_data: bool,
}

impl<N: Node> Tree<N> {
    fn new(node: N, depth: usize) -> Self {
        Self { node, depth, is_data: false }
    }

    fn open(self) -> Result<Self> {
        check_depth(self.depth)?;
        Ok(Self { node: self.node.open()?, ..self })
    }

    fn wrapped_value(self) -> Result<Self> {
        let child = self.node.children()?.into_iter().find(|child| child.name == VALUE_NAME);
        Ok(Self::new(child.ok_or_else(|| Failure::missing_field(VALUE_NAME))?.node, self.depth + 1))
    }

    /// The names and the values of `children`.
    fn split<C: Node>(&self, children: Vec<Child<C>>) -> (Vec<String>, Vec<Tree<C>>) {
        children.into_iter().map(|child| (child.name, Tree::new(child.node, self.depth + 1))).unzip()
    }

    fn visit_list<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visit_seq(self.split(in_list_order(self.node.children()?)?).1.into_iter(), visitor)
    }

    fn visit_group<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let children = self.node.children()?;
        check_unique(&children)?;
        let (names, values) = self.split(children);
        visit_map(names.iter().map(String::as_str).zip(values), self.node.mark()? == Some(Mark::JsonKeys), visitor)
    }

    fn visit_dataset_with_attributes<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (names, mut values) = self.split(self.node.children()?);
        values.push(Self { is_data: true, ..self });
        let names: Vec<&str> = names.iter().map(String::as_str).chain([DATA_FIELD]).collect();
        visit_map(names.into_iter().zip(values), false, visitor).map_err(|failure| failure.outside_field(DATA_FIELD))
    }

    fn visit_columns<'de, V: Visitor<'de>>(self, table: &SharedArray, visitor: V) -> Result<V::Value> {
        let (names, values) = self.split(Column::all_of(table)?);
        visit_map(names.iter().map(String::as_str).zip(values), false, visitor)
    }

    /// Reads the array, and passes it on as a whole.
    fn with_part<R>(&self, array: &SharedArray, visit: impl FnOnce(Part<'_>) -> Result<R>) -> Result<R> {
        if array.is_null() {
            return visit(Part::None);
        }
        let values = load(array)?;
        let mark = self.node.mark()?;
        match values.as_bytes() {
            Some(bytes) if array.dtype().size() == 1 && mark == Some(Mark::Text) => {
                visit(Part::Element(array_core::Value::String(bytes.into())))
            }
            _ => visit(Part::whole(&values, mark.map_or(Meaning::Plain, Mark::meaning))),
        }
    }
}

fn is_time(array: &SharedArray) -> bool {
    matches!(array.dtype().untagged().kind(), Kind::DateTime(..) | Kind::TimeDelta(..))
}

/// Whether it has axes and records that are more than the form of an `Option`.
fn is_table(array: &SharedArray) -> bool {
    let members = array.dtype().fields();
    !members.is_empty()
        && !array.shape().is_empty()
        && !array.is_null()
        && !members.iter().map(Field::name).eq(OPTION_MEMBERS)
}

/// Leaves an array to [`Part`], and gives a group to the method after the colon.
macro_rules! array_or {
    ($for_group:ident: $($method:ident($($argument:ident: $kind:ty),*)),*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $kind,)* visitor: V) -> Result<V::Value> {
            let tree = self.open()?;
            match tree.node.array()? {
                Some(array) => tree.with_part(&array, |part| part.$method($($argument,)* visitor)),
                None => tree.$for_group(visitor),
            }
        }
    )*};
}

impl<'de, N: Node> Deserializer<'de> for Tree<N> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let tree = self.open()?;
        match (tree.node.array()?, tree.node.mark()?) {
            (Some(array), Some(Mark::Array(axes, _))) => tree.with_part(&array, |part| part.visit_array(axes, visitor)),
            (Some(array), _) => tree.with_part(&array, |part| part.deserialize_any(visitor)),
            (None, Some(Mark::List)) => tree.visit_list(visitor),
            (None, Some(Mark::Some)) => visitor.visit_some(tree.wrapped_value()?),
            (None, _) => tree.visit_group(visitor),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let tree = self.open()?;
        let Some(array) = tree.node.array()? else { return tree.visit_list(visitor) };
        plain_vec::read::<V>(&array).map_or_else(|| tree.with_part(&array, |part| part.deserialize_seq(visitor)), Ok)
    }

    array_or!(visit_list: deserialize_tuple(len: usize));
    array_or!(visit_list: deserialize_tuple_struct(name: &'static str, len: usize));
    array_or!(visit_group: deserialize_bool(), deserialize_f64());
    array_or!(visit_group: deserialize_i8(), deserialize_i16(), deserialize_i32(), deserialize_i64());
    array_or!(visit_group: deserialize_u8(), deserialize_u16(), deserialize_u32(), deserialize_u64());
    array_or!(visit_group: deserialize_i128(), deserialize_u128(), deserialize_char(), deserialize_identifier());
    array_or!(visit_group: deserialize_str(), deserialize_string(), deserialize_bytes(), deserialize_byte_buf());
    array_or!(visit_group: deserialize_unit(), deserialize_unit_struct(name: &'static str));

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let tree = self.open()?;
        match tree.node.array()? {
            Some(array) => tree.with_part(&array, |part| part.visit_f32(visitor)),
            None => tree.visit_group(visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let tree = self.open()?;
        match tree.node.array()? {
            Some(array) if is_table(&array) => tree.visit_columns(&array, visitor),
            Some(array) => tree.with_part(&array, |part| part.deserialize_map(visitor)),
            None => tree.visit_group(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let tree = self.open()?;
        match tree.node.array()? {
            Some(array) if array.is_null() => visitor.visit_none(),
            Some(array) if array.shape().is_empty() && is_time(&array) && tree.node.mark()?.is_none() => {
                tree.with_part(&array, |part| part.deserialize_option(visitor))
            }
            None if tree.node.mark()? == Some(Mark::Some) => visitor.visit_some(tree.wrapped_value()?),
            _ => visitor.visit_some(tree),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        let tree = self.open()?;
        match (name, tree.node.array()?) {
            (SHORTCUT, array) => {
                shortcut::offer(array.filter(|array| !array.is_null()), || visitor.visit_newtype_struct(tree))
            }
            (F16_NEWTYPE | BF16_NEWTYPE, Some(array)) => {
                tree.with_part(&array, |part| part.deserialize_newtype_struct(name, visitor))
            }
            _ => visitor.visit_newtype_struct(tree),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let tree = self.open()?;
        let Some(array) = tree.node.array()? else { return tree.visit_group(visitor) };
        let is_one_record = !array.dtype().fields().is_empty() && array.shape().is_empty();
        let is_member = |name: &&str| array.dtype().fields().iter().any(|member| member.name() == *name);
        if name == ARRAY_STRUCT && fields == ARRAY_FIELDS {
            let axes = if let Some(Mark::Array(axes, _)) = tree.node.mark()? { axes } else { usize::MAX };
            tree.with_part(&array, |part| part.visit_array(axes, visitor))
        } else if fields.contains(&DATA_FIELD) && !is_one_record && !tree.is_data && !fields.iter().all(is_member) {
            tree.visit_dataset_with_attributes(visitor)
        } else if is_table(&array) {
            tree.visit_columns(&array, visitor)
        } else {
            tree.with_part(&array, |part| part.deserialize_struct(name, fields, visitor))
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let tree = self.open()?;
        if let Some(array) = tree.node.array()? {
            return tree.with_part(&array, |part| part.deserialize_enum(name, variants, visitor));
        }
        let (names, values) = tree.split(tree.node.children()?);
        visit_enum(names.iter().map(String::as_str).zip(values), visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }
}
