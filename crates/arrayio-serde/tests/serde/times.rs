//! Dates and durations. The counts of ticks are NumPy's.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use array_core::internal::typestr;
use array_core::{Array, DynArray, ReadArray, Result};
use chrono::{DateTime, NaiveDate, NaiveDateTime, TimeDelta, Utc};
use jiff::{SignedDuration, Timestamp, civil};

use crate::{Tagged, assert_round_trip, from_dataset, to_h5};

/// The seconds until 2024-02-29T12:30.
const LEAP_DAY: i64 = 1_709_209_800;

fn time(dtype: &str, ticks: i64) -> Result<DynArray> {
    DynArray::new([ticks])?.astype(&typestr::decode(dtype)?)
}

#[test]
fn plain_fields_load_from_numpys_times() -> Result<()> {
    let moment = time("M8[s]", LEAP_DAY)?;
    assert_eq!(from_dataset::<SystemTime>(&moment)?, UNIX_EPOCH + Duration::from_secs(LEAP_DAY as u64));
    assert_eq!(from_dataset::<Vec<DateTime<Utc>>>(&moment)?[0].timestamp(), LEAP_DAY);
    assert_eq!(from_dataset::<NaiveDateTime>(&moment)?.and_utc().timestamp(), LEAP_DAY);
    assert_eq!(from_dataset::<Timestamp>(&moment)?.as_second(), LEAP_DAY);
    assert_eq!(from_dataset::<civil::DateTime>(&moment)?, civil::date(2024, 2, 29).at(12, 30, 0, 0));
    assert_eq!(from_dataset::<String>(&moment)?, "2024-02-29T12:30:00");
    assert_eq!(Some(from_dataset::<NaiveDate>(time("M8[D]", -135_081)?)?), NaiveDate::from_ymd_opt(1600, 2, 29));
    assert_eq!(from_dataset::<Duration>(time("m8[D]", 200_000)?)?.as_secs(), 200_000 * 86_400);
    assert_eq!(from_dataset::<TimeDelta>(time("m8[ms]", -1500)?)?, TimeDelta::milliseconds(-1500));
    assert_eq!(from_dataset::<SignedDuration>(time("m8[ms]", -1500)?)?, SignedDuration::from_millis(-1500));
    assert_eq!(from_dataset::<Vec<Option<SystemTime>>>(time("M8[s]", i64::MIN)?)?, [None]);
    assert_eq!(from_dataset::<Option<SystemTime>>(None::<SystemTime>)?, None);
    assert_eq!(from_dataset::<Array<SystemTime>>(time("M8[s]", -1)?)?[0], UNIX_EPOCH - Duration::from_secs(1));

    assert!(from_dataset::<civil::Date>(&moment).is_err() && from_dataset::<Duration>(&moment).is_err());
    assert!(from_dataset::<Timestamp>(time("M8[ps]", 1)?).is_err());
    Ok(())
}

#[test]
fn times_are_stored_as_numpys_where_those_hold_them() -> Result<()> {
    let moment = UNIX_EPOCH + Duration::new(5, 7);
    let file = to_h5(&(moment, vec![Duration::new(1, 2); 2], Array::from(vec![moment])))?;
    assert_eq!(file.dataset("0")?.dtype().untagged(), typestr::decode("M8[ns]")?);
    assert_eq!(file.dataset("0")?.read_scalar::<i64>()?, 5_000_000_007);
    assert_eq!(file.dataset("1")?.read::<Duration>()?[..], [Duration::new(1, 2); 2]);
    assert_eq!(file.dataset("2")?.read::<SystemTime>()?[..], [moment]);

    let durations = vec![Some(Duration::ZERO), None, Some(Duration::MAX)];
    let contents = (moment, durations.clone(), Array::from(durations), Array::from(vec![Some(moment), None]));
    assert_round_trip(contents.clone());
    assert_round_trip(Tagged::Only { contents });
    Ok(())
}

#[test]
fn arrays_of_other_crates_times_round_trip() -> Result<()> {
    let moment = DateTime::from_timestamp(LEAP_DAY, 1).unwrap();
    assert_eq!(to_h5(&Array::from(vec![moment]))?.dataset("value")?.read::<i64>()?[0], LEAP_DAY * 1_000_000_000 + 1);
    let contents = (
        Array::from(vec![Some(moment), None]),
        Array::from(vec![[moment.naive_utc()]]),
        Array::from(vec![moment.date_naive()]),
        Array::from(vec![TimeDelta::seconds(-3)]),
        Array::from(vec![Timestamp::UNIX_EPOCH]),
        Array::from(vec![Timestamp::MAX]),
        Array::from(vec![civil::date(-44, 3, 15), civil::date(1600, 2, 29)]),
        Array::from(vec![NaiveDate::MIN, NaiveDate::MAX]),
    );
    assert_round_trip(contents.clone());
    assert_round_trip(Tagged::Only { contents });
    Ok(())
}
