//! The names that netCDF allows and shows (NetCDF Users Guide, "The NetCDF-4 Format").

use array_core::Result;
use array_core::internal::ensure;
use h5_conventions::netcdf::is_hidden;
use h5_read::{Attribute, Node};

const MAX_NAME_BYTES: usize = 256;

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

/// The path as the model has it, with a slash before each name. That of the root is empty.
pub fn absolute(path: &str) -> String {
    path.split('/').filter(|name| !name.is_empty()).flat_map(|name| ["/", name]).collect()
}

/// The group and the name of an absolute path.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or_default()
}
