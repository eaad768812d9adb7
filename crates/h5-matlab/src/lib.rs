#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod classes;
mod file;
mod sparse;
mod tree;
mod value;
mod variable;
mod writer;

pub use array_core::*;

pub use crate::file::File;
pub use crate::sparse::Sparse;
pub use crate::value::{Struct, Value};
pub use crate::variable::Variable;
pub use crate::writer::Writer;
