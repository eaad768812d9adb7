//! The read engine: how stored bytes get from a source into a result, selected, converted and on all cores.

pub(crate) mod convert;
pub(crate) mod copy;
pub(crate) mod memory;
mod pages;
pub(crate) mod parallel;
pub(crate) mod read;
pub(crate) mod source;
