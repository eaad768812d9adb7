//! Copies objects of an open file into a writer, through the writer's public calls alone.
//!
//! A copy has three steps. The [`manifest`] lists what is copied, and only reads. Then all [`objects`] are made. Their
//! attributes and [`elements`] come last, since values can refer to any object.

mod array;
mod assignment;
mod axes;
mod blocks;
mod builder;
mod by_object;
mod chunks;
mod defaults;
mod destination;
mod duplicate;
mod elements;
mod event;
mod fill;
mod indirect;
mod item_axes;
mod losses;
mod manifest;
pub mod matlab;
mod netcdf;
mod objects;
mod other_files;
mod plan;
mod program;
mod references;
mod referents;
mod request;
mod reuse;
mod scale_lists;
mod scope;
mod sparse;
mod storage;
mod subset;
mod targets;

pub use builder::{CopyBuilder, CopySource};
pub use defaults::ArrayDefaults;
pub use event::{CopyEvent, CopyNote};
pub use item_axes::with_item_axes;
pub use sparse::parts_of as written_parts;
pub use subset::Subset;
