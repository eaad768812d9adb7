//! The names by which netCDF keeps its books in an HDF5 file, and those that it allows its users (NetCDF Users Guide,
//! "The NetCDF-4 Format").

use array_core::Result;
use array_core::internal::ensure;
use h5_read::{Attribute, Node};

pub const PROPERTIES: &str = "_NCProperties";
pub const CLASSIC_MODEL: &str = "_nc3_strict";
pub const DIMENSION_ID: &str = "_Netcdf4Dimid";
pub const IDS_OF_AXES: &str = "_Netcdf4Coordinates";
pub const DIMENSION_LIST: &str = "DIMENSION_LIST";
pub const FILL_VALUE: &str = "_FillValue";

/// How a scale's name starts if the dimension has no coordinate variable. Its length follows.
pub const BARE: &str = "This is a netCDF dimension but not a netCDF variable.";

/// Comes before the name of a variable that is called like a dimension and is not its coordinate.
pub const NOT_A_COORDINATE: &str = "_nc4_non_coord_";

const HIDDEN: [&str; 8] =
    [PROPERTIES, CLASSIC_MODEL, DIMENSION_ID, IDS_OF_AXES, DIMENSION_LIST, "REFERENCE_LIST", "CLASS", "NAME"];

const MAX_NAME_BYTES: usize = 256;

pub fn is_hidden(attribute: &str) -> bool {
    HIDDEN.contains(&attribute)
}

pub fn shown_attributes(object: &Node) -> Result<Vec<Attribute>> {
    Ok(object.attrs_by_creation()?.into_iter().filter(|attribute| !is_hidden(attribute.name())).collect())
}

pub fn check(name: &str) -> Result<()> {
    let starts_well =
        name.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_' || !first.is_ascii());
    let is_valid = starts_well && !name.ends_with(' ') && !name.contains(|c: char| c == '/' || c.is_ascii_control());
    ensure!(is_valid && name.len() <= MAX_NAME_BYTES, InvalidInput, "netCDF does not allow the name {name:?}");
    Ok(())
}

/// With a slash before each name. The root is the empty text.
pub fn absolute(path: &str) -> String {
    path.split('/').filter(|name| !name.is_empty()).flat_map(|name| ["/", name]).collect()
}

/// The group and the name of an absolute path.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or_default()
}
