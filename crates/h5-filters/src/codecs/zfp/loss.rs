//! Whether a lossy mode does to a chunk only what it promises. Numbers are aligned and native.
//!
//! ZFP turns each block into integers that share the exponent of its largest number. Where that is huge, as values
//! that mark missing data are, the others lose all their digits, whatever the tolerance.

use std::ops::RangeInclusive;

use bytemuck::cast_slice;
use multiversion::multiversion;
use zfp_rs::ZfpScalarType as Scalar;

use super::Header;
use crate::MissingValues;

/// What a chunk's numbers say about coding it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outlook {
    Safe,
    /// Only decoding the result tells whether the tolerance holds, and whether missing values stay exact.
    Doubtful,
    /// One NaN, infinity or integer that overflows would ruin its whole block. So would one missing value, unless a
    /// tolerance protects the others.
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

pub(super) fn outlook(header: &Header, numbers: &[u8], missing: &MissingValues) -> Outlook {
    /// The two spare bits of a block's integers let no number come back larger than so many times the largest.
    const MOST_GROWTH: f64 = 8.0;

    if header.is_lossless() {
        return Outlook::Safe;
    }
    if header.spoils_streams() {
        return Outlook::Hopeless;
    }
    let largest = match header.field.scalar_type {
        Scalar::F32 => largest_single(cast_slice(numbers)).into(),
        Scalar::F64 => largest_double(cast_slice(numbers)),
        Scalar::I32 => integer_bound(cast_slice::<_, i32>(numbers)),
        Scalar::I64 => integer_bound(cast_slice::<_, i64>(numbers)),
    };
    let outlook = match header.field.scalar_type {
        Scalar::F32 => SINGLE.outlook(header, largest),
        Scalar::F64 => DOUBLE.outlook(header, largest),
        Scalar::I32 => integer_outlook(header, largest, SINGLE.integer_bits),
        Scalar::I64 => integer_outlook(header, largest, DOUBLE.integer_bits),
    };
    let reach = MOST_GROWTH * largest;
    if outlook == Outlook::Hopeless || !missing.has_any_within(-reach, reach) {
        return outlook;
    }
    let lacks_none = || all_pairs(header, numbers, numbers, |number, _, _| !missing.contains(number));
    if header.tolerance_exponent().is_some() || lacks_none() { Outlook::Doubtful } else { Outlook::Hopeless }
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
fn integer_outlook(header: &Header, bound: f64, bits: i32) -> Outlook {
    match header.tolerance_exponent() {
        _ if bound > 2f64.powi(bits) => Outlook::Hopeless,
        Some(_) => Outlook::Doubtful,
        None => Outlook::Safe,
    }
}

/// The least power of two above all magnitudes.
fn integer_bound<T: Copy + Into<i64>>(numbers: &[T]) -> f64 {
    let magnitudes = numbers.iter().fold(0, |all, &number| all | number.into().unsigned_abs());
    2f64.powi((u64::BITS - magnitudes.leading_zeros()).cast_signed())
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

pub(super) fn is_acceptable(header: &Header, numbers: &[u8], decoded: &[u8], missing: &MissingValues) -> bool {
    let tolerance = header.tolerance_exponent().map_or(f64::INFINITY, |exponent| 2f64.powi(exponent));
    all_pairs(header, numbers, decoded, |number, back, error| error <= tolerance && missing.allows(number, back))
}

/// `holds` also gets the distance between the two, since doubles do not show it for large integers.
fn all_pairs(header: &Header, first: &[u8], second: &[u8], holds: impl Fn(f64, f64, f64) -> bool) -> bool {
    fn all<T: bytemuck::Pod>(first: &[u8], second: &[u8], holds: impl Fn(T, T) -> bool) -> bool {
        cast_slice(first).iter().zip(cast_slice(second)).all(|(&a, &b)| holds(a, b))
    }
    let floats = |a: f64, b: f64| holds(a, b, (a - b).abs());
    let integers = |a: i64, b: i64| holds(a as f64, b as f64, a.abs_diff(b) as f64);
    match header.field.scalar_type {
        Scalar::F32 => all(first, second, |a: f32, b| floats(a.into(), b.into())),
        Scalar::F64 => all(first, second, floats),
        Scalar::I32 => all(first, second, |a: i32, b| integers(a.into(), b.into())),
        Scalar::I64 => all(first, second, integers),
    }
}
