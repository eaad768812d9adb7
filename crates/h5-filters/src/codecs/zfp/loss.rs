//! Whether a lossy mode does to a chunk only what it promises. Numbers are aligned and native.
//!
//! ZFP turns each block into integers that share the exponent of its largest number. Where that is huge, as values
//! that mark missing data are, the others lose all their digits, whatever the tolerance.

use std::ops::RangeInclusive;

use bytemuck::cast_slice;
use multiversion::multiversion;
use zfp_rs::ZfpScalarType as Scalar;

use super::Header;

/// What a chunk's numbers say about coding it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outlook {
    Safe,
    /// Only decoding the result tells whether the tolerance holds.
    Doubtful,
    /// One NaN, infinity or integer that overflows would ruin its whole block.
    Hopeless,
}

/// The numbers of a float type that the bound on ZFP's error depends on.
struct Float {
    /// The bits of the integers that a block becomes, without the sign and the bit that the transform needs.
    integer_bits: i32,
    significand_bits: i32,
    /// Exponents of a tolerance that are far from both underflow and overflow.
    ordinary_exponents: RangeInclusive<i32>,
}

const SINGLE: Float = Float { integer_bits: 30, significand_bits: 24, ordinary_exponents: -80..=90 };
const DOUBLE: Float = Float { integer_bits: 62, significand_bits: 53, ordinary_exponents: -900..=900 };

pub(super) fn outlook(header: &Header, numbers: &[u8]) -> Outlook {
    if header.is_reversible() {
        return Outlook::Safe;
    }
    match header.field.scalar_type {
        Scalar::F32 => SINGLE.outlook(header, largest_single(cast_slice(numbers)).into()),
        Scalar::F64 => DOUBLE.outlook(header, largest_double(cast_slice(numbers))),
        Scalar::I32 => integer_outlook(header, cast_slice::<_, i32>(numbers), SINGLE.integer_bits),
        Scalar::I64 => integer_outlook(header, cast_slice::<_, i64>(numbers), DOUBLE.integer_bits),
    }
}

impl Float {
    fn outlook(&self, header: &Header, largest: f64) -> Outlook {
        match header.tolerance_exponent() {
            _ if !largest.is_finite() => Outlook::Hopeless,
            Some(exponent) if !self.surely_keeps(exponent, largest, header.rank() as i32) => Outlook::Doubtful,
            _ => Outlook::Safe,
        }
    }

    /// Dropping bit planes costs at most five eighths of the tolerance. Two more errors grow with the largest number,
    /// and each is held to one eighth here: the transform's rounding, and that of the result to a float.
    fn surely_keeps(&self, tolerance_exponent: i32, largest: f64, rank: i32) -> bool {
        const EIGHTH: i32 = 3;
        // Each axis multiplies the transform's error by less than 8.
        let rounded_bits = 3 * rank + 2;
        let good_bits = (self.integer_bits - rounded_bits).min(self.significand_bits);
        self.ordinary_exponents.contains(&tolerance_exponent)
            && largest < 2f64.powi(tolerance_exponent + good_bits - EIGHTH)
    }
}

/// The transform rounds integers too, by a few units, so no tolerance is sure.
fn integer_outlook<T: Copy + Into<i64>>(header: &Header, numbers: &[T], bits: i32) -> Outlook {
    let magnitudes = numbers.iter().fold(0, |all, &number| all | number.into().unsigned_abs());
    match header.tolerance_exponent() {
        _ if magnitudes >> bits != 0 => Outlook::Hopeless,
        Some(_) => Outlook::Doubtful,
        None => Outlook::Safe,
    }
}

/// Without its sign, a float sorts as its bits do, with NaN above all others. Integers vectorise better.
#[multiversion(targets("x86_64+avx2"))]
fn largest_single(numbers: &[i32]) -> f32 {
    f32::from_bits(numbers.iter().fold(0, |largest, bits| largest.max(bits & i32::MAX)).cast_unsigned())
}

#[multiversion(targets("x86_64+avx2"))]
fn largest_double(numbers: &[i64]) -> f64 {
    f64::from_bits(numbers.iter().fold(0, |largest, bits| largest.max(bits & i64::MAX)).cast_unsigned())
}

pub(super) fn keeps_tolerance(header: &Header, numbers: &[u8], decoded: &[u8]) -> bool {
    fn within<T: bytemuck::Pod>(numbers: &[u8], decoded: &[u8], limit: f64, error: impl Fn(T, T) -> f64) -> bool {
        cast_slice(numbers).iter().zip(cast_slice(decoded)).all(|(&number, &back)| error(number, back) <= limit)
    }
    let limit = header.tolerance_exponent().map_or(f64::INFINITY, |exponent| 2f64.powi(exponent));
    match header.field.scalar_type {
        Scalar::F32 => within(numbers, decoded, limit, |a: f32, b| (f64::from(a) - f64::from(b)).abs()),
        Scalar::F64 => within(numbers, decoded, limit, |a: f64, b| (a - b).abs()),
        Scalar::I32 => within(numbers, decoded, limit, |a: i32, b| a.abs_diff(b).into()),
        Scalar::I64 => within(numbers, decoded, limit, |a: i64, b| a.abs_diff(b) as f64),
    }
}
