#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod array;
mod attributes;
mod chunks;
mod concat;
mod contents;
mod dimensions;
mod fill;
mod hdf5;
mod indexing;
mod inline;
mod json;
mod notes;
mod numpy;
mod set;
mod types;

pub use array_core::{Error, ErrorKind, Result};

pub use crate::notes::{Note, NoteKind};
pub use crate::set::{Input, Part, ReferenceSet};
