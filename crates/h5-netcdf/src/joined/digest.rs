//! A hash of what an array's values mean, by which files are compared without being open together.

use std::hash::{DefaultHasher, Hash, Hasher};

use array_core::{ReadArray, Result, Value};

use super::coding::Coding;
use crate::cf::numbers::Number;

const BLOCK_BYTES: u64 = 16 << 20;

/// It is the same however the values are stored.
pub fn digest(array: &impl ReadArray, coding: &Coding) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    let numbers = coding.numbers_to_compare();
    // The blocks do not follow the array's chunks, which may differ between the files.
    for block in array.blocks(BLOCK_BYTES).aligned_to(&[]) {
        let values = array.read_slice_dyn(block.selection())?;
        match &numbers {
            Some(numbers) => numbers
                .decode_with(&values, |number| Ok(bits_of(number)))?
                .iter()
                .for_each(|bits| bits.hash(&mut hasher)),
            None => values.values().for_each(|value| add_value(value, &mut hasher)),
        }
    }
    Ok(hasher.finish())
}

/// Equal numbers give equal bits, whatever their types.
fn bits_of(number: Option<Number>) -> (bool, u64) {
    match number {
        Some(Number::Int(value)) if value as f64 as i128 != value => (true, value as u64),
        Some(Number::Int(value)) => (false, (value as f64).to_bits()),
        // Adding zero turns -0.0 into 0.0.
        Some(Number::Float(value)) if !value.is_nan() => (false, (value + 0.0).to_bits()),
        _ => (false, f64::NAN.to_bits()),
    }
}

fn add_value(value: Value<'_>, hasher: &mut DefaultHasher) {
    match value {
        Value::String(text) => text.hash(hasher),
        Value::Int(number) => number.hash(hasher),
        Value::UInt(number) => number.hash(hasher),
        Value::Float(number) => bits_of(Some(Number::Float(number))).hash(hasher),
        Value::Record(record) => record.iter().for_each(|(_, member)| add_value(member, hasher)),
        Value::List(items) => {
            items.len().hash(hasher);
            items.for_each(|item| add_value(item, hasher));
        }
        other => format!("{other:?}").hash(hasher),
    }
}
