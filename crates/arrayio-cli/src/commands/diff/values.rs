//! When two elements count as equal, whatever their stored types.

use anyhow::Result;
use arrayio::{DynArray, Value};

use crate::references::Targets;

/// As in NumPy's `isclose`: `|a - b| <= atol + rtol * |b|`.
#[derive(clap::Args, Clone, Copy)]
pub struct Tolerance {
    /// Numbers that are at most this far apart are equal
    #[arg(long, value_name = "X", default_value_t = 0.0, value_parser = not_negative)]
    atol: f64,
    /// Add this fraction of the number in B to that tolerance
    #[arg(long, value_name = "X", default_value_t = 0.0, value_parser = not_negative)]
    rtol: f64,
}

fn not_negative(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| *value >= 0.0).ok_or("expected a number that is not negative")
}

/// Compares the elements of two arrays.
pub struct Comparison<'a> {
    pub tolerance: Tolerance,
    pub targets: [&'a Targets; 2],
}

impl Comparison<'_> {
    /// Calls `report` with the number and both values of each element that differs.
    pub fn blocks(
        &self,
        a: &DynArray,
        b: &DynArray,
        mut report: impl FnMut(u64, Value<'_>, Value<'_>) -> Result<()>,
    ) -> Result<()> {
        if are_identical(a, b) {
            return Ok(());
        }
        for (index, (a, b)) in (0..).zip(a.values().zip(b.values())) {
            if !self.is_same(&a, &b)? {
                report(index, a, b)?;
            }
        }
        Ok(())
    }

    fn is_same(&self, a: &Value<'_>, b: &Value<'_>) -> Result<bool> {
        Ok(match (a, b) {
            (Value::String(a), Value::String(b)) => a == b,
            (Value::Opaque(a), Value::Opaque(b)) => a == b,
            (Value::Enum(_, Some(a)), Value::Enum(_, Some(b))) => a == b,
            (Value::DateTime(a, a_unit), Value::DateTime(b, b_unit))
            | (Value::TimeDelta(a, a_unit), Value::TimeDelta(b, b_unit)) => (a, a_unit) == (b, b_unit),
            (Value::Reference(a), Value::Reference(b)) => self.targets[0].follow(a)? == self.targets[1].follow(b)?,
            (Value::List(a), Value::List(b)) => {
                // Items of no size are all alike, and there can be any number of them.
                let count = if a.dtype().size() == 0 && b.dtype().size() == 0 { 1 } else { a.len() };
                a.len() == b.len() && self.are_all_same(a.clone().zip(b.clone().map(Some)).take(count))?
            }
            (Value::Record(a), Value::Record(b)) => {
                let pairs = a.iter().map(|(field, value)| (value, b.get(field.name())));
                a.iter().len() == b.iter().len() && self.are_all_same(pairs)?
            }
            _ => Number::of(a).zip(Number::of(b)).is_some_and(|(a, b)| a.is_close_to(b, self.tolerance)),
        })
    }

    fn are_all_same<'v>(&self, pairs: impl Iterator<Item = (Value<'v>, Option<Value<'v>>)>) -> Result<bool> {
        for (a, b) in pairs {
            if !b.map_or(Ok(false), |b| self.is_same(&a, &b))? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// A quick test that suffices for equality: the same bytes, after any exact conversion of numbers.
fn are_identical(a: &DynArray, b: &DynArray) -> bool {
    if a.dtype() == b.dtype() {
        return a.as_bytes().is_some_and(|bytes| Some(bytes) == b.as_bytes());
    }
    let converted = || a.clone().astype_checked(b.dtype());
    a.dtype().is_plain_number()
        && b.dtype().is_plain_number()
        && converted().is_ok_and(|a| a.as_bytes() == b.as_bytes())
}

/// How far apart two numbers are.
pub fn distance(a: &Value<'_>, b: &Value<'_>) -> Option<f64> {
    Some(Number::of(a)?.distance(Number::of(b)?))
}

/// A number of any type, with the exact sign and magnitude of a whole one beside its rounded value.
#[derive(Clone, Copy)]
struct Number {
    real: f64,
    imaginary: f64,
    whole: Option<Whole>,
}

#[derive(Clone, Copy)]
struct Whole {
    is_negative: bool,
    magnitude: u128,
}

impl Number {
    fn of(value: &Value<'_>) -> Option<Self> {
        let whole = |is_negative, magnitude: u128| {
            let real = if is_negative { -(magnitude as f64) } else { magnitude as f64 };
            Self { real, imaginary: 0.0, whole: Some(Whole { is_negative, magnitude }) }
        };
        Some(match *value {
            Value::Bool(value) => whole(false, value.into()),
            Value::Int(value) | Value::Enum(value, _) => whole(value < 0, value.unsigned_abs()),
            Value::UInt(value) => whole(false, value),
            Value::Float(real) if real.fract() == 0.0 && real.abs() < u128::MAX as f64 => {
                whole(real < 0.0, real.abs() as u128)
            }
            Value::Float(real) => Self { real, imaginary: 0.0, whole: None },
            Value::Complex(real, imaginary) => Self { real, imaginary, whole: None },
            _ => return None,
        })
    }

    /// NaN is no distance from NaN, nor an infinity from itself.
    fn distance(self, other: Self) -> f64 {
        let apart = |a: f64, b: f64| if a == b || (a.is_nan() && b.is_nan()) { 0.0 } else { a - b };
        match (self.whole, other.whole) {
            (Some(a), Some(b)) if a.is_negative == b.is_negative => a.magnitude.abs_diff(b.magnitude) as f64,
            _ => apart(self.real, other.real).hypot(apart(self.imaginary, other.imaginary)),
        }
    }

    fn is_close_to(self, other: Self, Tolerance { atol, rtol }: Tolerance) -> bool {
        let distance = self.distance(other);
        distance == 0.0 || (distance.is_finite() && distance <= atol + rtol * other.real.hypot(other.imaginary))
    }
}
