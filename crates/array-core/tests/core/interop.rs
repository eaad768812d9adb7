//! The optional types of other crates.

#[test]
#[cfg(feature = "ndarray-0_17")]
fn ndarray_buffers_move_and_any_view_is_written() -> array_core::Result<()> {
    use array_core::{Array, DynArray, ReadArray};
    use ndarray::{Array2, Array3, s};

    let ours = Array::from_shape_vec([2, 3], vec![0, 1, 2, 3, 4, 5])?;
    let address = ours.as_ptr();
    assert!(Array3::try_from(ours.clone()).is_err());
    let theirs = Array2::try_from(ours)?;
    assert_eq!((theirs.as_ptr(), theirs[[1, 0]]), (address, 3));
    assert_eq!(DynArray::new(theirs.t())?.read::<i32>()?[..], [0, 3, 1, 4, 2, 5]);
    assert_eq!(DynArray::new(theirs.slice(s![..;-1, ..;2]))?.read::<i32>()?[..], [3, 5, 0, 2]);
    assert_eq!(Array::from(theirs.clone().slice_move(s![1.., ..]))[..], [3, 4, 5]);
    assert_eq!(Array::from(theirs).as_ptr(), address);
    Ok(())
}

#[test]
#[cfg(feature = "half-2")]
fn half_floats_widen_and_round_as_the_half_crate_does() -> array_core::Result<()> {
    use array_core::{DynArray, ReadArray};
    use half::{bf16, f16};

    let values: Vec<f32> =
        (0..u32::MAX).step_by(0x1_0fff).map(f32::from_bits).filter(|value| !value.is_nan()).collect();
    let array = DynArray::new(&values)?;
    assert!(array.cast().read::<f16>()?.into_iter().eq(values.iter().map(|&value| f16::from_f32(value))));
    assert!(array.cast().read::<bf16>()?.into_iter().eq(values.iter().map(|&value| bf16::from_f32(value))));
    assert_eq!(DynArray::new(bf16::from_f32(-2.5))?.read_scalar::<f32>()?, -2.5);
    assert!(DynArray::new(bf16::ONE)?.read::<f16>().is_err());
    Ok(())
}

#[test]
#[cfg(feature = "num-complex-0_4")]
fn complex_numbers_widen() -> array_core::Result<()> {
    use array_core::{DynArray, ReadArray};
    use num_complex::Complex;

    assert_eq!(DynArray::new(Complex::new(1.5f32, -2.0))?.read_scalar::<Complex<f64>>()?, Complex::new(1.5, -2.0));
    Ok(())
}

/// NumPy counts 2024-02-29T12:30 as this many seconds, and 1600-02-29 as this many days.
#[cfg(any(feature = "chrono-0_4", feature = "jiff-1"))]
const LEAP_DAYS: (i64, i64) = (1_709_209_800, -135_081);

/// Checks that `value` is stored as `ticks` of `dtype`, and read from them.
#[cfg(any(feature = "chrono-0_4", feature = "jiff-1"))]
fn check_time<T>(value: T, dtype: &str, ticks: i64) -> array_core::Result<()>
where
    T: array_core::Element + PartialEq + std::fmt::Debug,
{
    use array_core::{DynArray, ReadArray};

    let expected = crate::times::times(dtype, &[ticks])?;
    let written = DynArray::new([&value])?;
    assert_eq!((written.dtype(), written.as_bytes()), (expected.dtype(), expected.as_bytes()));
    assert_eq!(expected.read_scalar::<T>()?, value);
    Ok(())
}

#[test]
#[cfg(feature = "chrono-0_4")]
fn chronos_times_are_numpys() -> array_core::Result<()> {
    use chrono::{NaiveDate, TimeDelta};

    let day = |year| NaiveDate::from_ymd_opt(year, 2, 29).unwrap();
    let moment = day(2024).and_hms_nano_opt(12, 30, 0, 1).unwrap();
    check_time(moment, "M8[ns]", LEAP_DAYS.0 * 1_000_000_000 + 1)?;
    check_time(Some(moment.and_utc()), "M8[ns]", LEAP_DAYS.0 * 1_000_000_000 + 1)?;
    check_time(day(1600), "M8[D]", LEAP_DAYS.1)?;
    check_time(None::<NaiveDate>, "M8[D]", i64::MIN)?;
    let far = crate::times::times("M8[s]", &[LEAP_DAYS.1 * 86_400])?;
    assert_eq!(array_core::ReadArray::read_scalar::<chrono::NaiveDateTime>(&far)?, day(1600).into());
    check_time(TimeDelta::microseconds(-3), "m8[ns]", -3000)?;
    assert!(array_core::DynArray::new(day(2024).and_hms_milli_opt(23, 59, 59, 1500).unwrap()).is_err());
    assert!(array_core::DynArray::new(day(1600).and_hms_opt(0, 0, 0).unwrap()).is_err());
    Ok(())
}

#[test]
#[cfg(feature = "jiff-1")]
fn jiffs_times_are_numpys() -> array_core::Result<()> {
    use jiff::civil::date;
    use jiff::{SignedDuration, Timestamp};

    check_time(date(2024, 2, 29).at(12, 30, 0, 1), "M8[ns]", LEAP_DAYS.0 * 1_000_000_000 + 1)?;
    check_time(Some(Timestamp::from_second(LEAP_DAYS.0).unwrap()), "M8[ns]", LEAP_DAYS.0 * 1_000_000_000)?;
    check_time(date(1600, 2, 29), "M8[D]", LEAP_DAYS.1)?;
    let far = crate::times::times("M8[D]", &[LEAP_DAYS.1])?;
    assert_eq!(array_core::ReadArray::read_scalar::<Timestamp>(&far)?.as_second(), LEAP_DAYS.1 * 86_400);
    assert!(array_core::ReadArray::read::<Timestamp>(&crate::times::times("M8[Y]", &[20_000])?).is_err());
    check_time(SignedDuration::from_micros(-3), "m8[ns]", -3000)?;
    assert!(array_core::DynArray::new(Timestamp::MAX).is_err());
    Ok(())
}
