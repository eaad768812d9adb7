//! Groups, datasets and attributes, as one snapshot of a file has them.
//!
//! Each public call wraps a plain read in what [`retry`] offers. All that the layers above add to that comes through the
//! traits of [`mode`].

pub(crate) mod attribute;
pub(crate) mod container;
pub(crate) mod dataset;
pub(crate) mod datatype;
pub(crate) mod elements;
pub(crate) mod group;
pub(crate) mod mode;
pub(crate) mod name;
pub(crate) mod node;
pub mod path;
pub(crate) mod pointers;
pub(crate) mod region;
pub(crate) mod retry;
pub(crate) mod times;
pub(crate) mod virtual_dataset;
