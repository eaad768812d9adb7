//! Names the object at which a copy failed.

use anyhow::Error;
use arrayio::ErrorKind;

use crate::escape::escaped;

/// Advises `--exclude`, unless the cause lies with the system, as a full disk does.
pub fn blame(error: Error, path: &[u8]) -> Error {
    let advice = match error.downcast_ref::<arrayio::Error>().map(arrayio::Error::kind) {
        Some(ErrorKind::Io) => "",
        Some(ErrorKind::Corrupt) => " (--exclude leaves it out, and --salvage copies what is intact of HDF5)",
        _ => " (--exclude leaves it out)",
    };
    error.context(format!("{} cannot be copied{advice}", escaped(path)))
}
