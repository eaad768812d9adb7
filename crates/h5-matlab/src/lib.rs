#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod arrays;
mod classes;
mod editor;
mod file;
mod foreign;
mod members;
mod names;
mod sparse;
mod stored;
mod storing;
mod tree;
mod value;
mod variable;
mod writer;

#[doc(hidden)]
pub use array_core::internal;
pub use array_core::internal::element_of::h5_matlab::Element;
pub use array_core::{
    Array, Block, Blocks, ByteOrder, Columns, DType, Decoded, DynArray, Encoding, Error, ErrorKind, Kind, Limit,
    Limits, ReadArray, Result, Selection, Selector, Storable, ToArray, sel,
};
pub use h5_read::Attribute;

pub use crate::editor::Editor;
pub use crate::file::File;
pub use crate::sparse::Sparse;
pub use crate::value::{Struct, Value};
pub use crate::variable::Variable;
pub use crate::writer::Writer;

/// The types of `h5-read` and `h5-write` that this crate takes or returns.
pub mod h5 {
    pub use h5_read::{File, Object};
    pub use h5_write::{CopyBuilder, Handle, WriteOptions, Writer};
}
