//! Floats of any format, taken apart and put together bit by bit, rounding to nearest even.

use super::bits::{self, mask};
use crate::model::dtype::Specials;
use crate::model::{ByteOrder, FloatFormat, FloatType};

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
        let format = float.format();
        let order = float.order();
        let is_negative = bits::get(element, order, format.sign_at..format.sign_at + 1) == 1;
        let exponent = bits::get(element, order, format.exponent());
        let mantissa = bits::get(element, order, format.mantissa());
        let leading_one = 1 << (format.digits() - 1);
        if exponent == mask(format.exponent_bits) {
            match format.specials() {
                // VAX floats use the highest exponent for ordinary numbers.
                Specials::InfinityAndNan if order != ByteOrder::Vax => {
                    let is_infinite = mantissa & (leading_one - 1) == 0;
                    let magnitude = if is_infinite { Magnitude::Infinite } else { Magnitude::NotANumber };
                    return Self { is_negative, magnitude };
                }
                Specials::OnlyNan if mantissa == mask(format.mantissa_bits) => {
                    return Self { is_negative, magnitude: Magnitude::NotANumber };
                }
                _ => {}
            }
        }
        let significand = if format.implied_one && exponent > 0 { mantissa | leading_one } else { mantissa };
        Self::finite(is_negative, significand, lowest_exponent(format) + exponent.max(1) as i64 - 1)
    }

    pub(super) fn store(self, float: FloatType, element: &mut [u8]) {
        let format = float.format();
        let order = float.order();
        let (exponent, mantissa) = match format.specials() {
            Specials::InfinityAndNan => self.magnitude.fields(float),
            Specials::OnlyNan | Specials::None => self.magnitude.saturating_fields(format),
        };
        element.fill(0);
        bits::put(element, order, format.sign_at..format.sign_at + 1, self.is_negative.into());
        bits::put(element, order, format.exponent(), exponent);
        bits::put(element, order, format.mantissa(), mantissa);
    }
}

impl Magnitude {
    /// The stored exponent and the significand. What is too large becomes infinite.
    fn fields(self, float: FloatType) -> (u128, u128) {
        let format = float.format();
        let special = mask(format.exponent_bits);
        let leading_one = 1 << (format.digits() - 1);
        let infinity = (special, leading_one);
        match self {
            Self::Finite { significand, exponent } => match round(format, significand, exponent) {
                (exponent, _) if exponent >= special + u128::from(float.order() == ByteOrder::Vax) => infinity,
                fields => fields,
            },
            Self::Infinite => infinity,
            Self::NotANumber => (special, leading_one | leading_one >> 1),
        }
    }

    /// The stored exponent and the significand in a format without infinities. As for integers, what is too large becomes the largest value, and NaN
    /// becomes zero if the format has none.
    fn saturating_fields(self, format: FloatFormat) -> (u128, u128) {
        let has_nan = format.specials() == Specials::OnlyNan;
        let all_ones = (mask(format.exponent_bits), mask(format.digits()));
        let largest = (all_ones.0, all_ones.1 - u128::from(has_nan));
        match self {
            Self::Finite { significand, exponent } => round(format, significand, exponent).min(largest),
            Self::Infinite => largest,
            Self::NotANumber if has_nan => all_ones,
            Self::NotANumber => (0, 0),
        }
    }
}

/// The power of two that is the format's smallest value.
pub(super) fn lowest_exponent(format: FloatFormat) -> i64 {
    2 - i64::from(format.bias) - i64::from(format.digits())
}

/// The power of two that the format's values stay below.
pub(super) fn exponent_bound(float: FloatType) -> i64 {
    let format = float.format();
    let uses_highest = float.order() == ByteOrder::Vax || format.specials() != Specials::InfinityAndNan;
    mask(format.exponent_bits) as i64 + i64::from(uses_highest) - i64::from(format.bias)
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
            let dropped = significand & mask(shift as u32);
            let half = 1 << (shift - 1);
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
