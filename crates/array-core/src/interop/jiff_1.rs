//! jiff's dates and durations as elements.

use jiff::civil::{Date, DateTime};
use jiff::{SignedDuration, Timestamp};

use crate::model::element::time::{Ticks, split_seconds, time_elements};
use crate::model::{IntType, Kind, TimeBase, TimeUnit};

time_elements!(Timestamp, DateTime, Date, SignedDuration);

const EPOCH: DateTime = jiff::civil::datetime(1970, 1, 1, 0, 0, 0, 0);
const SECONDS_IN_DAY: i64 = 86_400;

impl Ticks for Timestamp {
    const KIND: fn(IntType, TimeUnit) -> Kind = Kind::DateTime;

    fn to_ticks(&self) -> Option<i128> {
        Some(self.as_nanosecond())
    }

    fn from_ticks(ticks: i128) -> Option<Self> {
        Self::from_duration(SignedDuration::from_ticks(ticks)?).ok()
    }
}

impl Ticks for DateTime {
    const KIND: fn(IntType, TimeUnit) -> Kind = Kind::DateTime;

    fn to_ticks(&self) -> Option<i128> {
        self.duration_since(EPOCH).to_ticks()
    }

    fn from_ticks(ticks: i128) -> Option<Self> {
        EPOCH.checked_add(SignedDuration::from_ticks(ticks)?).ok()
    }
}

impl Ticks for Date {
    const KIND: fn(IntType, TimeUnit) -> Kind = Kind::DateTime;
    const BASE: TimeBase = TimeBase::Days;

    fn to_ticks(&self) -> Option<i128> {
        Some((self.duration_since(EPOCH.date()).as_secs() / SECONDS_IN_DAY).into())
    }

    fn from_ticks(ticks: i128) -> Option<Self> {
        EPOCH
            .date()
            .checked_add(SignedDuration::from_secs(i64::try_from(ticks).ok()?.checked_mul(SECONDS_IN_DAY)?))
            .ok()
    }
}

impl Ticks for SignedDuration {
    const KIND: fn(IntType, TimeUnit) -> Kind = Kind::TimeDelta;

    fn to_ticks(&self) -> Option<i128> {
        Some(self.as_nanos())
    }

    fn from_ticks(ticks: i128) -> Option<Self> {
        let (seconds, nanoseconds) = split_seconds(ticks);
        Some(Self::new(seconds.try_into().ok()?, nanoseconds as i32))
    }
}
