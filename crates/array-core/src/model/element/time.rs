//! Dates and durations as elements: NumPy's `datetime64` and `timedelta64`.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::{Element, Storable};
use crate::model::{ByteOrder, DType, Heap, IntType, Kind, Result, TimeBase, TimeUnit, error};

/// The ticks that stand for a missing date or duration: NumPy's `NaT`.
pub const NOT_A_TIME: i64 = i64::MIN;

/// The whole seconds in a count of nanoseconds, rounded down, and the nanoseconds after them.
pub fn split_seconds(nanoseconds: i128) -> (i128, u32) {
    const SECOND: i64 = 1_000_000_000;
    match i64::try_from(nanoseconds) {
        // Division is much faster in 64 bits.
        Ok(narrow) => (narrow.div_euclid(SECOND).into(), narrow.rem_euclid(SECOND) as u32),
        Err(_) => (nanoseconds.div_euclid(SECOND.into()), nanoseconds.rem_euclid(SECOND.into()) as u32),
    }
}

/// A date as a count of ticks since 1970, or a duration as a count of ticks.
pub(crate) trait Ticks: Sized + std::fmt::Debug {
    /// `Kind::DateTime` or `Kind::TimeDelta`.
    const KIND: fn(IntType, TimeUnit) -> Kind;
    const BASE: TimeBase = TimeBase::Nanoseconds;

    /// `None` if no count stands for this value.
    fn to_ticks(&self) -> Option<i128>;

    /// `None` if the type cannot hold the value.
    fn from_ticks(ticks: i128) -> Option<Self>;
}

pub(crate) fn dtype<T: Ticks>() -> DType {
    DType::unchecked(8, T::KIND(IntType::new(true, 64, ByteOrder::NATIVE), TimeUnit::new(1, T::BASE)))
}

pub(crate) fn encode<T: Ticks>(time: Option<&T>, bytes: &mut [u8], heap: &mut Heap) -> Result<()> {
    let refused = |time| error!(InvalidInput, "{} cannot hold {time:?}", dtype::<T>());
    let ticks = time.map(|time| time.to_ticks().ok_or_else(|| refused(time))).transpose()?;
    if heap.has_times() {
        return heap.push_time(ticks).encode(bytes, heap);
    }
    let Some((time, ticks)) = time.zip(ticks) else { return NOT_A_TIME.encode(bytes, heap) };
    narrowed(ticks).ok_or_else(|| refused(time))?.encode(bytes, heap)
}

/// A count of ticks as NumPy holds it, if it can.
pub(crate) fn narrowed(ticks: i128) -> Option<i64> {
    ticks.try_into().ok().filter(|&ticks| ticks != NOT_A_TIME)
}

/// A stored count of ticks, or `None` for NaT.
pub(crate) fn widened(ticks: i64) -> Option<i128> {
    (ticks != NOT_A_TIME).then_some(ticks.into())
}

pub(crate) fn encode_none<T: Ticks>(bytes: &mut [u8], heap: &mut Heap) -> Result<()> {
    encode::<T>(None, bytes, heap)
}

pub(crate) fn decode<T: Ticks>(bytes: &[u8], heap: &Heap) -> Result<Option<T>> {
    let stored = i64::decode(bytes, heap)?;
    let Some(ticks) = (if heap.has_times() { heap.time(stored) } else { widened(stored) }) else { return Ok(None) };
    let refused = || error!(TypeMismatch, "{} cannot hold {ticks} of {}", std::any::type_name::<T>(), dtype::<T>());
    T::from_ticks(ticks).ok_or_else(refused).map(Some)
}

pub(crate) fn decode_present<T: Ticks>(bytes: &[u8], heap: &Heap) -> Result<T> {
    decode(bytes, heap)?.ok_or_else(|| error!(TypeMismatch, "a value is NaT, which only an `Option` can hold"))
}

/// Implements the element traits for types that have [`Ticks`], and for their `Option`s.
macro_rules! time_elements {
    (@one $element:ty, $as_option:path, $decode:ident, $dtype:expr) => {
        impl $crate::Storable for $element {
            const SIZE: usize = 8;
            const IS_NUMERIC: bool = true;

            fn dtype() -> $crate::DType {
                $dtype
            }

            fn encode(&self, bytes: &mut [u8], heap: &mut $crate::model::Heap) -> $crate::Result<()> {
                $crate::model::element::time::encode($as_option(self), bytes, heap)
            }
        }

        impl $crate::Element for $element {
            fn decode(bytes: &[u8], heap: &$crate::model::Heap) -> $crate::Result<Self> {
                $crate::model::element::time::$decode(bytes, heap)
            }
        }

        $crate::model::raw::scalars!($element);
    };
    ($($time:ty),*) => {$(
        time_elements!(@one $time, Some, decode_present, $crate::model::element::time::dtype::<$time>());
        time_elements!(@one Option<$time>, Option::as_ref, decode, $crate::model::derive::optional::<$time>(
            $crate::model::element::time::encode_none::<$time>
        ));
    )*};
}
#[allow(unused_imports, reason = "for the optional types of other crates")]
pub(crate) use time_elements;

time_elements!(SystemTime, Duration);

impl Ticks for SystemTime {
    const KIND: fn(IntType, TimeUnit) -> Kind = Kind::DateTime;

    fn to_ticks(&self) -> Option<i128> {
        match self.duration_since(UNIX_EPOCH) {
            Ok(after) => after.to_ticks(),
            Err(before) => Some(-before.duration().to_ticks()?),
        }
    }

    fn from_ticks(ticks: i128) -> Option<Self> {
        let distance = Duration::from_ticks(ticks.checked_abs()?)?;
        if ticks < 0 { UNIX_EPOCH.checked_sub(distance) } else { UNIX_EPOCH.checked_add(distance) }
    }
}

impl Ticks for Duration {
    const KIND: fn(IntType, TimeUnit) -> Kind = Kind::TimeDelta;

    fn to_ticks(&self) -> Option<i128> {
        self.as_nanos().try_into().ok()
    }

    fn from_ticks(ticks: i128) -> Option<Self> {
        let (seconds, nanoseconds) = split_seconds(ticks);
        Some(Self::new(seconds.try_into().ok()?, nanoseconds))
    }
}
