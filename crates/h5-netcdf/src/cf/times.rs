//! Gives the numbers of a variable of times as dates.

use array_core::internal::{Backend, Context};
use array_core::{ByteOrder, DType, Decoded, IntType, Kind, NOT_A_TIME, ReadArray, Result, TimeBase, TimeUnit, sel};
use h5_conventions::cf::{CALENDAR, UNITS};

use super::calendar::Calendar;
use super::numbers::{Number, Numbers, check_scan};
use super::text_of;
use super::time_units::{TimeUnits, too_far};
use crate::Variable;

/// What [`Variable::times`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Times {
    /// As NumPy's `datetime64`, in UTC: microseconds, or nanoseconds if the units are those. Masked values are NaT.
    Dates(Decoded),
    /// `datetime64` lacks the dates of a calendar such as `360_day`. [`Variable::dates_as_text`] has them.
    Numbers {
        /// Its name.
        calendar: String,
        /// As [`Variable::decoded`] gives them.
        values: Decoded,
    },
}

/// The attributes that make times of a variable's numbers.
struct Stated {
    units: String,
    calendar: String,
}

impl Variable {
    /// The values as points in time. `None` unless they are numbers with `units` of the form `UNIT since DATE`. Bounds
    /// have the units and the calendar of their coordinate.
    ///
    /// Only Gregorian dates become `datetime64`; times in other calendars stay numbers. The calendar `standard` is
    /// Julian before 1582-10-15, so a variable with an earlier time stays numbers too, and so do its bounds. This call
    /// reads them to find out.
    ///
    /// # Errors
    /// If `units` or another attribute is malformed.
    pub fn times(&self) -> Result<Option<Times>> {
        let decode = || {
            let Some(stated) = self.stated_time()? else { return Ok(None) };
            match self.time_units_of(&stated)? {
                Some(units) if self.is_gregorian(&units)? => self.datetimes(units).map(Times::Dates).map(Some),
                _ => Ok(Some(Times::Numbers { calendar: stated.calendar, values: self.decoded()? })),
            }
        };
        decode().context(|| self.error_place())
    }

    /// The unit, epoch and calendar of the values, or `None` if they are not times. It is also `None` for the calendars
    /// `none` and `utc`, and for one that the file defines itself.
    ///
    /// # Errors
    /// If `units` or `calendar` is malformed.
    pub fn time_units(&self) -> Result<Option<TimeUnits>> {
        let find = || self.stated_time()?.map_or(Ok(None), |stated| self.time_units_of(&stated));
        find().context(|| self.error_place())
    }

    /// The values as dates in ISO 8601, such as `2000-02-30T12:00:00`, in any calendar. Masked ones are `NaT`. `None` if
    /// there are no [`time_units`](Self::time_units).
    ///
    /// # Errors
    /// If an attribute is malformed.
    pub fn dates_as_text(&self) -> Result<Option<Decoded>> {
        let Some(units) = self.time_units()? else { return Ok(None) };
        let to_text = move |count: Option<Number>| match count.and_then(|count| units.instant_of(count)) {
            Some(instant) => Ok(units.date_at(instant)?.to_string()),
            None => Ok(String::from("NaT")),
        };
        Numbers::of(self)?.map(|numbers| Ok(numbers.mapped(self.padded()?, to_text))).transpose()
    }

    fn stated_time(&self) -> Result<Option<Stated>> {
        if !Numbers::can_be_in(self.dtype())? {
            return Ok(None);
        }
        let coordinate = self.bounded_coordinate();
        let stated = |name| match (text_of(self.dataset(), name), &coordinate) {
            (Ok(None), Some(coordinate)) => text_of(coordinate.dataset(), name),
            (own, _) => own,
        };
        // Units that are no text say nothing of times.
        let Ok(Some(units)) = stated(UNITS) else { return Ok(None) };
        if !units.to_lowercase().contains(" since ") {
            return Ok(None);
        }
        Ok(Some(Stated { units, calendar: stated(CALENDAR)?.unwrap_or_else(|| "standard".into()) }))
    }

    fn time_units_of(&self, stated: &Stated) -> Result<Option<TimeUnits>> {
        let has_own_months = self.bounded_coordinate().as_ref().unwrap_or(self).dataset().has_attr("month_lengths")?;
        if has_own_months || ["none", "utc"].contains(&&*stated.calendar.to_lowercase()) {
            return Ok(None);
        }
        TimeUnits::new(&stated.units, &stated.calendar).map(Some)
    }

    /// Whether `datetime64` has the dates of the whole coordinate and of its bounds.
    fn is_gregorian(&self, units: &TimeUnits) -> Result<bool> {
        if units.calendar != Calendar::Standard {
            return Ok(units.calendar == Calendar::ProlepticGregorian);
        }
        let coordinate = self.bounded_coordinate().unwrap_or_else(|| self.clone());
        for variable in coordinate.bounds().iter().chain([&coordinate]) {
            if let (Some(units), Some(numbers)) = (variable.time_units()?, Numbers::of(variable)?) {
                let is_julian = |count: Option<Number>| {
                    let instant = count.and_then(|count| units.instant_of(count));
                    instant.is_some_and(|instant| !units.calendar.is_gregorian_at(instant))
                };
                check_scan(variable)?;
                if numbers.any(&variable.padded()?, &sel![], is_julian)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn datetimes(&self, units: TimeUnits) -> Result<Decoded> {
        let tick = units.tick();
        let base = if tick == 1 { TimeBase::Nanoseconds } else { TimeBase::Microseconds };
        let dtype = DType::new(8, Kind::DateTime(IntType::new(true, 64, ByteOrder::NATIVE), TimeUnit::new(1, base)))?;
        let to_ticks = move |count: Option<Number>| {
            let Some(instant) = count.and_then(|count| units.instant_of(count)) else { return Ok(NOT_A_TIME) };
            let ticks = i64::try_from(instant.saturating_add(tick / 2).div_euclid(tick));
            ticks.ok().filter(|&ticks| ticks != NOT_A_TIME).ok_or_else(too_far)
        };
        Ok(Numbers::of(self)?.unwrap_or_default().mapped(self.padded()?, to_ticks).relabelled(dtype))
    }
}
