//! Units such as `days since 2000-01-01`, which make points in time of numbers (CF Conventions, section 4.4).

use array_core::internal::error;
use array_core::{NOT_A_TIME, Result, TimeBase, TimeUnit};

use super::calendar::{Calendar, DAY, Date, Day, SECOND};
use super::numbers::Number;
use super::spelling::parse_date;

const MICROSECOND: i128 = 1000;

/// The unit, epoch and calendar of a time variable. It converts single numbers to dates and back.
///
/// The calendars are `standard` (or `gregorian`), `proleptic_gregorian`, `tai`, `julian`, `noleap` (or `365_day`),
/// `all_leap` (or `366_day`) and `360_day`. Months can be the unit only in `360_day`.
///
/// ```
/// # use h5_netcdf::TimeUnits;
/// let units = TimeUnits::new("days since 2000-01-01", "360_day")?;
/// assert_eq!(units.date_of(59.5)?, "2000-02-30T12:00:00");
/// assert_eq!(units.number_of("2001-01-01")?, 360.0);
/// # Ok::<(), h5_netcdf::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeUnits {
    pub(crate) calendar: Calendar,
    /// The nanoseconds that one count lasts.
    pub(crate) step: i128,
    /// The instant of the count 0.
    pub(crate) start: i128,
}

impl TimeUnits {
    /// From the attributes `units` and `calendar`.
    ///
    /// # Errors
    /// If the calendar is unknown or lacks the date, or the unit has no fixed length in it, as months mostly have not.
    pub fn new(units: &str, calendar: &str) -> Result<Self> {
        let calendar =
            Calendar::named(calendar).ok_or_else(|| error!(Corrupt, "calendar is {calendar:?}, which is unknown"))?;
        let fault = |lacking: &str| error!(Corrupt, "units is {units:?}, which has no {lacking}");
        let lower_case = units.to_lowercase();
        let (unit, start) = lower_case.split_once(" since ").ok_or_else(|| fault("\"since\""))?;
        let step = length_of(unit.trim(), calendar).ok_or_else(|| fault("unit of a fixed length"))?;
        let start = parse_date(start).ok_or_else(|| fault("date like 2000-01-31 12:00, in UTC or with an offset"))?;
        Ok(Self { calendar, step, start: calendar.instant_of(start).ok_or_else(|| fault("date of its calendar"))? })
    }

    /// The usual name of the calendar, such as `standard` or `noleap`.
    pub fn calendar(&self) -> &'static str {
        self.calendar.name()
    }

    /// The date that a number stands for, in ISO 8601 and UTC.
    ///
    /// # Errors
    /// If it is not finite, or billions of years away.
    pub fn date_of(&self, number: f64) -> Result<String> {
        let instant = self.instant_of(Number::Float(number)).ok_or_else(|| error!(OutOfBounds, "NaN is no date"))?;
        Ok(self.date_at(instant)?.to_string())
    }

    /// The number that stands for a date such as `2024-01-05` or `2024-01-05T12:00+01:00`.
    ///
    /// # Errors
    /// If it is no date, or the calendar lacks it.
    pub fn number_of(&self, date: &str) -> Result<f64> {
        Ok(self.count_at(self.parse_instant(date)?).to_f64())
    }

    /// `None` for NaN.
    pub(crate) fn instant_of(&self, count: Number) -> Option<i128> {
        let elapsed = match count {
            Number::Int(count) => count.saturating_mul(self.step),
            Number::Float(count) if count.is_nan() => return None,
            // The whole steps are multiplied apart, so that they stay exact.
            Number::Float(count) => (count as i128).saturating_mul(self.step).saturating_add(self.part_of_step(count)),
        };
        Some(self.start.saturating_add(elapsed))
    }

    /// The nanoseconds in the fraction of `count`. As in cftime, they are rounded to microseconds, and the float's own
    /// rounding does not move a whole second by one microsecond.
    fn part_of_step(&self, count: f64) -> i128 {
        let tick = self.tick();
        let ticks = count.fract() * (self.step / tick) as f64;
        let rounded = ticks.round_ties_even() as i128;
        tick * match rounded.rem_euclid(SECOND / tick) {
            1 if self.step >= SECOND => ticks.floor() as i128,
            999_999 if self.step >= SECOND => ticks.ceil() as i128,
            _ => rounded,
        }
    }

    /// The nanoseconds in the least difference that dates show.
    pub(crate) fn tick(&self) -> i128 {
        self.step.min(MICROSECOND)
    }

    /// It is an integer if the instant is a whole number of steps from the start.
    pub(crate) fn count_at(&self, instant: i128) -> Number {
        let elapsed = instant.saturating_sub(self.start);
        match elapsed % self.step {
            0 => Number::Int(elapsed / self.step),
            rest => Number::Float((elapsed / self.step) as f64 + rest as f64 / self.step as f64),
        }
    }

    pub(crate) fn date_at(&self, instant: i128) -> Result<Date> {
        self.calendar.date_of(instant).ok_or_else(too_far)
    }

    pub(crate) fn parse_instant(&self, text: &str) -> Result<i128> {
        self.instant_at(parse_date(text).ok_or_else(|| error!(InvalidInput, "{text:?} is no date"))?)
    }

    /// The instant that has the same date in this calendar as a `datetime64` has in NumPy's.
    pub(crate) fn instant_of_datetime(&self, ticks: i64, unit: TimeUnit) -> Result<i128> {
        let date = match Tick::of(unit)? {
            Tick::Months(months) => Date::of_month_since_1970(i128::from(ticks) * months),
            Tick::Nanoseconds(length) => {
                length.checked_mul(ticks.into()).and_then(|instant| Calendar::ProlepticGregorian.date_of(instant))
            }
        };
        self.instant_at(date.ok_or_else(too_far)?)
    }

    fn instant_at(&self, date: Date) -> Result<i128> {
        let Day { year, month, day } = date.day;
        let lacking = || error!(InvalidInput, "the calendar {} has no {year:04}-{month:02}-{day:02}", self.calendar());
        self.calendar.instant_of(date).ok_or_else(lacking)
    }
}

