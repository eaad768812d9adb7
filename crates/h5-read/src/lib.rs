#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod attribute;
mod chunk_index;
mod container;
mod dataset;
mod datatype;
#[doc(hidden)]
pub mod editing;
mod elements;
mod file;
mod filters;
mod group;
mod hyperslab;
mod live;
mod name;
mod object;
mod options;
mod other_files;
mod parts;
pub mod path;
mod pointers;
mod region;
mod salvage;
mod store;
mod structure;
mod times;
mod virtual_dataset;

pub use array_core::internal::Locking;
pub use array_core::*;
pub use h5_filters::{Backend, Call, ChunkInfo, Filter, Registry, StoredFilter};
pub use h5_format::StoredType;

pub use crate::attribute::Attribute;
pub use crate::dataset::{Chunk, Dataset, ExternalFile, Layout};
pub use crate::datatype::Datatype;
pub use crate::file::File;
pub use crate::group::{Entries, Entry, Group, Link, Walk};
pub use crate::object::{Node, Object, ObjectId};
pub use crate::options::OpenOptions;
pub use crate::other_files::OtherFiles;
pub use crate::region::Region;
pub use crate::salvage::Loss;
pub use crate::times::Times;
pub use crate::virtual_dataset::{HyperslabAxis, MissingSource, StoredSelection, VirtualMapping};
