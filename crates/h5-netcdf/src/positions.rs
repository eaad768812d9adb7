//! Finds positions along a dimension by the values of its coordinate, as NCO's `-d` does.

use array_core::internal::{Backend, Context, bail, ensure, error, with_capacity};
use array_core::{Kind, ReadArray, Result};

use crate::Variable;
use crate::cf::calendar::DAY;
use crate::cf::numbers::{Number, Numbers, check_scan};
use crate::cf::{TimeUnits, text_of};

const BLOCK_BYTES: u64 = 4 << 20;
/// Coordinates that were computed in doubles, such as 3 times 0.1, can miss the decimal number by about this fraction.
const ROUNDING: f64 = 1e-12;

/// A value to look for in a coordinate. Numbers and text convert to it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum CoordinateValue {
    /// A number in the coordinate's units, after unpacking.
    Number(f64),
    /// A date in the coordinate's calendar, such as `2024-01-05` or `2024-01-05T12:00`. Without a time it is midnight.
    Date(String),
}

impl From<f64> for CoordinateValue {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for CoordinateValue {
    fn from(date: &str) -> Self {
        Self::Date(date.into())
    }
}

impl Variable {
    /// The position of the nearest value in a coordinate. For a date without a time, the values on that day are
    /// preferred. Longitudes are compared on the circle, so -74 finds 286.
    ///
    /// # Errors
    /// If the variable is no list of numbers, or of times for a date. Also if the value lies beyond one of its ends by
    /// more than the step between the values there.
    pub fn nearest_position(&self, value: impl Into<CoordinateValue>) -> Result<u64> {
        let value = value.into();
        let find = || {
            let [own, _] = self.with_own_longitudes([Some(value.clone()), Some(value.clone())])?;
            let offsets = self.offsets_from(own.as_ref().unwrap_or(&value))?;
            let is_day = matches!(&value, CoordinateValue::Date(date) if !date.trim().contains(['T', 't', ' ']));
            let distance = |offset: f64| (is_day && !(0.0..DAY as f64).contains(&offset), offset.abs());
            let known = (0..).zip(offsets.iter().copied()).filter(|(_, offset)| !offset.is_nan());
            let mut ranked = Vec::from_iter(known);
            ranked
                .sort_by(|(_, a), (_, b)| distance(*a).partial_cmp(&distance(*b)).unwrap_or(std::cmp::Ordering::Equal));
            let Some(&(position, nearest)) = ranked.first() else { bail!(NotFound, "it has no values") };
            let is_inside =
                ranked.iter().any(|(_, offset)| offset * nearest <= 0.0) || (is_day && !distance(nearest).0);
            let is_near = ranked.get(1).is_some_and(|(_, next)| nearest.abs() < (next - nearest).abs());
            ensure!(is_inside || is_near, NotFound, "{} lies outside it; {}", shown(&value), self.extent()?);
            Ok(position)
        };
        find().context(|| self.error_place())
    }

    /// The positions of the values from `from` to `to`, both included, in the variable's order. `None` leaves an end open.
    ///
    /// If `from` is the greater, the two are swapped for a descending coordinate, and the range wraps around for
    /// ascending longitudes. A range of longitudes continues across the grid's edge, whether that is at 0 or at -180.
    /// If `to` is a day or a month without a time, all of it is included.
    ///
    /// # Errors
    /// If the variable is no list of numbers, or of times for a date, or no value lies in the range.
    pub fn positions_between(&self, from: Option<CoordinateValue>, to: Option<CoordinateValue>) -> Result<Vec<u64>> {
        let find = || {
            let [from, to] = self.with_own_longitudes([from, to])?;
            let offsets_or = |end: &Option<_>, open| match end {
                Some(value) => self.offsets_from(value),
                None => self.map_numbers(|_| open),
            };
            let past_end = match &to {
                Some(CoordinateValue::Date(date)) => self.offsets_from_end_of(date)?,
                _ => offsets_or(&to, f64::NEG_INFINITY)?,
            };
            let offsets = Vec::from_iter(offsets_or(&from, f64::INFINITY)?.into_iter().zip(past_end));
            let take = |test: fn(f64, f64) -> bool| {
                (0..).zip(&offsets).filter(move |(_, (a, b))| test(*a, *b)).map(|(at, _)| at)
            };
            let is_reversed = offsets.iter().any(|(past_start, past_end)| past_start < past_end);
            let is_descending = offsets.first().zip(offsets.last()).is_some_and(|(first, last)| first.0 > last.0);
            let positions: Vec<u64> = match (is_reversed, is_descending) {
                (true, true) if self.is_longitude() => {
                    take(|_, past| past <= 0.0).chain(take(|past, _| past >= 0.0)).collect()
                }
                (true, true) => take(|past_start, past_end| past_start <= 0.0 && past_end >= 0.0).collect(),
                (true, false) if self.is_longitude() => {
                    take(|past, _| past >= 0.0).chain(take(|_, past| past <= 0.0)).collect()
                }
                _ => take(|past_start, past_end| past_start >= 0.0 && past_end <= 0.0).collect(),
            };
            let [from, to] = [&from, &to].map(|end| end.as_ref().map(shown).unwrap_or_default());
            ensure!(!positions.is_empty(), NotFound, "no value lies in the range {from}:{to}; {}", self.extent()?);
            Ok(positions)
        };
        find().context(|| self.error_place())
    }

