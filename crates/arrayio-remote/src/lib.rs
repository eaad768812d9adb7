#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod block;
mod cache;
mod connector;
mod explain;
mod location;
mod object;
mod options;
mod response;
mod runtime;
mod schedule;
mod settings;
mod source;
mod stores;

pub use array_core::{Error, ErrorKind, Result, Source};
pub use location::redact;
#[cfg(feature = "object_store-0_14")]
pub use object_store;
pub use options::OpenOptions;
pub use source::RemoteSource;
