//! Times in the terms of serde, where each crate has its own form for them.

use crate::engine::{Mode, Rescaling, Value};
pub use crate::model::element::time::split_seconds;
use crate::model::{ByteOrder, DType, IntType, Kind, TimeBase, TimeUnit};

/// How a type of chrono or jiff spells a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateText {
    /// `2024-02-29`.
    Day,
    /// `2024-02-29T12:30:00`.
    Civil,
    /// `2024-02-29T12:30:00Z`.
    Utc,
}

impl DateText {
    /// The spelling of `T`, or of the `Option` or array that holds it.
    ///
    /// It goes by the type's name, so that it needs no feature for either crate. Their parsers refuse the other spellings.
    pub fn of<T>() -> Option<Self> {
        let path = std::any::type_name::<T>().trim_start_matches('[').trim_start_matches("core::option::Option<");
        let path = path.split(['<', '>', ';']).next()?;
        match (path.split("::").next()?, path.rsplit("::").next()?) {
            ("chrono", "NaiveDate") | ("jiff", "Date") => Some(Self::Day),
            ("chrono", "NaiveDateTime") | ("jiff", "DateTime") => Some(Self::Civil),
            ("chrono", "DateTime") | ("jiff", "Timestamp") => Some(Self::Utc),
            _ => None,
        }
    }

    /// The date that lies `nanoseconds` after 1970. `None` if this spelling would change it.
    pub fn spell(self, nanoseconds: i128) -> Option<String> {
        const SECONDS_IN_DAY: i64 = 86_400;
        let (seconds, fraction) = split_seconds(nanoseconds);
        let seconds = i64::try_from(seconds).ok()?;
        let date = |ticks, base| with_iso_year(&Value::DateTime(ticks, TimeUnit::new(1, base)).to_string());
        let zone = match self {
            Self::Day if fraction != 0 || seconds % SECONDS_IN_DAY != 0 => return None,
            Self::Day => return Some(date(seconds / SECONDS_IN_DAY, TimeBase::Days)),
            Self::Civil => "",
            Self::Utc => "Z",
        };
        Some(format!("{}.{fraction:09}{zone}", date(seconds, TimeBase::Seconds)))
    }
}

/// Gives a year outside 0 to 9999 a sign and six digits, which both crates parse.
fn with_iso_year(date: &str) -> String {
    let (year, rest) = date.split_at(date[1..].find('-').map_or(date.len(), |dash| dash + 1));
    match year.parse::<i128>() {
        Ok(year) if !(0..=9999).contains(&year) => format!("{year:+07}{rest}"),
        _ => date.into(),
    }
}

/// A date or a duration as a count of nanoseconds. `None` for NaT, any other value, and one that is no whole count.
pub fn nanoseconds(time: &Value<'_>) -> Option<i128> {
    let (kind, ticks, unit): (fn(IntType, TimeUnit) -> Kind, _, _) = match *time {
        Value::DateTime(ticks, unit) => (Kind::DateTime, ticks, unit),
        Value::TimeDelta(ticks, unit) => (Kind::TimeDelta, ticks, unit),
        _ => return None,
    };
    let dtype = |unit| DType::unchecked(8, kind(IntType::new(true, 64, ByteOrder::NATIVE), unit));
    let wanted = dtype(TimeUnit::new(1, TimeBase::Nanoseconds));
    match Rescaling::between(&dtype(unit), &wanted, Mode::CheckedRead).ok()? {
        Some(rescaling) => rescaling.count(&ticks.to_ne_bytes(), Some).ok()?,
        None => crate::model::element::time::widened(ticks),
    }
}
