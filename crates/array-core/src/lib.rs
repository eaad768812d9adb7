#![doc = include_str!("../README.md")]

mod engine;
mod model;
mod os;

#[cfg(feature = "derive")]
pub use array_derive::Element;
pub use engine::cancel::cancellable;
pub use engine::read::{Block, Blocks, Decoded, Projection, ReadArray, Rechunked, Slice};
pub use engine::single_thread::single_threaded;
pub use engine::source::{MemorySource, Source};
pub use model::array::{Array, ArrayView};
pub use model::dtype::{
    ByteOrder, DType, Encoding, Field, FloatFormat, FloatType, IntType, Kind, Padding, StringType, TimeBase, TimeUnit,
    Variant,
};
pub use model::dyn_array::DynArray;
pub use model::dyn_view::DynArrayView;
pub use model::element::Element;
pub use model::error::{Error, ErrorKind, Result};
pub use model::limits::{Limit, Limits};
pub use model::raw::ToArray;
pub use model::reference::{Reference, ReferenceKind};
pub use model::selection::{Selection, Selector};
pub use model::shape::ToShape;
pub use model::value::{Record, Value, Values};
pub use os::{
    close::check_close,
    file_source::FileSource,
    fork::generation as fork_generation,
    lock::Locking,
    mapping::{Mapping, MappingMut},
    output_file::OutputFile,
};

/// For arrayio's own crates and the derive. Nothing here is stable.
#[doc(hidden)]
pub mod internal {
    pub use crate::engine::convert::Mode;
    pub use crate::engine::copy::strided::repeat;
    pub use crate::engine::copy::{Batch, Piece, ReadForward, Run, Tile, Tiles, Tiling, transpose};
    pub use crate::engine::memory::{
        Plain, copied, owned, reserve, scratch_bytes, to_usize, with_capacity, zeroed_bytes,
    };
    pub use crate::engine::read::backend::{Backend, StoredOrder, read_dyn};
    pub use crate::engine::read::target::Target;
    pub use crate::engine::source::{Input, InputReader};
    pub use crate::model::dtype::typestr;
    pub use crate::model::element::{Storable, derive, view, view_mut};
    pub use crate::model::error::Context;
    pub use crate::model::heap::{Heap, Resolve, Store, for_each_pointer};
    pub use crate::model::home::Home;
    pub use crate::model::raw::RawArray;
    pub use crate::model::reference::Referent;
    pub use crate::model::selection::{Axis, Plan};
    pub use crate::model::shape::{Dims, byte_count, element_count, slab_shape, strides};
    pub use crate::model::text_widths::TextWidths;
    pub use crate::os::{
        lock::{LockedFile, Locking, has_our_writer, refuse_foreign_writer, refuse_unready_file},
        per_process::PerProcess,
        positional::{read_exact_at, write_all_at},
        writer_file::{Existing, WriterFile},
    };
    pub use crate::{__bail as bail, __ensure as ensure, __error as error};

    pub mod parallel {
        pub use crate::engine::parallel::{WORTHWHILE_BYTES, for_each, lock, map_in_order, threads};
    }
}
