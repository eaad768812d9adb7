//! The attributes and names of netCDF's bookkeeping.

use array_core::{Array, ReadArray, Result};
use h5_read::{Dataset, File, Node};

use crate::scales::{CLASS, DIMENSION_LIST, NAME, REFERENCE_LIST};

pub const PROPERTIES: &str = "_NCProperties";
pub const CLASSIC_MODEL: &str = "_nc3_strict";
/// The id of the dimension that a scale stands for.
pub const DIMENSION_ID: &str = "_Netcdf4Dimid";
/// The ids of a variable's dimensions.
pub const IDS_OF_AXES: &str = "_Netcdf4Coordinates";

/// Comes before the name of a variable that is called like a dimension and is not its coordinate.
pub const NOT_A_COORDINATE: &str = "_nc4_non_coord_";

/// How a scale's name starts if the dimension has no coordinate variable. Its length follows.
pub(super) const BARE: &str = "This is a netCDF dimension but not a netCDF variable.";

/// Whether netCDF keeps an attribute from its users.
pub fn is_hidden(attribute: &str) -> bool {
    [PROPERTIES, CLASSIC_MODEL, DIMENSION_ID, IDS_OF_AXES, DIMENSION_LIST, REFERENCE_LIST, CLASS, NAME]
        .contains(&attribute)
}

/// Whether the root's attributes show that netCDF wrote the file.
pub fn has_root_mark(file: &File) -> Result<bool> {
    Ok(file.has_attr(PROPERTIES)? || file.has_attr(CLASSIC_MODEL)?)
}

/// The name of the scale that stands for a dimension without a coordinate variable.
pub fn bare_scale_name(length: u64) -> String {
    format!("{BARE}{length:10}")
}

/// Whether a dataset only stands for a dimension, and holds no values.
pub fn is_bare_scale(dataset: &Dataset) -> bool {
    matches!(dataset.scale_name(), Ok(Some(name)) if name.starts_with(BARE))
}

/// Whether a dataset or one of its scales has a mark that only netCDF makes. Damage hides a mark.
pub fn is_marked(dataset: &Dataset) -> bool {
    let has_own_mark = |dataset: &Dataset| {
        [DIMENSION_ID, IDS_OF_AXES].iter().any(|name| dataset.has_attr(name).unwrap_or(false)) || is_bare_scale(dataset)
    };
    let has_marked_scale = |axis| dataset.scales(axis).is_ok_and(|scales| scales.iter().any(has_own_mark));
    has_own_mark(dataset) || (0..dataset.shape().len()).any(has_marked_scale)
}

/// The object's [`DIMENSION_ID`], if it has one.
pub fn stated_id(object: &Node) -> Result<Option<i32>> {
    Ok(ids_in(object, DIMENSION_ID)?.and_then(|ids| ids.first().copied()))
}

pub(super) fn ids_in(object: &Node, attribute: &str) -> Result<Option<Vec<i32>>> {
    if !object.has_attr(attribute)? {
        return Ok(None);
    }
    object.attr(attribute)?.checked().read().map(Array::into_vec).map(Some)
}
