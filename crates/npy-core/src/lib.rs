#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod bfloat16;
mod file;
mod header;
mod reader;
mod view;
mod write;

pub use array_core::internal::element_of::npy_core::Element;
pub use array_core::{
    Array, ArrayView, Block, Blocks, ByteOrder, Columns, DType, Decoded, DynArray, DynArrayView, Encoding, Error,
    ErrorKind, Field, FileSource, FloatFormat, FloatType, IntType, Kind, Limit, Limits, Mapping, MappingMut,
    MemorySource, OutputFile, Padding, Projection, ReadArray, Record, Reference, ReferenceKind, Result, Selection,
    Selector, Slice, Source, Storable, StringType, TimeBase, TimeUnit, ToArray, ToShape, Value, Values, Variant,
    cancellable, sel, single_threaded,
};
pub use bfloat16::{bfloat16_as_void, void_as_bfloat16};
pub use file::{File, OpenOptions, load};
pub use header::Header;
pub use header::descr::parse_descr;
pub use reader::{Reader, StreamArray};
pub use view::View;
pub use write::{Appender, WriteOptions, Writer, descr, dtype_for, save, type_string};

/// For arrayio's own crates and the derive. Nothing here is stable.
#[doc(hidden)]
pub mod internal {
    pub use array_core::internal::derive;

    pub use crate::header::MAGIC;
    pub use crate::write::{BlockEncoder, Output};
}
