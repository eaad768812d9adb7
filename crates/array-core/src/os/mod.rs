//! What needs an operating system: files, mappings and atomic output. The model and the engine build without it.

#[cfg(target_os = "linux")]
mod direct;
pub(crate) mod file_source;
pub(crate) mod mapping;
pub(crate) mod output;
