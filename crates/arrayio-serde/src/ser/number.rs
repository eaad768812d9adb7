//! Numbers as bytes, and the loop that collects a sequence of them.

use std::time::{Duration, SystemTime};

use array_core::{ByteOrder, DType, FloatFormat, FloatType, Kind};
use serde::ser::{Impossible, Serialize, Serializer};

use crate::form::{BF16_NEWTYPE, F16_NEWTYPE};

const MAX_SIZE: usize = 16;
/// How many numbers [`collect`] gathers on the stack at a time.
const BATCH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    F16,
    Bf16,
    F32,
    F64,
    /// Nanoseconds since 1970.
    Date,
    /// Nanoseconds.
    Duration,
}

impl NumberType {
    #[inline(always)]
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::Date | Self::Duration => 8,
            Self::I128 | Self::U128 => 16,
        }
    }

    pub fn dtype(self) -> DType {
        let half = |format| DType::new(2, Kind::Float(FloatType::new(format, ByteOrder::NATIVE))).expect("it fits");
        match self {
            Self::Bool => DType::of::<bool>(),
            Self::I8 => DType::of::<i8>(),
            Self::I16 => DType::of::<i16>(),
            Self::I32 => DType::of::<i32>(),
            Self::I64 => DType::of::<i64>(),
            Self::I128 => DType::of::<i128>(),
            Self::U8 => DType::of::<u8>(),
            Self::U16 => DType::of::<u16>(),
            Self::U32 => DType::of::<u32>(),
            Self::U64 => DType::of::<u64>(),
            Self::U128 => DType::of::<u128>(),
            Self::F16 => half(FloatFormat::F16),
            Self::Bf16 => half(FloatFormat::BF16),
            Self::F32 => DType::of::<f32>(),
            Self::F64 => DType::of::<f64>(),
            Self::Date => DType::of::<SystemTime>(),
            Self::Duration => DType::of::<Duration>(),
        }
    }
}

/// One number of any type.
pub struct Number {
    pub kind: NumberType,
    bytes: [u8; MAX_SIZE],
}

impl Number {
    /// The number that `value` serialises as, if any. For a Rust number the compiler works this out by itself.
    #[inline(always)]
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Option<Self> {
        value.serialize(NumberSerializer).ok()
    }

    /// The float whose bits the newtype `name` holds, if it is one of the `half` crate's.
    #[inline(always)]
    pub fn of_half<T: Serialize + ?Sized>(name: &str, bits: &T) -> Option<Self> {
        let kind = match name {
            F16_NEWTYPE => NumberType::F16,
            BF16_NEWTYPE => NumberType::Bf16,
            _ => return None,
        };
        Self::of(bits).filter(|bits| bits.kind == NumberType::U16).map(|bits| Self { kind, ..bits })
    }

    #[inline(always)]
    pub fn new<const N: usize>(kind: NumberType, own: [u8; N]) -> Self {
        let mut bytes = [0; MAX_SIZE];
        bytes[..N].copy_from_slice(&own);
        Self { kind, bytes }
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.kind.size()]
    }
}

/// Appends `items` to `out` for as long as they are numbers of `kind`, and returns the first that is not.
///
/// For a slice of Rust numbers the inner loop compiles to a plain copy.
#[inline]
pub fn collect<I: Iterator<Item: Serialize>>(items: &mut I, kind: NumberType, out: &mut Vec<u8>) -> Option<I::Item> {
    let mut batch = [0; BATCH * MAX_SIZE];
    loop {
        let mut count = 0;
        let mut other = None;
        while count < BATCH {
            let Some(item) = items.next() else { break };
            let Some(number) = Number::of(&item).filter(|number| number.kind == kind) else {
                other = Some(item);
                break;
            };
            let size = number.kind.size();
            batch[count * size..][..size].copy_from_slice(number.bytes());
            count += 1;
        }
        out.extend_from_slice(&batch[..count * kind.size()]);
        if count < BATCH {
            return other;
        }
    }
}

/// Accepts numbers, and refuses all else with an error that costs nothing.
struct NumberSerializer;

macro_rules! accept {
    ($($method:ident($number:ty) => $kind:ident),*) => {$(
        #[inline(always)]
        fn $method(self, value: $number) -> Result<Number, Self::Error> {
            Ok(Number::new(NumberType::$kind, value.to_ne_bytes()))
        }
    )*};
}

/// Implements methods of a serializer as errors.
macro_rules! refuse {
    ($($method:ident$(<$generic:ident>)?($($argument:ty),*) -> $ok:ty;)*) => {$(
        #[inline(always)]
        fn $method$(<$generic: ?Sized>)?(self, $(_: $argument),*) -> std::result::Result<$ok, Self::Error> {
            Err(std::fmt::Error)
        }
    )*};
}
pub(super) use refuse;

type Never = Impossible<Number, std::fmt::Error>;

impl Serializer for NumberSerializer {
    type Ok = Number;
    type Error = std::fmt::Error;
    type SerializeSeq = Never;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStruct = Never;
    type SerializeStructVariant = Never;

    accept!(serialize_i8(i8) => I8, serialize_i16(i16) => I16, serialize_i32(i32) => I32, serialize_i64(i64) => I64);
    accept!(serialize_u8(u8) => U8, serialize_u16(u16) => U16, serialize_u32(u32) => U32, serialize_u64(u64) => U64);
    accept!(serialize_i128(i128) => I128, serialize_u128(u128) => U128);
    accept!(serialize_f32(f32) => F32, serialize_f64(f64) => F64);

    #[inline(always)]
    fn serialize_bool(self, value: bool) -> Result<Number, Self::Error> {
        Ok(Number::new(NumberType::Bool, [value.into()]))
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Result<Number, Self::Error> {
        Number::of_half(name, value).map_or_else(|| value.serialize(self), Ok)
    }

    refuse! {
        serialize_char(char) -> Number;
        serialize_str(&str) -> Number;
        collect_str<T>(&T) -> Number;
        serialize_bytes(&[u8]) -> Number;
        serialize_none() -> Number;
        serialize_some<T>(&T) -> Number;
        serialize_unit() -> Number;
        serialize_unit_struct(&str) -> Number;
        serialize_unit_variant(&str, u32, &str) -> Number;
        serialize_newtype_variant<T>(&str, u32, &str, &T) -> Number;
        serialize_seq(Option<usize>) -> Never;
        serialize_tuple(usize) -> Never;
        serialize_tuple_struct(&str, usize) -> Never;
        serialize_tuple_variant(&str, u32, &str, usize) -> Never;
        serialize_map(Option<usize>) -> Never;
        serialize_struct(&str, usize) -> Never;
        serialize_struct_variant(&str, u32, &str, usize) -> Never;
    }
}
