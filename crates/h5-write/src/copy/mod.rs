//! Copies objects of an open file into a writer.
//!
//! A copy has three steps. The [`survey`] decides what is copied, and only reads. Then all [`objects`] are made. Their
//! attributes and [`elements`] come last, since values can refer to any object.

mod assignment;
mod blocks;
mod builder;
mod by_object;
mod destination;
mod dimensions;
mod elements;
mod elsewhere;
mod event;
mod losses;
mod netcdf;
mod objects;
mod other_files;
mod paths;
mod plan;
mod pytables;
mod referents;
mod sharing;
mod spared;
mod sparse;
mod storage;
mod subset;
mod survey;
mod values;

pub use builder::{CopyBuilder, CopySource};
pub use event::{CopyEvent, CopyNote};
pub use subset::Subset;