/// How long a tick of a `datetime64` lasts.
enum Tick {
    Months(i128),
    Nanoseconds(i128),
}

impl Tick {
    fn of(unit: TimeUnit) -> Result<Self> {
        let multiplier = i128::from(unit.multiplier());
        match (unit.base(), unit.base().attoseconds()) {
            (TimeBase::Years, _) => Ok(Self::Months(12 * multiplier)),
            (TimeBase::Months, _) => Ok(Self::Months(multiplier)),
            (base, Some(length)) if base <= TimeBase::Nanoseconds => {
                Ok(Self::Nanoseconds(length / 1_000_000_000 * multiplier))
            }
            _ => Err(error!(Unsupported, "dates need a unit, which is no finer than nanoseconds")),
        }
    }
}

/// The ticks of the `datetime64` that a date in ISO 8601 stands for, in UTC. `NaT` is "not a time".
///
/// ```
/// # use h5_netcdf::parse_datetime;
/// # use array_core::{TimeBase, TimeUnit};
/// assert_eq!(parse_datetime("1970-01-02T00:00+01:00", TimeUnit::new(1, TimeBase::Hours))?, 23);
/// # Ok::<(), h5_netcdf::Error>(())
/// ```
///
/// # Errors
/// If it is no date, lies between two ticks, or is too far from 1970 for the unit.
pub fn parse_datetime(text: &str, unit: TimeUnit) -> Result<i64> {
    if text == "NaT" {
        return Ok(NOT_A_TIME);
    }
    let numpy = TimeUnits { calendar: Calendar::ProlepticGregorian, step: 1, start: 0 };
    let instant = numpy.parse_instant(text)?;
    let ticks = match Tick::of(unit)? {
        Tick::Nanoseconds(length) => instant.checked_div(length),
        Tick::Months(length) => {
            let Day { year, month, .. } = numpy.date_at(instant)?.day;
            i128::from(12 * (year - 1970) + month - 1).checked_div(length)
        }
    };
    let ticks = ticks.and_then(|ticks| i64::try_from(ticks).ok());
    let is_exact =
        |&ticks: &i64| ticks != NOT_A_TIME && numpy.instant_of_datetime(ticks, unit).is_ok_and(|at| at == instant);
    ticks.filter(is_exact).ok_or_else(|| error!(InvalidInput, "the unit of the dates cannot hold {text}"))
}

pub fn too_far() -> array_core::Error {
    error!(TypeMismatch, "with its units, a time is too far from 1970 for a date")
}

/// The nanoseconds in a unit.
fn length_of(unit: &str, calendar: Calendar) -> Option<i128> {
    Some(match unit {
        "common_years" | "common_year" => 365 * DAY,
        "months" | "month" if calendar == Calendar::Days360 => 30 * DAY,
        "weeks" | "week" => 7 * DAY,
        "days" | "day" | "d" => DAY,
        "hours" | "hour" | "hrs" | "hr" | "h" => 3600 * SECOND,
        "minutes" | "minute" | "mins" | "min" => 60 * SECOND,
        "seconds" | "second" | "secs" | "sec" | "s" => SECOND,
        "milliseconds" | "millisecond" | "millisecs" | "millisec" | "msecs" | "msec" | "ms" => 1000 * MICROSECOND,
        "microseconds" | "microsecond" | "microsecs" | "microsec" | "us" => MICROSECOND,
        "nanoseconds" | "nanosecond" | "ns" => 1,
        _ => return None,
    })
}
