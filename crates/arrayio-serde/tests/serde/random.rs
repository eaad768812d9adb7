//! Random values of random types, which cover all of serde's data model.

use std::cell::RefCell;
use std::fmt;

use fastrand::Rng;
use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde::ser::{SerializeStruct, SerializeStructVariant, SerializeTuple, SerializeTupleVariant, Serializer};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{assert_round_trip, convert};

type Names = &'static [&'static str];

const TEXTS: Names = &[
    "",
    "a",
    "Tromsø",
    "a/b",
    ".",
    "..",
    "%",
    "%2F",
    "%_",
    "%_.",
    "%%_",
    "__serde__",
    "0",
    "1",
    "null",
    "\0",
    "x\0",
    "b ",
];
const FIELDS: &[Names] =
    &[&[], &["a"], &["x", "y"], &["is_some", "value"], &["0", "1"], &["v", "dim", "data"], &["", "a/b", "__serde__"]];
const VARIANTS: Names = &["Unit", "New/type", "Tuple", "Struct"];

macro_rules! primitives {
    ($($name:ident($rust:ty) = $random:expr,)*) => {
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[serde(untagged)]
        enum Primitive { $($name($rust)),* }

        impl Primitive {
            const MAKERS: &[fn(&mut Rng) -> Self] = &[$(|rng| Self::$name(($random as fn(&mut Rng) -> $rust)(rng))),*];

            fn read_alike<'de, D: Deserializer<'de>>(&self, from: D) -> Result<Self, D::Error> {
                match self { $(Self::$name(_) => Deserialize::deserialize(from).map(Self::$name)),* }
            }
        }
    };
}

primitives! {
    Bool(bool) = |rng| rng.bool(),
    I8(i8) = |rng| rng.i8(..),
    I16(i16) = |rng| rng.i16(..),
    I32(i32) = |rng| rng.i32(..),
    I64(i64) = |rng| rng.i64(..),
    I128(i128) = |rng| rng.i128(..) >> rng.u32(..128),
    U8(u8) = |rng| rng.u8(..),
    U16(u16) = |rng| rng.u16(..),
    U32(u32) = |rng| rng.u32(..),
    U64(u64) = |rng| rng.u64(..),
    U128(u128) = |rng| rng.u128(..) >> rng.u32(..128),
    Char(char) = |rng| ['\0', 'a', '/', '\u{10ffff}'][rng.usize(..4)],
    Text(String) = |rng| TEXTS[rng.usize(..TEXTS.len())].into(),
    Unit(()) = |_| (),
    F32(f32) = |rng| rng.f32() * 1e9,
    F64(f64) = |rng| rng.f64() - 0.5,
}

#[derive(Debug)]
enum Type {
    Primitive(usize),
    Bytes,
    Option(Box<Type>),
    Newtype(Box<Type>),
    /// With a length that most values have, so that nested sequences are often rectangular.
    Seq(Box<Type>, usize),
    Array(Box<Type>, usize),
    Tuple(Vec<Type>),
    Map(Box<Type>, Box<Type>),
    Struct(&'static str, Names, Vec<Type>),
    /// The contents of the variants that have any.
    Enum(Box<[Type; 3]>),
}

#[derive(Clone, Debug, PartialEq)]
enum Value {
    Primitive(Primitive),
    Bytes(Vec<u8>),
    Option(Option<Box<Value>>),
    Newtype(Box<Value>),
    Seq(Vec<Value>),
    Tuple(Vec<Value>),
    Map(Vec<(Value, Value)>),
    Struct(&'static str, Names, Vec<Value>),
    Variant(usize, Option<Box<Value>>),
}

impl Type {
    fn random(rng: &mut Rng, depth: u32) -> Self {
        let inner = |rng: &mut Rng| Box::new(Self::random(rng, depth - 1));
        match if depth == 0 { 0 } else { rng.u32(..14) } {
            0..3 => Self::Primitive(rng.usize(..Primitive::MAKERS.len())),
            3 => [Self::Bytes, Self::Newtype(inner(rng))].into_iter().nth(rng.usize(..2)).unwrap(),
            4 | 5 => Self::Option(inner(rng)),
            6..9 => Self::Seq(inner(rng), rng.usize(..4)),
            9 => Self::Array(inner(rng), rng.usize(..4)),
            10 => Self::random_tuple(rng, depth),
            11 => Self::Map(Box::new(Self::random_key(rng)), inner(rng)),
            12 => Self::random_struct(rng, depth),
            _ => Self::Enum(Box::new([*inner(rng), Self::random_tuple(rng, depth), Self::random_struct(rng, depth)])),
        }
    }

    fn random_tuple(rng: &mut Rng, depth: u32) -> Self {
        Self::Tuple((0..rng.usize(1..4)).map(|_| Self::random(rng, depth - 1)).collect())
    }

