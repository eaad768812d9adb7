//! array-core against arithmetic, Rust's own casts, and values from NumPy.

mod columns;
mod conversion;
mod copying;
#[cfg(feature = "derive")]
mod derive;
mod display;
#[cfg(feature = "derive")]
mod fields;
mod files;
mod interop;
mod locks;
mod meanings;
mod replacing;
mod run_time;
mod selection;
mod slices;
mod times;
mod workers;
