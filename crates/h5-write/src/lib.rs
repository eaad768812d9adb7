#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// Each of `store`, `index`, `engine`, `writer` and `copy` uses only those before it.
mod copy;
mod engine;
mod index;
mod store;
mod writer;

#[doc(hidden)]
pub use array_core::internal;
pub use array_core::internal::element_of::h5_write::Element;
pub use array_core::{
    Array, ArrayView, Block, Blocks, ByteOrder, Columns, DType, Decoded, DynArray, DynArrayView, Encoding, Error,
    ErrorKind, Field, FileSource, FloatFormat, FloatType, IntType, Kind, Limit, Limits, Locking, Mapping, MemorySource,
    OutputFile, Padding, Projection, ReadArray, Record, Reference, ReferenceKind, Result, Selection, Selector, Slice,
    Source, Storable, StringType, TimeBase, TimeUnit, ToArray, ToShape, Value, Values, Variant, cancellable, sel,
    single_threaded,
};
#[doc(hidden)]
pub use copy::{ArrayDefaults, matlab, with_item_axes, written_parts};
pub use copy::{CopyBuilder, CopyEvent, CopyNote, CopySource, Subset};
#[doc(hidden)]
pub use engine::TypeChoice;
pub use engine::dataset::{ChunkEncoder, EncodedChunks, VirtualSource};
pub use engine::{Handle, ObjectKind, Place};
pub use h5_filters::filter;
pub use h5_filters::{
    Backend, Bitshuffle, BloscCompressor, BloscShuffle, ChunkInfo, Codec, Registry, StoredFilter, Zfp,
};
pub use h5_format::StoredType;
pub use h5_read::{Dataset, Datatype, File, FillTime, Group, Node, Object, OpenOptions, Times, VirtualMapping};
pub use store::{Format, Locality, Reservation, Storage};
pub use writer::{
    DatasetBuilder, DatatypeBuilder, GroupBuilder, Location, MaxExtent, RepairOptions, Repairs, ToDatatype, Unnamed,
    WriteOptions, Writer,
};