    /// The western and the eastern end of a range, in the variable's own longitudes, which may start at 0 or at -180.
    fn with_own_longitudes(&self, ends: [Option<CoordinateValue>; 2]) -> Result<[Option<CoordinateValue>; 2]> {
        const CIRCLE: f64 = 360.0;
        let [Some(CoordinateValue::Number(from)), Some(CoordinateValue::Number(to))] = ends else { return Ok(ends) };
        if !from.is_finite() || !to.is_finite() || !self.is_longitude() {
            return Ok(ends);
        }
        let ([west, east], [from, to]) = match self.map_numbers(Number::to_f64)?[..] {
            [first, .., last] if first < last => ([first, last], [from, to]),
            [first, .., last] if first > last => ([last, first], [from.min(to), from.max(to)]),
            _ => return Ok(ends),
        };
        if to - from >= CIRCLE && (from < west || to > east) {
            return Ok([None, None]);
        }
        // The circle is centred on the grid, so that rounding cannot move an end from one edge to the other.
        let middle = (west + east) / 2.0;
        let turns = |end: f64| if (west..=east).contains(&end) { 0.0 } else { ((end - middle) / CIRCLE).round() };
        Ok([from, to].map(|end| Some((end - CIRCLE * turns(end)).into())))
    }

    /// As [`offsets_from`](Self::offsets_from), but a date without a time lasts for its whole day or month.
    fn offsets_from_end_of(&self, date: &str) -> Result<Vec<f64>> {
        let offsets = self.offsets_from(&date.into())?;
        let date = date.trim();
        let Some(units) = self.time_units()? else { return Ok(offsets) };
        let days = match date.trim_start_matches('-').split('-').count() {
            _ if date.contains(['T', 't', ' ']) => return Ok(offsets),
            2 => (1..=31).filter(|day| units.parse_instant(&format!("{date}-{day}")).is_ok()).count(),
            3 => 1,
            _ => return Ok(offsets),
        };
        let period = 0.0..days as f64 * DAY as f64;
        Ok(offsets.into_iter().map(|offset| if period.contains(&offset) { 0.0 } else { offset }).collect())
    }

    /// How far each value lies beyond `value`, in nanoseconds for a date. It is NaN for a masked one.
    fn offsets_from(&self, value: &CoordinateValue) -> Result<Vec<f64>> {
        let numbers = self.coordinate_numbers()?;
        // A single float stands for all numbers that round to it.
        let is_single = numbers.is_single && (numbers.is_scaled() || matches!(self.dtype().kind(), Kind::Float(_)));
        match value {
            CoordinateValue::Number(wanted) => {
                ensure!(wanted.is_finite(), InvalidInput, "{wanted} is no value to look for");
                self.map_numbers(|number| {
                    let offset = number.to_f64() - wanted;
                    let is_equal = offset.abs() <= ROUNDING * wanted.abs()
                        || (is_single && number.to_f64() as f32 == *wanted as f32);
                    if is_equal { 0.0 } else { offset }
                })
            }
            CoordinateValue::Date(date) => {
                let units =
                    self.time_units()?.ok_or_else(|| error!(TypeMismatch, "it holds no times, and so not {date}"))?;
                let wanted = units.parse_instant(date)?;
                let count = units.count_at(wanted).to_f64();
                self.map_numbers(|number| match number {
                    Number::Float(own) if own == count || (is_single && own as f32 == count as f32) => 0.0,
                    _ => units.instant_of(number).map_or(f64::NAN, |instant| instant.saturating_sub(wanted) as f64),
                })
            }
        }
    }

    fn coordinate_numbers(&self) -> Result<Numbers> {
        ensure!(self.shape().len() == 1, InvalidInput, "a coordinate has one axis");
        Numbers::of(self)?.ok_or_else(|| error!(TypeMismatch, "it holds no numbers, but {}", self.dtype()))
    }

    fn map_numbers(&self, change: impl Fn(Number) -> f64) -> Result<Vec<f64>> {
        let numbers = self.coordinate_numbers()?;
        check_scan(self)?;
        let mut all = with_capacity(self.shape()[0])?;
        for block in self.blocks(BLOCK_BYTES) {
            let values = self.read_slice_dyn(block.selection())?;
            all.extend(numbers.decode_with(&values, |number| Ok(number.map_or(f64::NAN, &change)))?);
        }
        Ok(all)
    }

    fn is_longitude(&self) -> bool {
        let text = |name| text_of(self.dataset(), name).ok().flatten().unwrap_or_default().to_lowercase();
        let units = text("units");
        (units.starts_with("degree") && (units.ends_with("east") || units.ends_with("_e")))
            || [text("standard_name"), self.name().to_lowercase()]
                .iter()
                .any(|name| name == "lon" || name == "longitude")
    }

    /// A sentence that gives the first and the last value.
    fn extent(&self) -> Result<String> {
        let units: Option<TimeUnits> = self.time_units().ok().flatten();
        let show = |number: f64| match units.and_then(|units| units.date_of(number).ok()) {
            Some(date) => date,
            None if f64::from(number as f32) == number => format!("{:?}", number as f32),
            None => format!("{number:?}"),
        };
        let numbers = self.map_numbers(Number::to_f64)?;
        let mut known = numbers.into_iter().filter(|number| !number.is_nan());
        Ok(known.next().map_or("it has no values".into(), |first| {
            format!("it runs from {} to {}", show(first), show(known.next_back().unwrap_or(first)))
        }))
    }
}

fn shown(value: &CoordinateValue) -> String {
    match value {
        CoordinateValue::Number(number) => format!("{number:?}"),
        CoordinateValue::Date(date) => date.clone(),
    }
}
