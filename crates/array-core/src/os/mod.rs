//! What needs an operating system: files, mappings, locks and atomic output. The model and the engine build without it.

pub(crate) mod atomic_file;
#[cfg(target_os = "linux")]
mod direct;
pub(crate) mod file_source;
pub(crate) mod fork;
pub(crate) mod lock;
pub(crate) mod mapping;
mod open;
pub(crate) mod output_file;
mod temporary;
