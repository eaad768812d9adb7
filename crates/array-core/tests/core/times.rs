//! Dates and durations. The counts of ticks are NumPy's.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use array_core::internal::typestr;
use array_core::{DType, DynArray, ErrorKind, NOT_A_TIME, ReadArray, Result};

pub fn times(dtype: &str, ticks: &[i64]) -> Result<DynArray> {
    DynArray::new(ticks)?.astype(&typestr::decode(dtype)?)
}

#[test]
fn units_convert_as_in_numpy() -> Result<()> {
    for (from, ticks, to, expected) in [
        ("M8[M]", [-838, 361, 362, -23_641], "M8[D]", [-25_508, 10_988, 11_017, -719_559]),
        ("M8[Y]", [-70, 0, 131, NOT_A_TIME], "M8[h]", [-613_608, 0, 1_148_328, NOT_A_TIME]),
        ("M8[ms]", [-1, 999, 1000, NOT_A_TIME], ">M8[s]", [-1, 0, 1, NOT_A_TIME]),
        ("m8[25ms]", [-1, 0, 1, 4], "m8[10ms]", [-3, 0, 2, 10]),
        ("m8[Y]", [-1, 0, 1, 2], "m8[M]", [-12, 0, 12, 24]),
    ] {
        assert_eq!(times(from, &ticks)?.astype(&typestr::decode(to)?)?.read::<i64>()?[..], expected, "{from} to {to}");
    }
    Ok(())
}

#[test]
fn a_time_never_changes_unasked() -> Result<()> {
    let picoseconds = times("m8[ps]", &[2000, 2500])?;
    assert!(picoseconds.read::<Duration>().is_err() && picoseconds.checked().read::<Duration>().is_err());
    assert_eq!(picoseconds.checked().read_slice::<Duration>(array_core::sel![0])?[0], Duration::from_nanos(2));

    assert!(times("M8[Y]", &[400])?.astype(&DType::of::<SystemTime>()).is_err());
    assert!(times("M8[Y]", &[i64::MAX])?.cast().read::<SystemTime>().is_err());
    assert!(times("M8[ns]", &[NOT_A_TIME])?.read::<SystemTime>().unwrap_err().to_string().contains("NaT"));
    assert!(times("M8[ns]", &[0])?.read::<Duration>().is_err());
    for (dtype, ticks) in [("m8[ns]", -1), ("m8[M]", 1), ("m8", 1), ("m8[0s]", 1)] {
        assert_eq!(times(dtype, &[ticks])?.read::<Duration>().unwrap_err().kind(), ErrorKind::TypeMismatch, "{dtype}");
    }
    assert!(DynArray::new(Duration::MAX).is_err());
    assert!(DynArray::new(UNIX_EPOCH - Duration::from_nanos(1 << 63)).is_err());
    Ok(())
}

#[test]
fn a_number_is_not_taken_for_a_time() -> Result<()> {
    let seconds = DynArray::new(1_700_000_000i64)?;
    assert!(seconds.read::<SystemTime>().is_err() && seconds.checked().read::<Duration>().is_err());
    assert!(DynArray::new(UNIX_EPOCH)?.astype_checked(&DType::of::<i64>()).is_err());
    Ok(())
}

#[test]
fn times_are_read_beyond_the_range_of_nanoseconds() -> Result<()> {
    const END_OF_9999: u64 = 253_402_214_400;
    const LONG: Duration = Duration::from_secs(200_000 * 86_400);
    #[derive(array_core::Element, Debug, PartialEq)]
    struct Row {
        far: Option<SystemTime>,
        near: Duration,
        #[element(default = LONG)]
        added: Duration,
    }
    assert_eq!(times(">m8[D]", &[200_000, 0])?.read_scalar::<[Duration; 2]>()?, [LONG, Duration::ZERO]);

    let columns = [("far", times("M8[s]", &[END_OF_9999 as i64, NOT_A_TIME])?), ("near", times("m8[ns]", &[1, 2])?)];
    let row = |far, near| Row { far, near: Duration::from_nanos(near), added: LONG };
    let expected = [row(Some(UNIX_EPOCH + Duration::from_secs(END_OF_9999)), 1), row(None, 2)];
    assert_eq!(DynArray::from_fields([2], columns)?.read::<Row>()?[..], expected);

    let days: Vec<i64> = (0..200_000).collect();
    let read = times("m8[D]", &days)?.read::<Duration>()?;
    assert!(read.iter().map(|duration| duration.as_secs() as i64).eq(days.iter().map(|day| day * 86_400)));
    Ok(())
}
