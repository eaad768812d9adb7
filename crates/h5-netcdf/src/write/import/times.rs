//! NumPy's dates and durations as CF's counts of a unit (CF Conventions, section 4.4).

use array_core::internal::{bail, error};
use array_core::{DType, Decoded, DynArray, Kind, NOT_A_TIME, ReadArray, Result, TimeBase, TimeUnit};
use h5_conventions::cf::{CALENDAR, UNITS};

use super::forms::{Form, converted, scan};
use crate::cf::calendar::{Calendar, DAY, Date};

/// Lengths are in attoseconds, the finest of NumPy's units.
const SECOND: i128 = 1_000_000_000_000_000_000;
const UNITS_OF_CF: [(&str, i128); 7] = [
    ("days", 86_400 * SECOND),
    ("hours", 3_600 * SECOND),
    ("minutes", 60 * SECOND),
    ("seconds", SECOND),
    ("milliseconds", SECOND / 1_000),
    ("microseconds", SECOND / 1_000_000),
    ("nanoseconds", SECOND / 1_000_000_000),
];

/// Few programs know units below a second, so those give way to the coarsest one, up to seconds, that loses nothing.
pub fn form_of(times: Decoded, is_classic_model: bool) -> Result<Form> {
    let dtype = times.dtype().clone();
    let (Kind::DateTime(int, unit) | Kind::TimeDelta(int, unit)) = *dtype.kind() else { return Ok(Form::plain(times)) };
    let is_date = matches!(dtype.kind(), Kind::DateTime(..));
    if unit.base() == TimeBase::Generic || (!is_date && unit.base() <= TimeBase::Months) {
        bail!(Unsupported, "netCDF has no unit for {dtype}, whose steps have no fixed length");
    }
    let ticks = times.relabelled(DType::new(dtype.size(), Kind::Int(int))?);
    let coarsest = length_of(unit.base()).max(SECOND);
    let mut units = &UNITS_OF_CF[UNITS_OF_CF.iter().take_while(|(_, length)| *length > coarsest).count()..];
    let mut has_gaps = false;
    scan(&ticks, |block| {
        for &tick in block.read::<i64>()?.iter() {
            has_gaps |= tick == NOT_A_TIME;
            while tick != NOT_A_TIME && attoseconds(tick, unit)? % units[0].1 != 0 {
                units = units.get(1..).filter(|finer| !finer.is_empty()).ok_or_else(too_fine)?;
            }
        }
        Ok(())
    })?;
    let (name, length) = units[0];
    let count = move |&tick: &i64| match tick {
        NOT_A_TIME => Ok(NOT_A_TIME),
        _ => i64::try_from(attoseconds(tick, unit)? / length).map_err(|_| too_far()),
    };
    let counts = ticks.map(DType::of::<i64>(), move |ticks| {
        DynArray::new(ticks.read::<i64>()?.iter().map(count).collect::<Result<Vec<_>>>()?)
    });
    let counts = if is_classic_model { converted(counts, DType::of::<f64>()) } else { counts };
    let fill = has_gaps.then(|| DynArray::new(NOT_A_TIME)?.astype_checked(counts.dtype())).transpose()?;
    let form = Form { fill, ..Form::plain(counts) };
    Ok(if is_date {
        form.with(UNITS, format!("{name} since 1970-01-01 00:00:00"))
            .with(CALENDAR, Calendar::ProlepticGregorian.name())
    } else {
        // By this attribute xarray tells durations from other numbers with such units.
        let base = unit.base().clamp(TimeBase::Seconds, TimeBase::Nanoseconds);
        form.with(UNITS, name).with("dtype", format!("timedelta64[{}]", TimeUnit::new(1, base)))
    })
}

/// The time since 1970, or the duration.
fn attoseconds(tick: i64, unit: TimeUnit) -> Result<i128> {
    let steps = i128::from(tick) * i128::from(unit.multiplier());
    let steps = match unit.base() {
        TimeBase::Years => days_to_month(steps * 12)?,
        TimeBase::Months => days_to_month(steps)?,
        _ => steps,
    };
    steps.checked_mul(length_of(unit.base())).ok_or_else(too_far)
}

fn days_to_month(months: i128) -> Result<i128> {
    let start = Date::of_month_since_1970(months).and_then(|date| Calendar::ProlepticGregorian.instant_of(date));
    Ok(start.ok_or_else(too_far)? / DAY)
}

/// Years and months are counted in days.
fn length_of(base: TimeBase) -> i128 {
    base.attoseconds().unwrap_or(86_400 * SECOND)
}

fn too_far() -> array_core::Error {
    error!(Unsupported, "a time is too large to be counted in one of netCDF's units")
}

fn too_fine() -> array_core::Error {
    error!(Unsupported, "netCDF has no unit for times that are finer than nanoseconds")
}
