//! Floats with the fewest digits that identify them, alone or aligned as in NumPy's arrays.

use std::iter::repeat_n;

use arrayio::{DType, FloatFormat, Kind};

use super::decimal::Decimal;

/// NumPy's `precision`: the most digits after the point within an array.
const MOST_DECIMALS: usize = 8;
/// Anything smaller is printed with an exponent.
const SMALLEST_PLAIN: f64 = 1e-4;
/// An exponent has at least so many digits.
const EXPONENT_DIGITS: usize = 2;

/// The precision at which a value has to be told from its neighbours.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Half,
    Single,
    Double,
}

impl Precision {
    pub fn of(dtype: &DType) -> Self {
        match dtype.kind() {
            Kind::Float(float) | Kind::Complex(float) => match float.format() {
                FloatFormat::F16 => Self::Half,
                FloatFormat::F32 | FloatFormat::BF16 => Self::Single,
                _ => Self::Double,
            },
            _ => Self::Double,
        }
    }

    fn round(self, value: f64) -> f64 {
        match self {
            Self::Half => {
                const LEAST_EXPONENT: f64 = -14.0;
                const MANTISSA_BITS: f64 = 10.0;
                let spacing = 2f64.powf(value.abs().log2().floor().max(LEAST_EXPONENT) - MANTISSA_BITS);
                (value / spacing).round_ties_even() * spacing
            }
            Self::Single => f64::from(value as f32),
            Self::Double => value,
        }
    }

    /// The shortest decimal that rounds to `value`, which is finite.
    fn shortest(self, value: f64) -> Decimal {
        match self {
            Self::Half => {
                let mut candidates = (0..5).filter_map(|decimals| format!("{value:.decimals$e}").parse().ok());
                Decimal::shortest(candidates.find(|&decimal| self.round(decimal) == value).unwrap_or(value))
            }
            Self::Single if (value as f32).is_finite() => Decimal::shortest(value as f32),
            Self::Single | Self::Double => Decimal::shortest(value),
        }
    }

    /// From here on, numbers get an exponent. `double` is the bound for the widest precision.
    fn largest_plain(self, double: f64) -> f64 {
        match self {
            Self::Half => 1e3,
            Self::Single => 1e6,
            Self::Double => double,
        }
    }
}

/// A double on its own, as Python prints it.
pub fn number(value: f64) -> String {
    number_of(value, &DType::of::<f64>())
}

/// A float of type `dtype` on its own, as NumPy prints a scalar.
pub fn number_of(value: f64, dtype: &DType) -> String {
    let mut text = String::new();
    write_number(&mut text, value, Precision::of(dtype));
    text
}

/// Appends what [`number_of`] gives.
pub fn write_number(out: &mut String, value: f64, precision: Precision) {
    if !value.is_finite() {
        return out.push_str(word_for(value));
    }
    let shortest = precision.shortest(value);
    if value == 0.0 || (SMALLEST_PLAIN..precision.largest_plain(1e16)).contains(&value.abs()) {
        shortest.write(out);
        if shortest.decimals() == 0 {
            out.push_str(".0");
        }
    } else {
        shortest.mantissa().write(out);
        shortest.write_exponent(out, EXPONENT_DIGITS);
    }
}

/// For a value that is not finite.
fn word_for(value: f64) -> &'static str {
    match value {
        f64::INFINITY => "inf",
        f64::NEG_INFINITY => "-inf",
        _ => "nan",
    }
}

/// The characters that the longest pieces take.
#[derive(Clone, Copy, Default)]
struct Widths {
    whole: usize,
    decimals: usize,
    exponent: usize,
}

/// One notation and width for all the floats of an array, found by observing each of them.
pub struct FloatFormatter {
    precision: Precision,
    /// What goes before a value that is not negative.
    plus: &'static str,
    smallest: f64,
    largest: f64,
    plain: Widths,
    scientific: Widths,
    /// The width of `nan` and `inf`, if there are any.
    word: usize,
}

