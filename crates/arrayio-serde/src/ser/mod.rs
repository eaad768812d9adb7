//! Turns any `Serialize` value into groups and arrays, in one pass.
//!
//! Whether a value becomes a group or a row of an array depends on the values after it. So a serializer returns what
//! could still be a row to its parent, as a `Column` of one value. Anything else it writes at once, after its parents
//! have made their groups. No more than one array is in memory at a time.

// Each module uses only those before it in this order: number, column, append, time, json_numbers, slot, key,
// members, items, value.
mod append;
mod column;
mod items;
mod json_numbers;
mod key;
mod members;
mod number;
mod slot;
mod time;
mod value;

use serde::Serialize;
pub use slot::Sink;

use crate::failure::Result;

/// Writes `value` at `path`, which is empty for the root.
pub fn write<T: Serialize + ?Sized>(sink: &mut dyn Sink, path: &str, value: &T) -> Result<()> {
    let target = slot::Target::Slot(slot::Slot::new(sink, path.into(), false));
    value.serialize(value::ValueSerializer::new(target)).map(drop)
}
