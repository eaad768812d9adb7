//! What the HDF5 tests share: three readers that describe a file in one way.

pub mod listing;
mod reference;

use h5_write::Format;
pub use reference::Libhdf5;

pub const FORMATS: [Format; 3] = [Format::Classic, Format::V1_8, Format::V1_10];
