//! array-core against arithmetic, Rust's own casts, and values from NumPy.

mod conversion;
mod copying;
#[cfg(feature = "derive")]
mod derive;
mod files;
mod interop;
mod selection;
mod workers;
