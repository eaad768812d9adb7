//! What needs an operating system: files, mappings, locks and atomic output. In WebAssembly, which has none, every
//! call that takes a path is an error.

pub(crate) mod bulk;
pub(crate) mod close;
mod descriptors;
#[cfg(target_os = "linux")]
mod direct;
pub(crate) mod file_source;
mod identity;
pub(crate) mod lock;
pub(crate) mod mapping;
mod open;
pub(crate) mod output_file;
mod overwritten;
pub(crate) mod positional;
mod replace;
pub(crate) mod stat;
mod temporary;
pub(crate) mod writer_file;
