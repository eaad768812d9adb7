#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod cf;
mod file;
mod model;
mod names;
mod types;
mod variable;
mod write;

pub use array_core::*;
pub use h5_read::Attribute;

pub use crate::cf::{Times, has_packing, is_padded};
pub use crate::file::{File, Group};
pub use crate::model::Dimension;
pub use crate::variable::Variable;
pub use crate::write::{VariableBuilder, Writer};
