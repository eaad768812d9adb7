//! A run of numbers as a sequence, in a loop of its own for each type that Rust has.

use std::ops::Range;

use array_core::{ByteOrder, DType, Kind};
use serde::de::Visitor;

use super::access::visit_seq;
use super::number::Number;
use crate::failure::Result;

/// A type that is stored just as Rust has it in memory.
#[derive(Clone, Copy)]
pub enum Native {
    Bool,
    F32,
    F64,
    Integer { is_signed: bool, size: u8 },
}

impl Native {
    pub fn of(dtype: &DType) -> Option<Self> {
        match (dtype.kind(), dtype.size()) {
            (Kind::Bool, _) => Some(Self::Bool),
            _ if !dtype.is_plain_number() => None,
            (Kind::Float(float), 4) if float.order() == ByteOrder::NATIVE => Some(Self::F32),
            (Kind::Float(float), 8) if float.order() == ByteOrder::NATIVE => Some(Self::F64),
            (Kind::Int(int), size) if int.order() == ByteOrder::NATIVE || size == 1 => {
                Some(Self::Integer { is_signed: int.is_signed(), size: size as u8 })
            }
            _ => None,
        }
    }

    /// Visits those of the numbers in `bytes` that have these `positions`.
    #[inline]
    pub fn visit<'de, V: Visitor<'de>>(self, bytes: &[u8], positions: Range<usize>, visitor: V) -> Result<V::Value> {
        macro_rules! visit {
            ($number:ty => $variant:ident) => {{
                let numbers = bytes.as_chunks().0[positions].iter();
                visit_seq(numbers.map(|&bytes| Number::$variant(<$number>::from_ne_bytes(bytes).into())), visitor)
            }};
        }
        match self {
            Self::Bool => visit_seq(bytes[positions].iter().map(|&byte| Number::Bool(byte != 0)), visitor),
            Self::F32 => visit!(f32 => F32),
            Self::F64 => visit!(f64 => F64),
            Self::Integer { is_signed, size } => match (is_signed, size) {
                (true, 1) => visit!(i8 => Signed),
                (true, 2) => visit!(i16 => Signed),
                (true, 4) => visit!(i32 => Signed),
                (true, _) => visit!(i64 => Signed),
                (false, 1) => visit!(u8 => Unsigned),
                (false, 2) => visit!(u16 => Unsigned),
                (false, 4) => visit!(u32 => Unsigned),
                (false, _) => visit!(u64 => Unsigned),
            },
        }
    }
}
