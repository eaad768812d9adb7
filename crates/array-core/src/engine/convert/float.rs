//! Floats of any format, taken apart and put together bit by bit, rounding to nearest even.

use super::bits::{self, mask};
use crate::{ByteOrder, FloatFormat, FloatType};

/// A float's value, exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Parts {
    is_negative: bool,
    magnitude: Magnitude,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Magnitude {
    /// `significand * 2^exponent`, with the significand odd or both zero, so that equal values compare equal.
    Finite {
        significand: u128,
        exponent: i64,
    },
    Infinite,
    NotANumber,
}

const F64: FloatType = FloatType::new(FloatFormat::F64, ByteOrder::Little);

impl Parts {
    pub(super) fn finite(is_negative: bool, significand: u128, exponent: i64) -> Self {
        let magnitude = match significand.trailing_zeros() {
            128 => Magnitude::Finite { significand: 0, exponent: 0 },
            zeros => Magnitude::Finite { significand: significand >> zeros, exponent: exponent + i64::from(zeros) },
        };
        Self { is_negative, magnitude }
    }

    pub(super) fn from_f64(value: f64) -> Self {
        Self::load(F64, &value.to_le_bytes())
    }

    pub(super) fn to_f64(self) -> f64 {
        let mut bytes = [0; 8];
        self.store(F64, &mut bytes);
        f64::from_le_bytes(bytes)
    }

    pub(super) fn load(float: FloatType, element: &[u8]) -> Self {
        let (format, order) = (float.format(), float.order());
        let is_negative = bits::get(element, order, format.sign_at..format.sign_at + 1) == 1;
        let exponent = bits::get(element, order, format.exponent());
        let mantissa = bits::get(element, order, format.mantissa());
        let leading_one = 1 << (format.digits() - 1);
        // VAX floats use the highest exponent for ordinary numbers.
        if exponent == mask(format.exponent_bits) && order != ByteOrder::Vax {
            let magnitude = if mantissa & (leading_one - 1) == 0 { Magnitude::Infinite } else { Magnitude::NotANumber };
            return Self { is_negative, magnitude };
        }
        let significand = if format.implied_one && exponent > 0 { mantissa | leading_one } else { mantissa };
        Self::finite(is_negative, significand, lowest_exponent(format) + exponent.max(1) as i64 - 1)
    }

    pub(super) fn store(self, float: FloatType, element: &mut [u8]) {
        let (format, order) = (float.format(), float.order());
        let (special, leading_one) = (mask(format.exponent_bits), 1 << (format.digits() - 1));
        let (exponent, mantissa) = match self.magnitude {
            Magnitude::Finite { significand, exponent } => match round(format, significand, exponent) {
                (exponent, _) if exponent >= special + u128::from(order == ByteOrder::Vax) => (special, leading_one),
                fields => fields,
            },
            Magnitude::Infinite => (special, leading_one),
            Magnitude::NotANumber => (special, leading_one | leading_one >> 1),
        };
        element.fill(0);
        bits::put(element, order, format.sign_at..format.sign_at + 1, self.is_negative.into());
        bits::put(element, order, format.exponent(), exponent);
        bits::put(element, order, format.mantissa(), mantissa);
    }
}

/// The power of two that is the format's smallest value.
pub(super) fn lowest_exponent(format: FloatFormat) -> i64 {
    2 - i64::from(format.bias) - i64::from(format.digits())
}

/// The power of two that the format's values stay below.
pub(super) fn exponent_bound(float: FloatType) -> i64 {
    let format = float.format();
    mask(format.exponent_bits) as i64 + i64::from(float.order() == ByteOrder::Vax) - i64::from(format.bias)
}

/// The stored exponent and the significand, with its leading bit, that come nearest to `significand * 2^exponent`.
fn round(format: FloatFormat, significand: u128, exponent: i64) -> (u128, u128) {
    if significand == 0 {
        return (0, 0);
    }
    let digits = format.digits();
    let mut unit = (exponent + i64::from(significand.ilog2()) + 1 - i64::from(digits)).max(lowest_exponent(format));
    let mut rounded = match unit - exponent {
        shift @ ..=0 => significand << -shift,
        shift @ 1..=128 => {
            let kept = significand.checked_shr(shift as u32).unwrap_or(0);
            let (dropped, half) = (significand & mask(shift as u32), 1 << (shift - 1));
            kept + u128::from(dropped > half || (dropped == half && kept % 2 == 1))
        }
        _ => 0,
    };
    if rounded >> digits != 0 {
        rounded >>= 1;
        unit += 1;
    }
    let is_normal = rounded >> (digits - 1) != 0;
    (if is_normal { (unit - lowest_exponent(format) + 1) as u128 } else { 0 }, rounded)
}
