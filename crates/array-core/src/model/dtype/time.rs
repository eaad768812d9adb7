//! The units of NumPy's `datetime64` and `timedelta64`.

use std::fmt;
use std::str::FromStr;

use crate::model::{Error, Result, error};

/// A unit of time without a multiplier.
///
/// ```
/// use array_core::{TimeBase, TimeUnit};
///
/// assert_eq!("25ms".parse::<TimeUnit>()?.base(), TimeBase::Milliseconds);
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub enum TimeBase {
    /// No unit was chosen.
    Generic,
    Years,
    Months,
    Weeks,
    Days,
    Hours,
    Minutes,
    Seconds,
    Milliseconds,
    Microseconds,
    Nanoseconds,
    Picoseconds,
    Femtoseconds,
    Attoseconds,
}

impl TimeBase {
    /// Its length, unless that varies, as for months and years, or is not chosen.
    pub fn attoseconds(self) -> Option<i128> {
        const SECOND: i128 = 10i128.pow(18);
        Some(match self {
            Self::Generic | Self::Years | Self::Months => return None,
            Self::Weeks => 7 * 86_400 * SECOND,
            Self::Days => 86_400 * SECOND,
            Self::Hours => 3_600 * SECOND,
            Self::Minutes => 60 * SECOND,
            // Each of the others is a thousandth of the one before.
            other => SECOND / 1000i128.pow(other as u32 - Self::Seconds as u32),
        })
    }
}

/// The first symbol of each base is the one that NumPy writes.
const SYMBOLS: [(TimeBase, &str); 15] = [
    (TimeBase::Generic, "generic"),
    (TimeBase::Years, "Y"),
    (TimeBase::Months, "M"),
    (TimeBase::Weeks, "W"),
    (TimeBase::Days, "D"),
    (TimeBase::Hours, "h"),
    (TimeBase::Minutes, "m"),
    (TimeBase::Seconds, "s"),
    (TimeBase::Milliseconds, "ms"),
    (TimeBase::Microseconds, "us"),
    (TimeBase::Microseconds, "\u{3bc}s"),
    (TimeBase::Nanoseconds, "ns"),
    (TimeBase::Picoseconds, "ps"),
    (TimeBase::Femtoseconds, "fs"),
    (TimeBase::Attoseconds, "as"),
];

/// The length of one tick. It prints and parses as NumPy spells it between brackets: `ns`, `25ms`.
///
/// ```
/// use array_core::{ByteOrder, DType, DynArray, IntType, Kind, TimeBase, TimeUnit};
///
/// let ticks = IntType::new(true, 64, ByteOrder::NATIVE);
/// let minutes = DType::new(8, Kind::TimeDelta(ticks, TimeUnit::new(1, TimeBase::Minutes)))?;
/// let hour = DynArray::new(std::time::Duration::from_secs(3600))?;
/// assert_eq!(hour.astype_checked(&minutes)?.to_string(), "60 [m]");
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TimeUnit {
    base: TimeBase,
    multiplier: u32,
}

impl TimeUnit {
    /// A tick of `multiplier` times `base`.
    pub const fn new(multiplier: u32, base: TimeBase) -> Self {
        Self { base, multiplier }
    }

    /// The unit without its multiplier.
    pub const fn base(self) -> TimeBase {
        self.base
    }

    /// How many of the base make one tick.
    pub const fn multiplier(self) -> u32 {
        self.multiplier
    }
}

impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.multiplier != 1 {
            write!(f, "{}", self.multiplier)?;
        }
        f.write_str(SYMBOLS.iter().find(|(base, _)| *base == self.base).map_or("", |(_, symbol)| symbol))
    }
}

impl FromStr for TimeUnit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let symbol = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &text[..text.len() - symbol.len()];
        let multiplier = if digits.is_empty() { Some(1) } else { digits.parse().ok() };
        let base = SYMBOLS.iter().find(|(_, known)| *known == symbol).map(|(base, _)| *base);
        let unit = multiplier.zip(base).map(|(multiplier, base)| Self::new(multiplier, base));
        unit.ok_or_else(|| error!(InvalidInput, "{text:?} is no unit of time"))
    }
}
