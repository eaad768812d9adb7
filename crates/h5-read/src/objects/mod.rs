//! Groups, datasets and attributes, as one snapshot of a file has them.
//!
//! Each public call wraps a plain read in what [`mod@retry`] offers. All that the layers above add to that comes through the
//! traits of [`mode`].

mod attribute;
mod container;
mod counts;
mod dataset;
mod dataspace;
mod datatype;
pub(crate) mod elements;
mod group;
mod mode;
mod name;
mod node;
pub mod path;
mod pointers;
mod region;
mod retry;
mod times;
mod virtual_dataset;

pub use attribute::Attribute;
pub(crate) use attribute::search::{decode_dense, shared_id};
pub(crate) use container::{Container, FILL_ADVICE, Opening, missing_file};
pub(crate) use dataset::chunked::Chunked;
pub(crate) use dataset::layout_of;
pub use dataset::short_chunk::decode_chunk;
pub(crate) use dataset::storage::{PartialStorage, Storage, Stored, check_stated_size, fill_bytes};
pub use dataset::{AllocationTime, Chunk, Dataset, ExternalFile, FillTime, Layout};
pub use dataspace::{Combine, Dataspace};
pub(crate) use dataspace::{Selected, push_run};
pub use datatype::Datatype;
pub(crate) use datatype::ElementType;
pub(crate) use elements::read_with;
pub use group::resolve::{Groups, Lookup, Member, Step};
pub use group::{Entries, Entry, Group, Link, Walk};
pub(crate) use group::{FirstPaths, Links, NamedLink, symbol_table_of};
pub(crate) use mode::{Follow, Mode, OtherFileAccess, Role, Round, Salvage};
pub use mode::{ViewOrigin, Watch};
pub(crate) use name::Name;
pub use node::{Node, Object, ObjectId};
pub(crate) use pointers::Pointers;
pub use region::Region;
pub(crate) use retry::{
    IsSure, at_once, being_written, if_found, if_header_is_whole, if_none_vanished, if_repeated, retry,
};
pub use times::Times;
pub(crate) use virtual_dataset::{Descent, SourceFiles, Virtual, with_given_sources};
pub use virtual_dataset::{HyperslabAxis, MissingSource, SourcePart, StoredSelection, VirtualMapping};
