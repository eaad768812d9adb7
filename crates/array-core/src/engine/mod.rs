//! The read engine: how stored bytes get from a source into a result, selected, converted and on all cores.

pub(crate) mod cancel;
pub(crate) mod convert;
pub(crate) mod copy;
pub(crate) mod memory;
mod pages;
pub(crate) mod parallel;
#[cfg_attr(not(feature = "parallel"), path = "no_pool.rs")]
mod pool;
pub(crate) mod read;
pub(crate) mod single_thread;
pub(crate) mod source;
