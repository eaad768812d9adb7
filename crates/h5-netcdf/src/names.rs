//! The names that netCDF allows and shows (NetCDF Users Guide, "The NetCDF-4 Format").

use array_core::Result;
use h5_conventions::netcdf::is_hidden;
pub use h5_conventions::netcdf::names::check;
use h5_read::{Attribute, Node};

pub fn shown_attributes(object: &Node) -> Result<Vec<Attribute>> {
    Ok(object.attrs_by_creation()?.into_iter().filter(|attribute| !is_hidden(attribute.name())).collect())
}

/// The path as the model has it, with a slash before each name. That of the root is empty.
pub fn absolute(path: &str) -> String {
    path.split('/').filter(|name| !name.is_empty()).flat_map(|name| ["/", name]).collect()
}

/// The group and the name of an absolute path.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or_default()
}
