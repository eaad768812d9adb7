//! Values as arrays that are read in parts. One that is no array is an error of kind `TypeMismatch`.
//!
//! The properties of MATLAB's classes are documented by foreverallama/matio, in `docs/field_contents.md`.

mod categories;
mod cells;
mod characters;
mod columns;
mod properties;
mod strings;
mod table;
mod times;

use array_core::{Decoded, Result};
pub use characters::utf16_units;
pub use table::stored_columns;

use crate::stored::{Form, Stored};

pub fn of(value: &Stored) -> Result<Decoded> {
    match (&value.form, &*value.class) {
        (Form::Object, "table") => table::records(value),
        _ => columns::of(value),
    }
}

/// What MATLAB's `size` gives.
pub fn shape_of(value: &Stored) -> Result<Vec<u64>> {
    let shape_of = |name| Ok(properties::get(value, name)?.map_or(vec![0, 0], |property| property.shape));
    match (&value.form, &*value.class) {
        (Form::Object, "string") => strings::shape(value),
        (Form::Object, "datetime") => shape_of("data"),
        (Form::Object, "duration") => shape_of("millis"),
        (Form::Object, "categorical") => shape_of("codes"),
        (Form::Object, "table") => table::shape(value),
        _ => Ok(value.shape.clone()),
    }
}
