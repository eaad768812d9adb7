//! `SystemTime` and `Duration`, which serde has as structs, as NumPy's `datetime64[ns]` and `timedelta64[ns]`.

use super::column::{Cells, Column, Member};
use super::number::{Number, NumberType};
use crate::form::{DURATION, SYSTEM_TIME};

const NANOSECONDS_IN_SECOND: u32 = 1_000_000_000;

/// The time that the fields of a struct of this `kind` stand for. `None` if they are others, or NumPy cannot hold it.
pub fn from_fields(kind: NumberType, fields: &[Member]) -> Option<Number> {
    let (_, names) = if kind == NumberType::Date { SYSTEM_TIME } else { DURATION };
    let [(_, seconds), (_, nanoseconds)] = fields else { return None };
    let seconds = u64::from_ne_bytes(bytes_of(seconds, NumberType::U64)?);
    let nanoseconds = u32::from_ne_bytes(bytes_of(nanoseconds, NumberType::U32)?);
    if !fields.iter().map(|(name, _)| name).eq(names) || nanoseconds >= NANOSECONDS_IN_SECOND {
        return None;
    }
    let ticks = i128::from(seconds) * i128::from(NANOSECONDS_IN_SECOND) + i128::from(nanoseconds);
    Some(Number::new(kind, i64::try_from(ticks).ok()?.to_ne_bytes()))
}

fn bytes_of<const N: usize>(field: &Column, wanted: NumberType) -> Option<[u8; N]> {
    match &field.cells {
        Cells::Numbers(kind, bytes) if *kind == wanted => bytes[..].try_into().ok(),
        _ => None,
    }
}
