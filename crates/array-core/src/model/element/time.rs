//! Dates and durations as elements: NumPy's `datetime64` and `timedelta64`.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::{Element, Storable};
use crate::model::{ByteOrder, DType, Heap, IntType, Kind, Result, TimeBase, TimeUnit, error};

/// NumPy's `NaT`.
pub(crate) const NOT_A_TIME: i64 = i64::MIN;

/// A date as a count of ticks since 1970, or a duration as a count of ticks.
pub(crate) trait Ticks: Sized + std::fmt::Debug {
    /// `Kind::DateTime` or `Kind::TimeDelta`.
    const KIND: fn(IntType, TimeUnit) -> Kind;
    const BASE: TimeBase = TimeBase::Nanoseconds;

    /// `None` if no count stands for this value.
    fn to_ticks(&self) -> Option<i128>;

    /// `None` if the type cannot hold the value.
    fn from_ticks(ticks: i64) -> Option<Self>;
}

pub(crate) fn dtype<T: Ticks>() -> DType {
    DType::unchecked(8, T::KIND(IntType::new(true, 64, ByteOrder::NATIVE), TimeUnit::new(1, T::BASE)))
}

pub(crate) fn encode<T: Ticks>(time: Option<&T>, bytes: &mut [u8], heap: &mut Heap) -> Result<()> {
    let Some(time) = time else { return NOT_A_TIME.encode(bytes, heap) };
    let ticks = time.to_ticks().and_then(|ticks| i64::try_from(ticks).ok()).filter(|&ticks| ticks != NOT_A_TIME);
    ticks.ok_or_else(|| error!(InvalidInput, "{} cannot hold {time:?}", dtype::<T>()))?.encode(bytes, heap)
}

pub(crate) fn decode<T: Ticks>(bytes: &[u8], heap: &Heap) -> Result<Option<T>> {
    let ticks = i64::decode(bytes, heap)?;
    let refused = || error!(TypeMismatch, "{} cannot hold {ticks} of {}", std::any::type_name::<T>(), dtype::<T>());
    (ticks != NOT_A_TIME).then(|| T::from_ticks(ticks).ok_or_else(refused)).transpose()
}

pub(crate) fn decode_present<T: Ticks>(bytes: &[u8], heap: &Heap) -> Result<T> {
    decode(bytes, heap)?.ok_or_else(|| error!(TypeMismatch, "a value is NaT, which only an `Option` can hold"))
}

/// Implements the element traits for types that have [`Ticks`], and for their `Option`s.
macro_rules! time_elements {
    (@one $element:ty, $time:ty, $as_option:path, $decode:ident) => {
        impl $crate::Storable for $element {
            const SIZE: usize = 8;

            fn dtype() -> $crate::DType {
                $crate::model::element::time::dtype::<$time>()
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
        time_elements!(@one $time, $time, Some, decode_present);
        time_elements!(@one Option<$time>, $time, Option::as_ref, decode);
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

    fn from_ticks(ticks: i64) -> Option<Self> {
        let distance = Duration::from_nanos(ticks.unsigned_abs());
        if ticks < 0 { UNIX_EPOCH.checked_sub(distance) } else { UNIX_EPOCH.checked_add(distance) }
    }
}

impl Ticks for Duration {
    const KIND: fn(IntType, TimeUnit) -> Kind = Kind::TimeDelta;

    fn to_ticks(&self) -> Option<i128> {
        self.as_nanos().try_into().ok()
    }

    fn from_ticks(ticks: i64) -> Option<Self> {
        ticks.try_into().ok().map(Self::from_nanos)
    }
}
