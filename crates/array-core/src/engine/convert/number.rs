//! Single numbers of any layout. This is the slow, general road; `native` has the fast one.

use std::fmt;

use super::bits::{self, mask};
use super::float::{self, Parts};
use crate::model::{ByteOrder, DType, FloatFormat, FloatType, IntType, Kind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Int(i128),
    UInt(u128),
    /// The nearest `f64`, for a wider format.
    Float(f64),
}

impl Number {
    /// Truncates and saturates.
    #[inline(always)]
    pub(crate) fn to_i128(self) -> i128 {
        match self {
            Self::Int(value) => value,
            Self::UInt(value) => value.min(i128::MAX as u128) as i128,
            Self::Float(value) => value as i128,
        }
    }

    fn to_u128(self) -> u128 {
        match self {
            Self::Int(value) => value.max(0) as u128,
            Self::UInt(value) => value,
            Self::Float(value) => value as u128,
        }
    }

    fn parts(self) -> Parts {
        match self {
            Self::Int(value) => Parts::finite(value < 0, value.unsigned_abs(), 0),
            Self::UInt(value) => Parts::finite(false, value, 0),
            Self::Float(value) => Parts::from_f64(value),
        }
    }

    /// Equality across kinds, under which NaN is itself.
    pub(super) fn is_same(self, other: Self) -> bool {
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => a == b || (a.is_nan() && b.is_nan()),
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(0.0), int) | (int, Self::Float(0.0)) => int.to_i128() == 0,
            _ => self.parts() == other.parts(),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::UInt(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

/// A type whose elements are one number each, whatever that number means.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NumberType {
    pub(crate) layout: Layout,
    pub(crate) size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Bool,
    Int(IntType),
    Float(FloatType),
}

impl NumberType {
    pub(crate) fn of(dtype: &DType) -> Option<Self> {
        let layout = match *dtype.kind() {
            Kind::Bool => Layout::Bool,
            Kind::Int(int) | Kind::Bitfield(int) | Kind::Time(int) | Kind::Enum(int, _) => Layout::Int(int),
            Kind::DateTime(int, _) | Kind::TimeDelta(int, _) => Layout::Int(int),
            Kind::Float(float) => Layout::Float(float),
            _ => return None,
        };
        Some(Self { layout, size: dtype.size() })
    }

    pub(super) fn order(self) -> ByteOrder {
        match self.layout {
            Layout::Bool => ByteOrder::NATIVE,
            Layout::Int(int) => int.order(),
            Layout::Float(float) => float.order(),
        }
    }

    pub(super) fn layout_in(self, order: ByteOrder) -> Layout {
        match self.layout {
            Layout::Bool => Layout::Bool,
            Layout::Int(int) => Layout::Int(int.with_order(order)),
            Layout::Float(float) => Layout::Float(FloatType::new(float.format(), order)),
        }
    }

    /// Whether every value of this type arrives unchanged in `other`.
    pub(super) fn fits(self, other: Self) -> bool {
        match (self.layout, other.layout) {
            (Layout::Bool, _) => true,
            (Layout::Int(from), Layout::Int(to)) => {
                from.magnitude_bits() <= to.magnitude_bits() && (to.is_signed() || !from.is_signed())
            }
            (Layout::Int(from), Layout::Float(to)) => {
                let bits = from.magnitude_bits();
                bits <= to.format().digits()
                    && i64::from(bits) < float::exponent_bound(to)
                    && float::lowest_exponent(to.format()) <= 0
            }
            // Floats travel as `f64`.
            (Layout::Float(from), Layout::Float(to)) => {
                float_fits(from, to) && float_fits(from, FloatType::new(FloatFormat::F64, ByteOrder::Little))
            }
            _ => false,
        }
    }

    pub(crate) fn load(self, element: &[u8]) -> Number {
        match self.layout {
            Layout::Bool => Number::UInt((element[0] != 0).into()),
            Layout::Int(int) => {
                let value = bits::get(element, int.order(), int.offset()..int.offset() + int.precision());
                let spare = 128 - int.precision();
                if int.is_signed() { Number::Int((value << spare) as i128 >> spare) } else { Number::UInt(value) }
            }
            Layout::Float(float) => Number::Float(load_float(float, element)),
        }
    }

    /// Whether `loaded` is all that `element` holds, which a float wider than `f64` need not be.
    pub(super) fn holds_exactly(self, loaded: Number, element: &[u8]) -> bool {
        match self.layout {
            Layout::Float(float) if self.size > 8 => Parts::load(float, element) == loaded.parts(),
            _ => true,
        }
    }

    /// Rounds to a float; truncates and saturates to an integer.
    pub(super) fn store(self, value: Number, element: &mut [u8]) {
        match self.layout {
            Layout::Bool => element[0] = u8::from(!value.is_same(Number::Int(0))),
            Layout::Int(int) => {
                let largest = mask(int.precision()) >> u32::from(int.is_signed());
                let stored = match int.is_signed() {
                    true => value.to_i128().clamp(!(largest as i128), largest as i128) as u128,
                    false => value.to_u128().min(largest),
                };
                element.fill(0);
                bits::put(element, int.order(), int.offset()..int.offset() + int.precision(), stored);
            }
            Layout::Float(float) => value.parts().store(float, element),
        }
    }
}

pub(crate) fn load_float(float: FloatType, element: &[u8]) -> f64 {
    match (float.format(), float.order(), element) {
        (FloatFormat::F32, ByteOrder::Little, &[a, b, c, d]) => f32::from_le_bytes([a, b, c, d]).into(),
        (FloatFormat::F64, ByteOrder::Little, &[a, b, c, d, e, f, g, h]) => {
            f64::from_le_bytes([a, b, c, d, e, f, g, h])
        }
        _ => Parts::load(float, element).to_f64(),
    }
}

fn float_fits(from: FloatType, to: FloatType) -> bool {
    from.format().digits() <= to.format().digits()
        && from.format().specials() <= to.format().specials()
        && float::lowest_exponent(from.format()) >= float::lowest_exponent(to.format())
        && float::exponent_bound(from) <= float::exponent_bound(to)
}
