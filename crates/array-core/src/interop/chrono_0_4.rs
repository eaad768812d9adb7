//! chrono's dates and durations as elements.

use chrono::{DateTime, NaiveDate, NaiveDateTime, TimeDelta, Utc};

use crate::model::element::time::{Ticks, split_seconds, time_elements};
use crate::model::{IntType, Kind, TimeBase, TimeUnit};

time_elements!(DateTime<Utc>, NaiveDateTime, NaiveDate, TimeDelta);

impl Ticks for DateTime<Utc> {
    const KIND: fn(IntType, TimeUnit) -> Kind = Kind::DateTime;

    fn to_ticks(&self) -> Option<i128> {
        // NumPy has no leap seconds, so one would turn into the second after it.
        let is_leap_second = self.timestamp_subsec_nanos() >= 1_000_000_000;
        self.timestamp_nanos_opt().filter(|_| !is_leap_second).map(i128::from)
    }

    fn from_ticks(ticks: i128) -> Option<Self> {
        let (seconds, nanoseconds) = split_seconds(ticks);
        Self::from_timestamp(seconds.try_into().ok()?, nanoseconds)
    }
}

impl Ticks for NaiveDateTime {
    const KIND: fn(IntType, TimeUnit) -> Kind = Kind::DateTime;

    fn to_ticks(&self) -> Option<i128> {
        self.and_utc().to_ticks()
    }

    fn from_ticks(ticks: i128) -> Option<Self> {
        Some(DateTime::<Utc>::from_ticks(ticks)?.naive_utc())
    }
}

const EPOCH: NaiveDate = DateTime::UNIX_EPOCH.naive_utc().date();

impl Ticks for NaiveDate {
    const KIND: fn(IntType, TimeUnit) -> Kind = Kind::DateTime;
    const BASE: TimeBase = TimeBase::Days;

    fn to_ticks(&self) -> Option<i128> {
        Some(self.signed_duration_since(EPOCH).num_days().into())
    }

    fn from_ticks(ticks: i128) -> Option<Self> {
        EPOCH.checked_add_signed(TimeDelta::try_days(ticks.try_into().ok()?)?)
    }
}

impl Ticks for TimeDelta {
    const KIND: fn(IntType, TimeUnit) -> Kind = Kind::TimeDelta;

    fn to_ticks(&self) -> Option<i128> {
        self.num_nanoseconds().map(i128::from)
    }

    fn from_ticks(ticks: i128) -> Option<Self> {
        let (seconds, nanoseconds) = split_seconds(ticks);
        Self::new(seconds.try_into().ok()?, nanoseconds)
    }
}
