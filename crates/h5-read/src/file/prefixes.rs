//! The folders in which libhdf5's environment variables have other files looked for first.
//!
//! They are described with `H5Lcreate_external`, `H5Pset_virtual_prefix` and `H5Pset_efile_prefix`.

use std::env;
use std::path::{Path, PathBuf};

use crate::objects::Role;

/// At the start of a prefix, this stands for the folder of the file that holds the name. libhdf5 takes it
/// literally for links.
const ORIGIN: &str = "${ORIGIN}";

/// The folders for files in this `role`, in the order of the search. `origin` is the folder of the naming file.
pub(super) fn prefixes(role: Role, origin: Option<&Path>) -> Vec<PathBuf> {
    let variable = match role {
        Role::Linked => "HDF5_EXT_PREFIX",
        Role::VirtualSource => "HDF5_VDS_PREFIX",
        Role::RawData => "HDF5_EXTFILE_PREFIX",
        Role::Part => return Vec::new(),
    };
    let Some(value) = env::var_os(variable) else { return Vec::new() };
    let listed = if role == Role::RawData { vec![value.into()] } else { env::split_paths(&value).collect() };
    let expand = |prefix: PathBuf| match prefix.strip_prefix(ORIGIN) {
        Ok(rest) if role != Role::Linked => origin.map(|origin| origin.join(rest)),
        _ => std::path::absolute(prefix).ok(),
    };
    listed.into_iter().filter_map(expand).collect()
}
