//! Floats with the fewest digits that identify them, alone or aligned as in NumPy's arrays.

use arrayio::{DType, FloatFormat, Kind};

/// NumPy's `precision`: the most digits after the point within an array.
const MOST_DECIMALS: usize = 8;
/// Anything smaller is printed with an exponent.
const SMALLEST_PLAIN: f64 = 1e-4;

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

    /// The double that prints as the shortest decimal which rounds to `value`.
    fn shortest(self, value: f64) -> f64 {
        let found = match self {
            Self::Half => (0..5)
                .filter_map(|decimals| format!("{value:.decimals$e}").parse().ok())
                .find(|&decimal| self.round(decimal) == value),
            Self::Single => format!("{:e}", value as f32).parse().ok(),
            Self::Double => None,
        };
        found.unwrap_or(value)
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
    lone(value, Precision::Double)
}

/// A float of type `dtype` on its own, as NumPy prints a scalar.
pub fn number_of(value: f64, dtype: &DType) -> String {
    lone(value, Precision::of(dtype))
}

fn lone(value: f64, precision: Precision) -> String {
    if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    let shortest = precision.shortest(value);
    if value == 0.0 || (SMALLEST_PLAIN..precision.largest_plain(1e16)).contains(&value.abs()) {
        return format!("{shortest}{}", if shortest.fract() == 0.0 { ".0" } else { "" });
    }
    let Digits { whole, decimals, exponent } = Digits::parse(&format!("{shortest:e}"));
    format!("{whole}{}{decimals}e{exponent:+03}", if decimals.is_empty() { "" } else { "." })
}

/// A decimal number in pieces. `whole` includes the sign.
struct Digits {
    whole: String,
    decimals: String,
    exponent: i32,
}

impl Digits {
    fn parse(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, ""));
        let (whole, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        Self { whole: whole.into(), decimals: decimals.into(), exponent: exponent.parse().unwrap_or(0) }
    }

    /// `shortest`, or `rounded` without its trailing zeros if that has too many decimals.
    fn capped(shortest: String, rounded: impl FnOnce() -> String) -> Self {
        let digits = Self::parse(&shortest);
        if digits.decimals.len() <= MOST_DECIMALS {
            return digits;
        }
        let digits = Self::parse(&rounded());
        Self { decimals: digits.decimals.trim_end_matches('0').into(), ..digits }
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
            self.word = self.word.max(self.signed(&number(value)).len());
            return;
        }
        if value != 0.0 {
            self.smallest = self.smallest.min(value.abs());
            self.largest = self.largest.max(value.abs());
        }
        self.scientific = self.widen(self.scientific, &self.scientific_digits(value));
        if !self.is_scientific() {
            self.plain = self.widen(self.plain, &self.plain_digits(value));
        }
    }

    pub fn render(&self, value: f64) -> String {
        let text = if !value.is_finite() {
            number(value)
        } else if self.is_scientific() {
            let Widths { decimals, exponent, .. } = self.scientific;
            let digits = Digits::parse(&format!("{value:.decimals$e}"));
            format!("{}.{}e{:+0width$}", digits.whole, digits.decimals, digits.exponent, width = exponent + 1)
        } else {
            let digits = self.plain_digits(value);
            format!("{}.{:<2$}", digits.whole, digits.decimals, self.plain.decimals)
        };
        format!("{:>1$}", self.signed(&text), self.width())
    }

    pub fn width(&self) -> usize {
        let Widths { whole, decimals, exponent } = if self.is_scientific() { self.scientific } else { self.plain };
        self.word.max(whole + ".".len() + decimals + if self.is_scientific() { "e+".len() + exponent } else { 0 })
    }

    fn is_scientific(&self) -> bool {
        self.largest >= self.precision.largest_plain(1e8)
            || self.smallest < self.precision.round(SMALLEST_PLAIN)
            || self.precision.round(self.largest / self.smallest) > 1e3
    }

    fn plain_digits(&self, value: f64) -> Digits {
        Digits::capped(self.precision.shortest(value).to_string(), || format!("{value:.MOST_DECIMALS$}"))
    }

    fn scientific_digits(&self, value: f64) -> Digits {
        Digits::capped(format!("{:e}", self.precision.shortest(value)), || format!("{value:.MOST_DECIMALS$e}"))
    }

    fn widen(&self, widths: Widths, digits: &Digits) -> Widths {
        Widths {
            whole: widths.whole.max(self.signed(&digits.whole).len()),
            decimals: widths.decimals.max(digits.decimals.len()),
            exponent: widths.exponent.max(if digits.exponent.abs() < 100 { 2 } else { 3 }),
        }
    }

    fn signed(&self, text: &str) -> String {
        format!("{}{text}", if text.starts_with('-') { "" } else { self.plus })
    }
}
