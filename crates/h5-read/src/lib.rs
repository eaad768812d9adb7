#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// Each module uses only those before it in this order: store, structure, objects, modes, file.
mod file;
mod modes;
mod objects;
mod store;
mod structure;

// The code of `#[derive(Element)]` finds it here in a crate that depends on h5-read alone.
#[doc(hidden)]
pub use array_core::internal;
pub use array_core::internal::element_of::h5_read::Element;
pub use array_core::{
    Array, Block, Blocks, ByteOrder, Columns, DType, Decoded, DynArray, Encoding, Error, ErrorKind, Field, FileSource,
    FloatFormat, FloatType, IntType, Kind, Limit, Limits, Locking, Mapping, MemorySource, Padding, Projection,
    ReadArray, Record, Reference, ReferenceKind, Result, Selection, Selector, Slice, Source, Storable, StringType,
    TimeBase, TimeUnit, ToArray, ToShape, Value, Values, Variant, cancellable, sel, single_threaded,
};
pub use h5_filters::{Backend, ChunkInfo, Registry, StoredFilter, filter};
pub use h5_format::StoredType;

pub use crate::file::File;
pub use crate::file::options::OpenOptions;
pub use crate::file::other_files::OtherFiles;
pub use crate::file::settings::FileSettings;
pub use crate::modes::salvage::Loss;
pub use crate::objects::{
    AllocationTime, Attribute, Chunk, Combine, Dataset, Dataspace, Datatype, Entries, Entry, ExternalFile, FillTime,
    Group, HyperslabAxis, Layout, Link, MissingSource, Node, Object, ObjectId, Region, SourcePart, StoredSelection,
    Times, VirtualMapping, Walk, path,
};

/// What h5-write needs to read the file that it changes, so that look-ups, walks and limits exist once. Nothing here is
/// stable.
#[doc(hidden)]
pub mod editing {
    pub use crate::file::readers::Readers;
    pub use crate::modes::view::chunks::{Indexes, StoredChunks};
    pub use crate::modes::view::snapshot::{Snapshot, StoredAttribute};
    pub use crate::modes::view::{file_path_of, fills_missing, known_path_of, origin_of};
    pub use crate::objects::{Groups, Lookup, Member, Step, ViewOrigin, Watch, decode_chunk};
    pub use crate::structure::{Header, stored_filters};
}
