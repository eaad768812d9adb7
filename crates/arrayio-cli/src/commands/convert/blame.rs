//! Names the object at which a copy failed.

use anyhow::Error;
use arrayio::ErrorKind;

use crate::escape::escaped;

/// Advises `--exclude`, unless the cause lies with the system, as a full disk does.
pub fn blame(error: Error, path: &[u8]) -> Error {
    let is_io = error.downcast_ref::<arrayio::Error>().is_some_and(|error| error.kind() == ErrorKind::Io);
    let advice = if is_io { "" } else { " (--exclude leaves it out)" };
    error.context(format!("{} cannot be copied{advice}", escaped(path)))
}
