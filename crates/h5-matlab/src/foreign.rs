//! What arrays from other formats have and MATLAB's plain arrays lack: records, enums, times, and other compressors.

use array_core::internal::bail;
use array_core::{DType, Decoded, DynArray, Kind, NOT_A_TIME, ReadArray, Result, TimeBase, TimeUnit};
use h5_read::Dataset;
use h5_write::Codec;

use crate::storing::check_numbers;

/// Takes the place of compressors that MATLAB lacks.
const DEFLATE_LEVEL: u32 = 4;

/// In attoseconds.
const SECOND: i128 = 10i128.pow(18);
const SECONDS_PER_DAY: f64 = 86_400.0;
/// `datenum(1970, 1, 1)`.
const DATENUM_OF_1970: f64 = 719_529.0;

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
    let (seconds, ticks) = match unit.base().attoseconds() {
        Some(length @ SECOND..) => ((length / SECOND) as f64, 1.0),
        Some(length) if unit.base() <= TimeBase::Nanoseconds => (1.0, (SECOND / length) as f64),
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
