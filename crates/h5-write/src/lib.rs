#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod attribute;
mod audit;
mod copy;
mod dataset;
mod datatype;
mod file;
mod group;
mod index;
mod location;
mod missing_values;
mod object;
mod options;
mod paths;
mod references;
mod removal;
mod scales;
mod staging;
mod view;
mod writer;

pub use array_core::internal::Locking;
pub use array_core::*;
pub use copy::{CopyBuilder, CopyEvent, CopyNote, CopySource, Subset};
pub use dataset::{DatasetBuilder, VirtualSource};
pub use datatype::{DatatypeBuilder, ToDatatype};
pub use file::Storage;
pub use group::GroupBuilder;
pub use h5_filters::{
    Backend, Bitshuffle, BloscCompressor, BloscShuffle, Call, ChunkInfo, Codec, Filter, Registry, StoredFilter, Zfp,
};
pub use h5_format::StoredType;
pub use location::{Handle, Location, Place, Unnamed};
pub use options::{Format, WriteOptions};
pub use writer::Writer;