impl FloatFormatter {
    pub fn new(precision: Precision, plus: &'static str) -> Self {
        let none = Widths::default();
        Self { precision, plus, smallest: f64::INFINITY, largest: 0.0, plain: none, scientific: none, word: 0 }
    }

    pub fn observe(&mut self, value: f64) {
        if !value.is_finite() {
            self.word = self.word.max(self.plus_before(value == f64::NEG_INFINITY).len() + word_for(value).len());
            return;
        }
        if value != 0.0 {
            self.smallest = self.smallest.min(value.abs());
            self.largest = self.largest.max(value.abs());
        }
        let shortest = self.precision.shortest(value);
        let digits = scientific_digits(value, shortest);
        self.scientific = self.widen(self.scientific, digits.mantissa(), digits.exponent());
        if !self.is_scientific() {
            self.plain = self.widen(self.plain, plain_digits(value, shortest), 0);
        }
    }

    /// Appends [`width`](Self::width) characters.
    pub fn render(&self, out: &mut String, value: f64) {
        if !value.is_finite() {
            let word = [self.plus_before(value == f64::NEG_INFINITY), word_for(value)].concat();
            out.extend(repeat_n(' ', self.width().saturating_sub(word.len())));
            out.push_str(&word);
        } else if self.is_scientific() {
            let digits = Decimal::rounded(value, self.scientific.decimals);
            self.write_padded(out, digits.mantissa(), self.scientific, '0');
            digits.write_exponent(out, self.scientific.exponent);
        } else {
            self.write_padded(out, plain_digits(value, self.precision.shortest(value)), self.plain, ' ');
        }
    }

    /// Puts the point in the same column for all values, and `filler` after the last digit.
    fn write_padded(&self, out: &mut String, digits: Decimal, widths: Widths, filler: char) {
        let whole = widths.whole + self.word.saturating_sub(self.width_of_numbers());
        out.extend(repeat_n(' ', whole.saturating_sub(self.whole_width(digits))));
        out.push_str(self.plus_before(digits.is_negative()));
        digits.write(out);
        if digits.decimals() == 0 {
            out.push('.');
        }
        out.extend(repeat_n(filler, widths.decimals.saturating_sub(digits.decimals())));
    }

    pub fn width(&self) -> usize {
        self.word.max(self.width_of_numbers())
    }

    fn width_of_numbers(&self) -> usize {
        let Widths { whole, decimals, exponent } = if self.is_scientific() { self.scientific } else { self.plain };
        whole + ".".len() + decimals + if self.is_scientific() { "e+".len() + exponent } else { 0 }
    }

    fn is_scientific(&self) -> bool {
        self.largest >= self.precision.largest_plain(1e8)
            || self.smallest < self.precision.round(SMALLEST_PLAIN)
            || self.precision.round(self.largest / self.smallest) > 1e3
    }

    fn widen(&self, widths: Widths, digits: Decimal, exponent: i32) -> Widths {
        Widths {
            whole: widths.whole.max(self.whole_width(digits)),
            decimals: widths.decimals.max(digits.decimals()),
            exponent: widths.exponent.max(EXPONENT_DIGITS + usize::from(exponent.abs() >= 100)),
        }
    }

    /// The characters before the point, with the sign.
    fn whole_width(&self, digits: Decimal) -> usize {
        digits.whole_digits() + if digits.is_negative() { "-".len() } else { self.plus.len() }
    }

    fn plus_before(&self, is_negative: bool) -> &'static str {
        if is_negative { "" } else { self.plus }
    }
}

/// The `shortest` digits of `value`, or fewer if too many would follow the point.
fn plain_digits(value: f64, shortest: Decimal) -> Decimal {
    if shortest.decimals() <= MOST_DECIMALS {
        return shortest;
    }
    Decimal::rounded(value, MOST_DECIMALS.saturating_add_signed(shortest.exponent() as isize))
}

/// As [`plain_digits`], with the point after the first digit.
fn scientific_digits(value: f64, shortest: Decimal) -> Decimal {
    if shortest.mantissa().decimals() <= MOST_DECIMALS { shortest } else { Decimal::rounded(value, MOST_DECIMALS) }
}
