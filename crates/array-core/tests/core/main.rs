//! array-core against arithmetic, Rust's own casts, and values from NumPy.

mod conversion;
mod copying;
#[cfg(feature = "derive")]
mod derive;
mod files;
mod interop;
mod locks;
mod meanings;
mod replacing;
mod run_time;
mod selection;
mod slices;
mod workers;