    fn random_struct(rng: &mut Rng, depth: u32) -> Self {
        let fields = FIELDS[rng.usize(..FIELDS.len())];
        let name = if rng.bool() { "Array" } else { "Other" };
        Self::Struct(name, fields, fields.iter().map(|_| Self::random(rng, depth - 1)).collect())
    }

    fn random_key(rng: &mut Rng) -> Self {
        match rng.u32(..6) {
            0 => Self::random_tuple(rng, 1),
            1 => Self::Option(Box::new(Self::Primitive(12))),
            2 => Self::Enum(Box::new([Self::Primitive(3), Self::random_tuple(rng, 1), Self::random_struct(rng, 1)])),
            _ => Self::random(rng, 0),
        }
    }

    fn value(&self, rng: &mut Rng) -> Value {
        match self {
            Self::Primitive(index) => Value::Primitive(Primitive::MAKERS[*index](rng)),
            Self::Bytes => Value::Bytes((0..rng.usize(..4)).map(|_| rng.u8(..)).collect()),
            Self::Option(inner) => Value::Option((rng.u32(..3) > 0).then(|| Box::new(inner.value(rng)))),
            Self::Newtype(inner) => Value::Newtype(Box::new(inner.value(rng))),
            Self::Seq(inner, usual) => {
                let len = if rng.u32(..5) > 0 { *usual } else { rng.usize(..6) };
                Value::Seq((0..len).map(|_| inner.value(rng)).collect())
            }
            Self::Array(inner, len) => Value::Tuple((0..*len).map(|_| inner.value(rng)).collect()),
            Self::Tuple(types) => Value::Tuple(types.iter().map(|inner| inner.value(rng)).collect()),
            Self::Map(key, value) => {
                let mut entries: Vec<(Value, Value)> = Vec::new();
                for _ in 0..rng.usize(..4) {
                    let key = key.value(rng);
                    if entries.iter().all(|(other, _)| *other != key) {
                        entries.push((key, value.value(rng)));
                    }
                }
                Value::Map(entries)
            }
            Self::Struct(name, fields, types) => {
                Value::Struct(name, fields, types.iter().map(|inner| inner.value(rng)).collect())
            }
            Self::Enum(contents) => match rng.usize(..VARIANTS.len()) {
                0 => Value::Variant(0, None),
                index => Value::Variant(index, Some(Box::new(contents[index - 1].value(rng)))),
            },
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        macro_rules! fill {
            ($start:expr, $items:expr, |$out:ident, $item:pat_param| $add:expr) => {{
                let mut $out = $start?;
                $items.into_iter().try_for_each(|$item| $add)?;
                $out.end()
            }};
        }
        match self {
            Self::Primitive(value) => value.serialize(to),
            Self::Bytes(bytes) => to.serialize_bytes(bytes),
            Self::Option(value) => value.serialize(to),
            Self::Newtype(value) => to.serialize_newtype_struct("Newtype", value),
            Self::Seq(items) => items.serialize(to),
            Self::Tuple(items) => {
                fill!(to.serialize_tuple(items.len()), items, |out, item| out.serialize_element(item))
            }
            Self::Map(entries) => to.collect_map(entries.iter().map(|(key, value)| (key, value))),
            Self::Struct(name, fields, values) => {
                let start = to.serialize_struct(name, fields.len());
                fill!(start, fields.iter().zip(values), |out, (name, value)| out.serialize_field(name, value))
            }
            Self::Variant(index, contents) => match (*index, contents.as_deref()) {
                (_, None) => to.serialize_unit_variant("Enum", 0, VARIANTS[0]),
                (2, Some(Self::Tuple(items))) => {
                    let start = to.serialize_tuple_variant("Enum", 2, VARIANTS[2], items.len());
                    fill!(start, items, |out, item| out.serialize_field(item))
                }
                (3, Some(Self::Struct(_, fields, values))) => {
                    let start = to.serialize_struct_variant("Enum", 3, VARIANTS[3], fields.len());
                    fill!(start, fields.iter().zip(values), |out, (name, value)| out.serialize_field(name, value))
                }
                (_, Some(value)) => to.serialize_newtype_variant("Enum", 1, VARIANTS[1], value),
            },
        }
    }
}

/// Asks for what a derived implementation for this type would.
impl<'de> DeserializeSeed<'de> for &Type {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        match self {
            Type::Primitive(index) => {
                Primitive::MAKERS[*index](&mut Rng::with_seed(0)).read_alike(from).map(Value::Primitive)
            }
            Type::Bytes => from.deserialize_byte_buf(self),
            Type::Option(_) => from.deserialize_option(self),
            Type::Newtype(_) => from.deserialize_newtype_struct("Newtype", self),
            Type::Seq(..) => from.deserialize_seq(self),
            Type::Array(_, len) => from.deserialize_tuple(*len, self),
            Type::Tuple(types) => from.deserialize_tuple(types.len(), self),
            Type::Map(..) => from.deserialize_map(self),
            Type::Struct(name, fields, _) => from.deserialize_struct(name, fields, self),
            Type::Enum(_) => from.deserialize_enum("Enum", VARIANTS, self),
        }
    }
}

impl<'de> Visitor<'de> for &Type {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(Value::Bytes(bytes.into()))
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Option(None))
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        let Type::Option(inner) = self else { panic!("{self:?} is no option") };
        Ok(Value::Option(Some(Box::new(inner.deserialize(from)?))))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        let Type::Newtype(inner) = self else { panic!("{self:?} is no newtype") };
        Ok(Value::Newtype(Box::new(inner.deserialize(from)?)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let mut take = |types: &mut dyn Iterator<Item = &Type>| -> Result<Vec<Value>, A::Error> {
            types.map_while(|inner| seq.next_element_seed(inner).transpose()).collect()
        };
        match self {
            Type::Seq(inner, _) => take(&mut std::iter::repeat(&**inner)).map(Value::Seq),
            Type::Array(inner, len) => take(&mut std::iter::repeat_n(&**inner, *len)).map(Value::Tuple),
            Type::Tuple(types) => take(&mut types.iter()).map(Value::Tuple),
            _ => Err(de::Error::invalid_type(de::Unexpected::Seq, &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        match self {
            Type::Map(key, value) => {
                let entries = std::iter::from_fn(|| map.next_entry_seed(&**key, &**value).transpose());
                entries.collect::<Result<_, _>>().map(Value::Map)
            }
            Type::Struct(name, fields, types) => {
                let mut values = vec![None; fields.len()];
                while let Some(key) = map.next_key::<String>()? {
                    let index = fields.iter().position(|field| *field == key).expect("the field is known");
                    values[index] = Some(map.next_value_seed(&types[index])?);
                }
                Ok(Value::Struct(name, fields, values.into_iter().map(Option::unwrap).collect()))
            }
            _ => Err(de::Error::invalid_type(de::Unexpected::Map, &self)),
        }
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Value, A::Error> {
        let Type::Enum(contents) = self else { panic!("{self:?} is no enum") };
        let (name, variant) = access.variant::<String>()?;
        let index = VARIANTS.iter().position(|known| *known == name).expect("the variant is known");
        let value = match (index, &**contents) {
            (0, _) => return variant.unit_variant().map(|()| Value::Variant(0, None)),
            (2, [_, tuple @ Type::Tuple(types), _]) => variant.tuple_variant(types.len(), tuple),
            (3, [_, _, record @ Type::Struct(_, fields, _)]) => variant.struct_variant(fields, record),
            _ => variant.newtype_variant_seed(&contents[0]),
        };
        Ok(Value::Variant(index, Some(Box::new(value?))))
    }
}

thread_local! {
    /// The type that a [`Typed`] is read as.
    static TYPE: RefCell<Type> = const { RefCell::new(Type::Bytes) };
}

struct Typed(Value);

impl<'de> Deserialize<'de> for Typed {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        TYPE.with_borrow(|wanted| wanted.deserialize(from)).map(Self)
    }
}

/// `ARRAYIO_SERDE_CASES` asks for a longer run.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("ARRAYIO_SERDE_CASES").map_or(1000, |count| count.parse().unwrap())
}

#[test]
fn values_of_any_type_round_trip() {
    for seed in seeds() {
        let mut rng = Rng::with_seed(seed);
        let wanted = Type::random(&mut rng, 4);
        let value = wanted.value(&mut rng);
        TYPE.set(wanted);
        for back in convert::<Typed>(&value) {
            // The zip writer refuses a name with both a colon and a letter outside ASCII.
            if back.as_ref().is_err_and(|error| error.to_string().contains(".npy\": a name that is not ASCII")) {
                continue;
            }
            assert_eq!(back.map(|back| back.0).map_err(|error| error.to_string()), Ok(value.clone()), "seed {seed}");
        }
    }
}

fn random_json(rng: &mut Rng, depth: u32) -> Json {
    let text = |rng: &mut Rng| TEXTS[rng.usize(..TEXTS.len())].to_owned();
    match rng.u32(..if depth == 0 { 6 } else { 12 }) {
        0 => Json::Null,
        1 => rng.bool().into(),
        // Beside a float, an integer that a float can hold would come back as one.
        2 => (-(rng.i64(1 << 60..) | 1)).into(),
        3 => (rng.u64(1 << 60..) | 1).into(),
        4 => rng.f64().into(),
        5 => text(rng).into(),
        6 | 7 => vec![random_json(rng, depth - 1); rng.usize(..3)].into(),
        8 | 9 => (0..rng.usize(..4)).map(|_| random_json(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..4)).map(|_| (text(rng), random_json(rng, depth - 1))).collect(),
    }
}

#[test]
fn values_that_describe_themselves_round_trip() {
    seeds().for_each(|seed| assert_round_trip(random_json(&mut Rng::with_seed(seed), 4)));
}
