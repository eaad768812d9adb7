//! Turns numbers with units such as `days since 2000-01-01` into dates.

use array_core::internal::{Backend, Context, ensure, error};
use array_core::{ByteOrder, DType, Decoded, DynArray, IntType, Kind, Result, TimeBase, TimeUnit};
use h5_conventions::cf::CALENDAR;

use super::numbers::{Number, Numbers};
use super::{calendar, text_of};
use crate::Variable;

/// NumPy's "not a time".
const NAT: i64 = i64::MIN;

/// What [`Variable::times`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Times {
    /// As NumPy's `datetime64`, in UTC: microseconds, or nanoseconds if the units are those. Masked values are NaT.
    Dates(Decoded),
    /// A calendar such as `360_day` has days that no date stands for.
    Numbers {
        /// Its name.
        calendar: String,
        /// As [`Variable::decoded`] gives them.
        values: Decoded,
    },
}

impl Variable {
    /// The values as points in time. `None` unless they are numbers with `units` of the form `UNIT since DATE`.
    ///
    /// # Errors
    /// If `units` or another attribute is malformed. Reading fails for a day before 1582-10-15 in the calendar
    /// `standard`, which is then Julian, so that `datetime64` would show another date.
    pub fn times(&self) -> Result<Option<Times>> {
        self.decode_times().context(|| self.error_place())
    }

    fn decode_times(&self) -> Result<Option<Times>> {
        let units = self.units()?.unwrap_or_default();
        let lower_case = units.to_lowercase();
        let (Some((unit, start)), Some(numbers)) = (lower_case.split_once(" since "), Numbers::of(self)?) else {
            return Ok(None);
        };
        let calendar = text_of(self.dataset(), CALENDAR)?.unwrap_or_else(|| "standard".into());
        let is_mixed = match &*calendar.to_lowercase() {
            "standard" | "gregorian" => true,
            "proleptic_gregorian" => false,
            _ => return Ok(Some(Times::Numbers { calendar, values: self.decoded()? })),
        };
        let fault = |lacking: &str| error!(Corrupt, "units is {units:?}, which has no {lacking}");
        let step = calendar::length_of(unit.trim()).ok_or_else(|| fault("unit of a fixed length"))?;
        let start = calendar::parse_instant(start.trim(), is_mixed).ok_or_else(|| fault("date of its calendar"))?;
        let (base, tick) = if step == 1 { (TimeBase::Nanoseconds, 1) } else { (TimeBase::Microseconds, 1000) };
        let dtype = DType::new(8, Kind::DateTime(IntType::new(true, 64, ByteOrder::NATIVE), TimeUnit::new(1, base)))?;
        let to_ticks = move |number: Option<Number>| {
            let elapsed = match number {
                Some(Number::Int(count)) => count.saturating_mul(step),
                // Apart, the whole steps stay exact.
                Some(Number::Float(count)) if !count.is_nan() => {
                    (count as i128).saturating_mul(step).saturating_add((count.fract() * step as f64).round() as i128)
                }
                _ => return Ok(NAT),
            };
            let instant = start.saturating_add(elapsed);
            ensure!(
                !is_mixed || instant >= calendar::reform(),
                Unsupported,
                "a time lies in the Julian part of its calendar"
            );
            let ticks =
                i64::try_from(instant.saturating_add(tick / 2).div_euclid(tick)).ok().filter(|&ticks| ticks != NAT);
            ticks.ok_or_else(|| error!(OutOfBounds, "a time is too far from 1970 for a date"))
        };
        let ticks =
            self.padded()?.map(DType::of::<i64>(), move |values| DynArray::new(numbers.decode_with(values, to_ticks)?));
        Ok(Some(Times::Dates(ticks.relabelled(dtype))))
    }
}
