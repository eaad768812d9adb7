#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![cfg_attr(not(all(feature = "h5", feature = "npz")), allow(dead_code, reason = "each format uses a part"))]

// `ser` and `de` know no format. They share `failure`, `form` and `name`, and the formats build on all of these.
pub mod bulk;
mod de;
mod failure;
mod form;
#[cfg(feature = "h5")]
pub mod h5;
mod name;
#[cfg(feature = "npz")]
pub mod npz;
mod ser;

pub use array_core::{Array, ArrayView, Element, Error, ErrorKind, Result};
