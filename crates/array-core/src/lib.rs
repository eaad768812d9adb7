#![doc = include_str!("../README.md")]

// Each module uses only those before it in this order: model, engine, os, interop.
mod engine;
mod interop;
mod model;
mod os;

#[cfg(feature = "derive")]
pub use array_derive::Element;
pub use engine::foreign;
pub use engine::fork::generation as fork_generation;
pub use engine::{
    Block, Blocks, Columns, Decoded, DynArray, MemorySource, Projection, ReadArray, Rechunked, Record, Rows, Slice,
    Source, Value, Values, cancellable, single_threaded,
};
pub use model::{
    Array, ArrayView, ByteOrder, DType, DynArrayView, Element, Encoding, Error, ErrorKind, Field, FloatFormat,
    FloatType, IntType, Kind, Limit, Limits, NOT_A_TIME, Padding, Reference, ReferenceKind, Result, Selection,
    Selector, Storable, StringType, TimeBase, TimeUnit, ToArray, ToShape, Variant,
};
pub use os::{
    close::check_close,
    file_source::FileSource,
    lock::Locking,
    mapping::{Mapping, MappingMut},
    output_file::OutputFile,
};

/// For arrayio's own crates and the derive. Nothing here is stable.
#[doc(hidden)]
pub mod internal {
    pub use crate::engine::{
        Backend, Input, Mode, PerProcess, Piece, ReadForward, Run, StoredOrder, Stretch, Target, Tile, Tiles, Tiling,
        read_dyn, repeat, transpose, view, view_mut,
    };
    #[cfg(feature = "serde")]
    pub use crate::interop::serde;
    pub use crate::model::{
        Axis, Context, Dims, Heap, Home, Plain, Plan, RawArray, Referent, Resolve, Storable, Store, TextWidths, bail,
        byte_count, check_broadcast, copied, derive, element_count, ensure, error, for_each_pointer, owned, reserve,
        scratch_bytes, slab_shape, strides, to_usize, typestr, with_capacity, write_escaped, zeroed_bytes,
    };
    pub use crate::os::{
        bulk::BulkWriter,
        lock::{
            ChangeCount, ask_writer_to_wait, has_our_writer, is_open_for_writing, refuse_foreign_writer,
            refuse_unready_file,
        },
        positional::{punch_hole, read_exact_at, write_all_at},
        stat::len_and_modified,
        writer_file::{Existing, WriterFile},
    };

    /// `Element` as each crate re-exports it: the one trait, and a derive whose code names that crate.
    pub mod element_of {
        macro_rules! modules {
            ($($library:ident: $derive:ident,)*) => {$(
                pub mod $library {
                    #[cfg(feature = "derive")]
                    pub use array_derive::$derive as Element;

                    pub use crate::model::Element;
                }
            )*};
        }

        modules! {
            arrayio: ArrayioElement,
            h5_matlab: H5MatlabElement,
            h5_netcdf: H5NetcdfElement,
            h5_read: H5ReadElement,
            h5_write: H5WriteElement,
            npy_core: NpyCoreElement,
            npz: NpzElement,
        }
    }

    pub mod parallel {
        pub use crate::engine::parallel::{WORTHWHILE_BYTES, for_each, lock, map_in_order, spawn, threads};
    }
}
