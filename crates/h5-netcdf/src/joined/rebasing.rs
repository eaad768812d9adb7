//! Units of time in which the times of several files can all be counted without rounding.

use array_core::internal::{Context, ensure};
use array_core::{DynArray, Result};

use super::coding::Coding;
use crate::cf::TimeUnits;
use crate::cf::calendar::{Calendar, SECOND};
use crate::cf::numbers::Number;

const FINER_UNITS: [&str; 7] = ["days", "hours", "minutes", "seconds", "milliseconds", "microseconds", "nanoseconds"];

/// Floats hold multiples of this part of a unit exactly.
const BINARY_FRACTIONS: i128 = 1 << 10;

/// Takes one file's times to the common units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rebasing {
    factor: i128,
    shift: i128,
}

impl Rebasing {
    pub const NONE: Self = Self { factor: 1, shift: 0 };

    /// `None` unless the unit of `from` and the time between the two starts are whole numbers in `to`.
    fn between(from: &TimeUnits, to: &TimeUnits) -> Option<Self> {
        let whole = |nanoseconds: i128| (nanoseconds % to.step == 0).then(|| nanoseconds / to.step);
        Some(Self { factor: whole(from.step)?, shift: whole(from.start - to.start)? })
    }

    pub fn apply(self, number: Number) -> Number {
        match number {
            _ if self == Self::NONE => number,
            Number::Int(count) => Number::Int(count.saturating_mul(self.factor).saturating_add(self.shift)),
            Number::Float(count) => Number::Float(count * self.factor as f64 + self.shift as f64),
        }
    }
}

pub struct CommonUnits {
    /// The attribute `units`, unless it is the first file's.
    pub text: Option<String>,
    /// One for each file.
    pub rebasings: Vec<Rebasing>,
}

impl CommonUnits {
    /// The first file's units, or else the longest unit since the same date that will do. A coordinate and its bounds
    /// make the same choice, since they have the same units and grain.
    pub fn of(codings: &[(&str, &Coding)]) -> Result<Self> {
        let (first_file, first) = codings[0];
        if !codings.iter().any(|(_, coding)| coding.counts_time_unlike(first)) {
            return Ok(Self { text: None, rebasings: vec![Rebasing::NONE; codings.len()] });
        }
        let all =
            codings.iter().map(|(file, coding)| coding.time_units().context(|| file)).collect::<Result<Vec<_>>>()?;
        for ((file, _), units) in codings.iter().zip(&all) {
            let [ours, theirs] = [&all[0], units].map(TimeUnits::calendar);
            ensure!(
                ours == theirs || (is_real(&all[0]) && is_real(units)),
                InvalidInput,
                "{first_file} and {file} differ: the calendar is {ours} and {theirs}"
            );
        }
        let own = first.units.as_deref().unwrap_or_default();
        let since = &own[own.to_ascii_lowercase().find(" since ").unwrap_or(0)..];
        // An hour is no exact fraction of a day, and the rounding would grow with the days since the first file.
        let is_rebased = all.iter().any(|units| Rebasing::between(units, &all[0]) != Some(Rebasing::NONE));
        let grain = codings.iter().map(|(_, coding)| coding.grain).fold(0, gcd);
        let grain = if is_rebased && grain % SECOND == 0 { grain } else { 0 };
        for text in [None].into_iter().chain(FINER_UNITS.map(|unit| Some(format!("{unit}{since}")))) {
            let common = TimeUnits::new(text.as_deref().unwrap_or(own), all[0].calendar())?;
            if grain.saturating_mul(BINARY_FRACTIONS) % common.step == 0
                && let Some(rebasings) = all.iter().map(|units| Rebasing::between(units, &common)).collect()
            {
                return Ok(Self { text, rebasings });
            }
        }
        unreachable!("every unit and date is a whole number of nanoseconds")
    }
}

/// Whether the calendar has today's dates. xarray writes one of the two where other programs write the other.
fn is_real(units: &TimeUnits) -> bool {
    matches!(units.calendar, Calendar::Standard | Calendar::ProlepticGregorian)
}

/// The most nanoseconds that divide the distance of each of the stored `times` from the date in their units.
pub fn grain_of(times: &DynArray, coding: &Coding) -> Option<i128> {
    let units = coding.time_units().ok()?;
    let instants =
        coding.numbers_to_compare()?.decode_with(times, |count| Ok(count.and_then(|count| units.instant_of(count))));
    Some(
        instants
            .ok()?
            .into_iter()
            .flatten()
            .map(|instant| instant.saturating_sub(units.start).saturating_abs())
            .fold(0, gcd),
    )
}

pub fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}
