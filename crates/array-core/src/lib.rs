#![doc = include_str!("../README.md")]

mod array;
mod convert;
mod copy;
mod dtype;
mod dyn_array;
mod element;
mod error;
mod heap;
mod interop;
mod limits;
mod memory;
mod output;
mod pages;
mod parallel;
mod raw;
mod read;
mod reference;
mod selection;
mod shape;
mod source;
mod value;

pub use array::{Array, ArrayView};
#[cfg(feature = "derive")]
pub use array_derive::Element;
pub use dtype::{
    ByteOrder, DType, Encoding, Field, FloatFormat, FloatType, IntType, Kind, Padding, StringType, TimeBase, TimeUnit,
    Variant,
};
pub use dyn_array::DynArray;
pub use element::Element;
pub use error::{Error, ErrorKind, Result};
pub use limits::{Limit, Limits};
pub use raw::ToArray;
pub use read::{Block, Blocks, Projection, ReadArray};
pub use reference::{Reference, ReferenceKind};
pub use selection::{Selection, Selector};
pub use shape::ToShape;
pub use source::{FileSource, Mapping, MappingMut, MemorySource, Source};
pub use value::{Record, Value, Values};

/// For arrayio's own crates and the derive. Nothing here is stable.
#[doc(hidden)]
pub mod internal {
    pub use crate::convert::Mode;
    pub use crate::copy::strided::repeat;
    pub use crate::copy::{Batch, Piece, ReadForward, Run, Tile, Tiles, Tiling, transpose};
    pub use crate::element::{Storable, derive, view, view_mut};
    pub use crate::error::Context;
    pub use crate::heap::{Heap, Resolve, Store, for_each_pointer};
    pub use crate::memory::{Plain, copied, owned, reserve, scratch_bytes, to_usize, with_capacity, zeroed_bytes};
    pub use crate::output::{AtomicFile, write_all_at};
    pub use crate::raw::RawArray;
    pub use crate::read::backend::{Backend, read_dyn};
    pub use crate::read::target::Target;
    pub use crate::reference::Referent;
    pub use crate::selection::{Axis, Plan};
    pub use crate::shape::{Dims, byte_count, element_count, slab_shape, strides};
    pub use crate::source::{Input, InputReader};
    pub use crate::{__bail as bail, __ensure as ensure, __error as error};

    pub mod parallel {
        pub use crate::parallel::{WORTHWHILE_BYTES, for_each, lock, map_in_order, threads};
    }
}
