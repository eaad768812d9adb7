//! Arrays of `datetime` and `duration`, which are doubles that count milliseconds, dates since 1970. The imaginary part of
//! a date is the rounding error of its real part.

use array_core::internal::{Backend, byte_count, ensure, error};
use array_core::{
    ByteOrder, DType, Decoded, DynArray, IntType, Kind, Limit, NOT_A_TIME, ReadArray, Result, TimeBase, TimeUnit, Value,
};

use super::properties;
use crate::stored::Stored;

const BLOCK_BYTES: u64 = 16 << 20;

/// A unit, and the nanoseconds in it.
type Tick = (TimeBase, i128);
const MILLISECOND: Tick = (TimeBase::Milliseconds, 1_000_000);
const MICROSECOND: Tick = (TimeBase::Microseconds, 1_000);
const NANOSECOND: Tick = (TimeBase::Nanoseconds, 1);

pub fn of(value: &Stored) -> Result<Decoded> {
    let mut needs = Needs::default();
    needs.add(value)?;
    needs.decode(value)
}

/// What some times need of their common unit.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    has_microseconds: bool,
    has_nanoseconds: bool,
    /// Nanoseconds reach only 292 years in each direction.
    is_long: bool,
}

impl Needs {
    pub fn add(&mut self, value: &Stored) -> Result<()> {
        let stored = milliseconds(value)?;
        // This counts as one read, since a tiny file can state any shape.
        stored.read_limits().check(Limit::ReadBytes, byte_count(stored.shape(), stored.dtype().size())?)?;
        for block in stored.blocks(BLOCK_BYTES) {
            for time in stored.read_slice_dyn(block.selection())?.values().filter_map(nanoseconds) {
                self.has_microseconds |= time % MILLISECOND.1 != 0;
                self.has_nanoseconds |= time % MICROSECOND.1 != 0;
                self.is_long |= in_ticks(time, NANOSECOND).is_none();
            }
        }
        Ok(())
    }

    fn tick(self) -> Tick {
        match self {
            Self { has_nanoseconds: true, is_long: false, .. } => NANOSECOND,
            Self { has_microseconds: true, .. } => MICROSECOND,
            _ => MILLISECOND,
        }
    }

    pub fn decode(self, value: &Stored) -> Result<Decoded> {
        let tick = self.tick();
        let count = IntType::new(true, 64, ByteOrder::NATIVE);
        let unit = TimeUnit::new(1, tick.0);
        let kind = if value.class == "datetime" { Kind::DateTime(count, unit) } else { Kind::TimeDelta(count, unit) };
        let dtype = DType::new(size_of::<i64>(), kind)?;
        let beyond = error!(Unsupported, "a time is infinite, or beyond the range of {dtype}");
        let ticks = milliseconds(value)?.map(DType::of::<i64>(), move |stored| {
            let ticks =
                stored.values().map(|time| nanoseconds(time).map_or(Some(NOT_A_TIME), |time| in_ticks(time, tick)));
            DynArray::new(ticks.collect::<Option<Vec<_>>>().ok_or_else(|| beyond.clone())?)
        });
        Ok(ticks.relabelled(dtype))
    }
}

fn milliseconds(value: &Stored) -> Result<Decoded> {
    let counts_leap_seconds = properties::text(value, "tz")? == "UTCLeapSeconds";
    ensure!(!counts_leap_seconds, Unsupported, "its times count leap seconds, which datetime64 does not");
    match properties::get(value, if value.class == "datetime" { "data" } else { "millis" })? {
        Some(stored) if stored.class == "double" => stored.elements(),
        Some(stored) => Err(error!(Corrupt, "its times are of class {}", stored.class)),
        None => Ok(Decoded::of(DynArray::new(Vec::<f64>::new())?.reshape([0, 0])?)),
    }
}

/// `None` for NaN, which is no time. Infinities become the extreme integers.
fn nanoseconds(milliseconds: Value<'_>) -> Option<i128> {
    let (time, error) = match milliseconds {
        Value::Float(time) => (time, 0.0),
        Value::Complex(time, error) => (time, error),
        _ => return None,
    };
    let fraction = ((time.fract() + error) * MILLISECOND.1 as f64).round();
    (!time.is_nan()).then(|| (time as i128).saturating_mul(MILLISECOND.1).saturating_add(fraction as i128))
}

/// Rounds to the nearest tick.
fn in_ticks(nanoseconds: i128, (_, length): Tick) -> Option<i64> {
    i64::try_from(nanoseconds.saturating_add(length / 2).div_euclid(length)).ok().filter(|&ticks| ticks != NOT_A_TIME)
}
