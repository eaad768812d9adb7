//! The decimal digits of a finite float, which can be laid out with or without an exponent.

use std::cmp::Ordering;
use std::iter::repeat_n;

/// `digits` times ten to the `power`, where `digits` does not end in a zero.
#[derive(Clone, Copy)]
pub struct Decimal {
    is_negative: bool,
    digits: u64,
    power: i32,
}

impl Decimal {
    /// The fewest digits that tell `value` from the other floats of its type.
    pub fn shortest(value: impl zmij::Float) -> Self {
        Self::parse(zmij::Buffer::new().format_finite(value))
    }

    /// `value` rounded to its first digit and `decimals` more, which are at most 15.
    pub fn rounded(value: f64, decimals: usize) -> Self {
        let exactly = || Self::parse(&format!("{value:.decimals$e}"));
        if value.is_subnormal() {
            return exactly();
        }
        // Rounding the shortest digits is much faster, and gives the same unless they lie just halfway.
        let shortest = Self::shortest(value);
        let power = shortest.exponent() - decimals as i32;
        let Ok(dropped @ 1..) = u32::try_from(power - shortest.power) else { return shortest };
        let unit = 10u64.pow(dropped);
        match (shortest.digits % unit * 2).cmp(&unit) {
            Ordering::Less => Self::new(shortest.is_negative, shortest.digits / unit, power),
            Ordering::Equal => exactly(),
            Ordering::Greater => Self::new(shortest.is_negative, shortest.digits / unit + 1, power),
        }
    }

    fn new(is_negative: bool, mut digits: u64, mut power: i32) -> Self {
        while digits != 0 && digits.is_multiple_of(10) {
            digits /= 10;
            power += 1;
        }
        Self { is_negative, digits, power: if digits == 0 { 0 } else { power } }
    }

    /// `text` is a float of at most 19 digits, as Rust prints it.
    fn parse(text: &str) -> Self {
        let mut digits = 0;
        let mut end = text.len();
        let mut point = None;
        for (at, byte) in text.bytes().enumerate() {
            match byte {
                b'0'..=b'9' => digits = digits * 10 + u64::from(byte - b'0'),
                b'.' => point = Some(at),
                b'e' => {
                    end = at;
                    break;
                }
                _ => {}
            }
        }
        let exponent = text.get(end + 1..).and_then(|exponent| exponent.parse().ok()).unwrap_or(0);
        let decimals = point.map_or(0, |point| end - point - 1);
        Self::new(text.starts_with('-'), digits, exponent - decimals as i32)
    }

    pub fn is_negative(self) -> bool {
        self.is_negative
    }

    /// The power of ten of the first digit.
    pub fn exponent(self) -> i32 {
        self.power + self.digits.checked_ilog10().unwrap_or(0) as i32
    }

    /// The same digits, with the point after the first.
    pub fn mantissa(self) -> Self {
        Self { power: self.power - self.exponent(), ..self }
    }

    /// How many digits stand before the point.
    pub fn whole_digits(self) -> usize {
        self.exponent().max(0) as usize + 1
    }

    /// How many digits stand after the point.
    pub fn decimals(self) -> usize {
        self.power.min(0).unsigned_abs() as usize
    }

    /// Writes the number without an exponent. A whole one gets no point.
    pub fn write(self, out: &mut String) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.digits);
        let (whole, decimals) = digits.split_at(digits.len().saturating_sub(self.decimals()));
        if self.is_negative {
            out.push('-');
        }
        out.push_str(whole);
        out.extend(repeat_n('0', self.whole_digits() - whole.len()));
        if !decimals.is_empty() {
            out.push('.');
            out.extend(repeat_n('0', self.decimals() - decimals.len()));
            out.push_str(decimals);
        }
    }

    /// Writes what follows the mantissa, such as `e+05`, with at least `width` digits.
    pub fn write_exponent(self, out: &mut String, width: usize) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.exponent().unsigned_abs());
        out.push_str(if self.exponent() < 0 { "e-" } else { "e+" });
        out.extend(repeat_n('0', width.saturating_sub(digits.len())));
        out.push_str(digits);
    }
}

#[cfg(test)]
mod tests {
    use super::Decimal;

    #[test]
    fn rounding_gives_the_digits_of_the_standard_library() {
        let spread = (0..20_000u64).map(|n| f64::from_bits(n.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        let halfway = (0..2000).flat_map(|n| [f64::from(n) / 1000.0 + 0.0005, f64::from(n) / 64.0]);
        for value in spread.chain(halfway).chain([5e-324, -0.0, 9.999_999_999, f64::MAX]).filter(|v| v.is_finite()) {
            for decimals in [0, 2, 3, 8] {
                let rounded = Decimal::rounded(value, decimals);
                let mut text = String::new();
                rounded.mantissa().write(&mut text);
                let expected = format!("{value:.decimals$e}");
                let (mantissa, exponent) = expected.split_once('e').unwrap();
                assert_eq!(text, mantissa.parse::<f64>().unwrap().to_string(), "{value:e}");
                assert_eq!(rounded.exponent().to_string(), exponent, "{value:e}");
            }
        }
    }
}
