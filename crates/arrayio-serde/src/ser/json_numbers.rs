//! The numbers of a `serde_json::Value`. JSON has one kind of number, but serde gets `u64`, `i64` or `f64` by the value,
//! so that `[0, 0.5]` or `[1, -1]` would be no array. Other types keep their numbers apart, as an untagged enum needs.

use array_core::{DynArray, Result};

use super::column::{Cells, Column};
use super::number::NumberType;

/// Whether `type_name` is that of a JSON value or number.
pub fn is_json(type_name: &str) -> bool {
    type_name.trim_start_matches('&').starts_with("serde_json::")
}

/// Gives the numbers of both columns one type, if that holds them all exactly.
pub fn unify(first: &mut Column, second: &mut Column) {
    use NumberType::{F64, I64, U64};
    match (&mut first.cells, &mut second.cells) {
        (Cells::Rows { items, width, .. }, Cells::Rows { items: others, width: other_width, .. })
            if width == other_width =>
        {
            unify(items, others)
        }
        (Cells::Numbers(kind, bytes), Cells::Numbers(other_kind, others)) => match (*kind, *other_kind) {
            (U64, I64 | F64) | (I64, F64) => _ = convert(kind, bytes, *other_kind),
            (I64 | F64, U64) | (F64, I64) => _ = convert(other_kind, others, *kind),
            _ => {}
        },
        _ => {}
    }
}

/// Leaves the numbers as they are if one would change.
fn convert(kind: &mut NumberType, bytes: &mut Vec<u8>, wanted: NumberType) -> Result<()> {
    let numbers = DynArray::from_bytes([bytes.len() / kind.size()], kind.dtype(), bytes.clone())?;
    *bytes = numbers.astype_checked(&wanted.dtype())?.into_bytes()?;
    *kind = wanted;
    Ok(())
}
