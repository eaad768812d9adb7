#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod catalog;
mod cf;
mod edit;
mod file;
mod joined;
mod lookup;
mod names;
mod positions;
mod types;
mod variable;
mod write;

#[doc(hidden)]
pub use array_core::internal;
pub use array_core::internal::element_of::h5_netcdf::Element;
pub use array_core::{
    Array, Block, Blocks, ByteOrder, Columns, DType, Decoded, DynArray, Encoding, Error, ErrorKind, Kind, Limit,
    Limits, ReadArray, Result, Selection, Selector, Storable, ToArray, Value, sel,
};
pub use h5_read::Attribute;

pub use crate::catalog::Dimension;
pub use crate::cf::{TimeUnits, Times, parse_datetime};
#[doc(hidden)]
pub use crate::edit::Editor;
pub use crate::file::{File, Group};
pub use crate::joined::{JoinOptions, Joined, JoinedVariable, Stretch};
pub use crate::lookup::{Lookup, Role};
pub use crate::positions::CoordinateValue;
pub use crate::variable::Variable;
pub use crate::write::{DatatypeBuilder, GroupBuilder, Import, VariableBuilder, Writer};
pub use h5_conventions::netcdf::names::normalized as normalized_name;

/// The types of `h5-read` and `h5-write` that this crate takes or returns.
pub mod h5 {
    pub use h5_read::{Dataset, File};
    pub use h5_write::{Codec, CopyBuilder, Handle, Location, Subset, ToDatatype, WriteOptions, Writer};
}

/// The steps of joining files, which `arrayio-refs` takes too. Nothing here is stable.
#[doc(hidden)]
pub mod joining {
    pub use crate::joined::{Layout, Role, Share, Survey, check_dimension};
}
