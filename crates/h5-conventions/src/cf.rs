//! The attributes that say what a variable's numbers mean (CF Conventions, sections 2.5.1, 3.5, 4, 7 and 8.1).

use array_core::{Kind, ReadArray, Result, Value};
use h5_read::{Dataset, Node};

pub const FILL_VALUE: &str = "_FillValue";
pub const MISSING_VALUE: &str = "missing_value";
pub const VALID_RANGE: &str = "valid_range";
pub const VALID_MIN: &str = "valid_min";
pub const VALID_MAX: &str = "valid_max";
pub const SCALE_FACTOR: &str = "scale_factor";
pub const ADD_OFFSET: &str = "add_offset";
pub const UNSIGNED: &str = "_Unsigned";
pub const ENCODING: &str = "_Encoding";
pub const UNITS: &str = "units";
pub const CALENDAR: &str = "calendar";

/// The attributes by which a coordinate names the variable that holds the edges of its cells.
pub const BOUNDS: [&str; 2] = ["bounds", "climatology"];
/// The attributes that list the numbers of a variable of flags.
pub const FLAGS: [&str; 2] = ["flag_values", "flag_masks"];
/// The attributes that are text, even where it looks like a number, as the units `1` do.
pub const TEXTS: [&str; 23] = [
    "Conventions",
    ENCODING,
    UNSIGNED,
    "ancillary_variables",
    "axis",
    "bounds",
    CALENDAR,
    "cell_measures",
    "cell_methods",
    "climatology",
    "comment",
    "coordinates",
    "flag_meanings",
    "grid_mapping",
    "history",
    "institution",
    "long_name",
    "positive",
    "references",
    "source",
    "standard_name",
    "title",
    UNITS,
];
/// The attributes that list the numbers which stand for missing data.
pub const MARKS: [&str; 2] = [FILL_VALUE, MISSING_VALUE];
/// The attributes that bound the valid numbers. [`valid_range`] combines them.
pub const VALID_BOUNDS: [&str; 3] = [VALID_RANGE, VALID_MIN, VALID_MAX];
/// The attributes by which decoding masks or changes stored numbers.
pub const PACKING: [&str; 8] =
    [FILL_VALUE, MISSING_VALUE, VALID_RANGE, VALID_MIN, VALID_MAX, SCALE_FACTOR, ADD_OFFSET, UNSIGNED];
/// Equal coordinates stand for different positions if one of these differs.
pub const COORDINATE_MEANING: [&str; 4] = [UNITS, CALENDAR, SCALE_FACTOR, ADD_OFFSET];
/// Equal numbers mean different things if one of these differs, so arrays that are joined must agree in them.
pub const MEANING: [&str; 13] = [
    FILL_VALUE,
    UNSIGNED,
    ADD_OFFSET,
    CALENDAR,
    "flag_masks",
    "flag_meanings",
    "flag_values",
    MISSING_VALUE,
    SCALE_FACTOR,
    UNITS,
    VALID_MAX,
    VALID_MIN,
    VALID_RANGE,
];

/// The least and the greatest valid number, where there is one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ValidRange<T> {
    pub min: Option<T>,
    pub max: Option<T>,
}

impl<T> Default for ValidRange<T> {
    fn default() -> Self {
        Self { min: None, max: None }
    }
}

/// A `valid_range` of two numbers overrules `valid_min` and `valid_max`. `numbers_in` gives the numbers of an attribute,
/// and none for one that is absent.
pub fn valid_range<T: Copy, E>(
    mut numbers_in: impl FnMut(&'static str) -> Result<Vec<T>, E>,
) -> Result<ValidRange<T>, E> {
    Ok(match numbers_in(VALID_RANGE)?[..] {
        [min, max] => ValidRange { min: Some(min), max: Some(max) },
        _ => ValidRange { min: numbers_in(VALID_MIN)?.first().copied(), max: numbers_in(VALID_MAX)?.first().copied() },
    })
}

/// The names or paths of the datasets that an object calls its coordinates or their bounds. `axes` is NeXus's attribute.
pub fn named_coordinates(object: &Node) -> Vec<String> {
    let attributes = ["axes", "bounds", "climatology", "coordinates"].into_iter();
    let lists = attributes.filter_map(|name| object.attr(name).ok()?.read::<String>().ok()).flatten();
    lists.flat_map(|list| list.split([' ', ',', ':']).map(String::from).collect::<Vec<_>>()).collect()
}

/// Whether a dataset's own attributes show that it holds positions or times.
pub fn is_marked_as_coordinate(dataset: &Dataset) -> bool {
    let text = |name: &str| dataset.attr(name).and_then(|attr| attr.read_scalar::<String>()).unwrap_or_default();
    let units = text(UNITS);
    let is_position =
        units.starts_with("degree") && ["north", "east", "_N", "_E"].iter().any(|end| units.ends_with(end));
    is_position || units.contains(" since ") || !text("axis").is_empty()
}

/// Whether a dataset has attributes by which decoding changes its numbers.
pub fn has_packing(dataset: &Dataset) -> Result<bool> {
    let is_nan = |name| {
        let values = dataset.attr(name).and_then(|attribute| attribute.read_dyn());
        values.is_ok_and(|values| values.values().all(|value| matches!(value, Value::Float(x) if x.is_nan())))
    };
    if matches!(dataset.dtype().kind(), Kind::Int(_) | Kind::Float(_) | Kind::Enum(..)) {
        for name in PACKING {
            if dataset.has_attr(name)? && !is_nan(name) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
