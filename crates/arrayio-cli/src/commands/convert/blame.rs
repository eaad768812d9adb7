//! Names the object at which a copy failed.

use anyhow::Error;
use arrayio::ErrorKind;

use crate::escape::escaped;

/// Advises `--exclude`, unless the cause lies with the system, as a full disk does.
pub fn blame(error: Error, path: &[u8]) -> Error {
    let advice = match error.downcast_ref::<arrayio::Error>().map(arrayio::Error::kind) {
        Some(ErrorKind::Io) => "",
        // Without the root group or a lone array, nothing would be left.
        Some(ErrorKind::Corrupt) if path == b"/" => " (--salvage copies what is intact of HDF5)",
        _ if path == b"/" => "",
        Some(ErrorKind::Corrupt) => " (--exclude leaves it out, and --salvage copies what is intact of HDF5)",
        _ => " (--exclude leaves it out)",
    };
    error.context(format!("{} cannot be copied{advice}", subject(path)))
}

/// A lone array has the root's path, which would tell its user nothing.
pub fn subject(path: &[u8]) -> String {
    if path == b"/" { "the input".into() } else { escaped(path) }
}
