//! One stored number, which converts to any type that holds its exact value.

use std::fmt;

use serde::de::{Deserializer, Error, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use crate::failure::{Failure, Result};
use crate::form::{BF16_NEWTYPE, F16_NEWTYPE};

/// Its methods are inlined, so that in a loop over numbers of one type nothing is left of the variants.
#[derive(Clone, Copy)]
pub enum Number {
    Bool(bool),
    Signed(i128),
    Unsigned(u128),
    F32(f32),
    F64(f64),
}

impl Number {
    #[inline(always)]
    fn to_integer<T: TryFrom<i128> + TryFrom<u128>>(self) -> Option<T> {
        let float = match self {
            Self::Bool(value) => return u128::from(value).try_into().ok(),
            Self::Signed(value) => return value.try_into().ok(),
            Self::Unsigned(value) => return value.try_into().ok(),
            Self::F32(value) => value.into(),
            Self::F64(value) => value,
        };
        match float {
            _ if float.fract() != 0.0 || !(i128::MIN as f64..u128::MAX as f64).contains(&float) => None,
            0.0.. => (float as u128).try_into().ok(),
            _ => (float as i128).try_into().ok(),
        }
    }

    #[inline(always)]
    fn to_f64(self) -> Option<f64> {
        let fits =
            |magnitude: u128| magnitude.leading_zeros() + magnitude.trailing_zeros() + f64::MANTISSA_DIGITS >= 128;
        match self {
            Self::Bool(value) => Some(value.into()),
            Self::Signed(value) => fits(value.unsigned_abs()).then_some(value as f64),
            Self::Unsigned(value) => fits(value).then_some(value as f64),
            Self::F32(value) => Some(value.into()),
            Self::F64(value) => Some(value),
        }
    }

    #[inline(always)]
    fn to_f32(self) -> Option<f32> {
        match self {
            Self::F32(value) => Some(value),
            _ => self.to_f64().filter(|&wide| f64::from(wide as f32) == wide || wide.is_nan()).map(|wide| wide as f32),
        }
    }

    #[inline(always)]
    fn to_bool(self) -> Option<bool> {
        self.to_integer::<u8>().filter(|&value| value <= 1).map(|value| value == 1)
    }

    /// The bits of a bfloat16, which are the upper half of an `f32`.
    fn to_bf16(self) -> Option<u16> {
        let value = self.to_f32()?;
        let bits = if value.is_nan() { f32::NAN } else { value }.to_bits();
        (bits as u16 == 0).then_some((bits >> 16) as u16)
    }

    /// The bits of an IEEE float of 16 bits.
    fn to_f16(self) -> Option<u16> {
        /// Two to the power of the difference between the biases of the exponents.
        const SCALE: f32 = (1u128 << 112) as f32;
        const DROPPED_BITS: u32 = 13;
        let value = self.to_f32()?;
        let magnitude = match value.abs() {
            f32::INFINITY => 0x7c00,
            nan if nan.is_nan() => 0x7e00,
            finite => {
                let bits = (finite / SCALE).to_bits() >> DROPPED_BITS;
                (bits < 0x7c00 && f32::from_bits(bits << DROPPED_BITS) * SCALE == finite).then_some(bits as u16)?
            }
        };
        Some(u16::from(value.is_sign_negative()) << 15 | magnitude)
    }

    /// The `f32` that has the same shortest decimal as this `f64`, if there is one. Python has no other way to say 0.001.
    pub fn with_same_decimal(self) -> Self {
        match self {
            Self::F64(wide) if (wide as f32).to_string().parse() == Ok(wide) => Self::F32(wide as f32),
            other => other,
        }
    }

    #[cold]
    fn would_change(self, wanted: &str) -> Failure {
        let remedy = match (self, wanted) {
            (Self::F64(_), "f32") => "; read it as f64, or store it as float32",
            _ => "",
        };
        Failure::custom(format_args!("{self} would change as {wanted}{remedy}"))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Signed(value) => write!(f, "{value}"),
            Self::Unsigned(value) => write!(f, "{value}"),
            Self::F32(value) => write!(f, "the f32 {value:?}"),
            Self::F64(value) => write!(f, "the f64 {value:?}"),
        }
    }
}

macro_rules! exactly {
    ($($method:ident => $visit:ident($number:ty = $convert:ident),)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.$convert() {
                Some(value) => visitor.$visit(value),
                None => Err(self.would_change(stringify!($number))),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Number {
    type Error = Failure;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        // Few visitors know 128 bits.
        match self {
            Self::Bool(value) => visitor.visit_bool(value),
            Self::Signed(value) if i64::try_from(value).is_ok() => visitor.visit_i64(value as i64),
            Self::Signed(value) => visitor.visit_i128(value),
            Self::Unsigned(value) if u64::try_from(value).is_ok() => visitor.visit_u64(value as u64),
            Self::Unsigned(value) => visitor.visit_u128(value),
            Self::F32(value) => visitor.visit_f32(value),
            Self::F64(value) => visitor.visit_f64(value),
        }
    }

    exactly! {
        deserialize_bool => visit_bool(bool = to_bool),
        deserialize_i8 => visit_i8(i8 = to_integer),
        deserialize_i16 => visit_i16(i16 = to_integer),
        deserialize_i32 => visit_i32(i32 = to_integer),
        deserialize_i64 => visit_i64(i64 = to_integer),
        deserialize_i128 => visit_i128(i128 = to_integer),
        deserialize_u8 => visit_u8(u8 = to_integer),
        deserialize_u16 => visit_u16(u16 = to_integer),
        deserialize_u32 => visit_u32(u32 = to_integer),
        deserialize_u64 => visit_u64(u64 = to_integer),
        deserialize_u128 => visit_u128(u128 = to_integer),
        deserialize_f32 => visit_f32(f32 = to_f32),
        deserialize_f64 => visit_f64(f64 = to_f64),
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value> {
        let bits = match name {
            F16_NEWTYPE => self.to_f16(),
            BF16_NEWTYPE => self.to_bf16(),
            _ => return visitor.visit_newtype_struct(self),
        };
        visitor.visit_newtype_struct(bits.ok_or_else(|| self.would_change(name))?.into_deserializer())
    }

    forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
