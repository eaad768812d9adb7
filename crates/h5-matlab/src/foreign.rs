//! What arrays from other formats have and MATLAB's plain arrays lack: records, enums, times, and other compressors.

use array_core::internal::bail;
use array_core::{DType, Decoded, DynArray, Kind, ReadArray, Result, TimeBase, TimeUnit};
use h5_read::Dataset;
use h5_write::Codec;

use crate::storing::check_numbers;

/// Takes the place of compressors that MATLAB lacks.
const DEFLATE_LEVEL: u32 = 4;

const SECONDS_PER_DAY: f64 = 86_400.0;
/// `datenum(1970, 1, 1)`.
const DATENUM_OF_1970: f64 = 719_529.0;
const NOT_A_TIME: i64 = i64::MIN;

/// Whether these are records, other than MATLAB's complex integers.
pub fn is_struct(dtype: &DType) -> bool {
    !dtype.fields().is_empty() && check_numbers(dtype).is_err()
}

/// The type that [`as_numbers`] gives.
pub fn number_type(dtype: &DType) -> Result<DType> {
    match *dtype.untagged().kind() {
        Kind::Enum(int, _) => DType::new(dtype.size(), Kind::Int(int)),
        Kind::DateTime(..) | Kind::TimeDelta(..) => Ok(DType::of::<f64>()),
        _ => Ok(dtype.untagged()),
    }
}

/// Enums as their integers, dates as `datenum`s, and durations in seconds. "Not a time" is NaN.
pub fn as_numbers(array: Decoded) -> Result<Decoded> {
    let dtype = array.dtype().untagged();
    let (Kind::DateTime(int, unit) | Kind::TimeDelta(int, unit)) = *dtype.kind() else {
        return Ok(array.relabelled(number_type(&dtype)?));
    };
    if matches!(dtype.kind(), Kind::DateTime(..)) && matches!(unit.base(), TimeBase::Years | TimeBase::Months) {
        let days = DType::new(dtype.size(), Kind::DateTime(int, TimeUnit::new(1, TimeBase::Days)))?;
        return as_numbers(array.relabelled(dtype).map(days.clone(), move |dates| dates.astype_checked(&days)));
    }
    // A division by a whole number rounds less than a product with its inverse.
    let (seconds, ticks) = match unit.base() {
        TimeBase::Weeks => (7.0 * SECONDS_PER_DAY, 1.0),
        TimeBase::Days => (SECONDS_PER_DAY, 1.0),
        TimeBase::Hours => (3_600.0, 1.0),
        TimeBase::Minutes => (60.0, 1.0),
        TimeBase::Seconds => (1.0, 1.0),
        TimeBase::Milliseconds => (1.0, 1e3),
        TimeBase::Microseconds => (1.0, 1e6),
        TimeBase::Nanoseconds => (1.0, 1e9),
        _ => bail!(Unsupported, "a MAT-file takes steps of a fixed length down to nanoseconds, unlike {dtype}"),
    };
    let is_date = matches!(dtype.kind(), Kind::DateTime(..));
    let number = move |&count: &i64| {
        let seconds =
            if count == NOT_A_TIME { f64::NAN } else { count as f64 * f64::from(unit.multiplier()) * seconds / ticks };
        if is_date { DATENUM_OF_1970 + seconds / SECONDS_PER_DAY } else { seconds }
    };
    let counts = array.relabelled(DType::new(dtype.size(), Kind::Int(int))?);
    Ok(counts
        .map(DType::of::<f64>(), move |counts| DynArray::new(Vec::from_iter(counts.read::<i64>()?.iter().map(number)))))
}

pub fn codecs_like(dataset: &Dataset) -> Result<Vec<Codec>> {
    let filters = dataset.filters()?;
    if filters.iter().all(|filter| matches!(filter.name(), "shuffle" | "deflate" | "fletcher32")) {
        return Ok(filters.iter().map(Codec::from).collect());
    }
    Ok(vec![Codec::shuffle(), Codec::deflate(DEFLATE_LEVEL)])
}
