//! How netCDF-4 keeps its dimensions and variables in an HDF5 file (NetCDF Users Guide, "The NetCDF-4 Format").
//!
//! A dimension is a dimension scale with a number, its id. A variable lists its dimensions by id and by reference,
//! except a coordinate variable with several axes, which is a scale itself and so has only the ids.

mod fill;
mod marks;
mod model;
pub mod names;
mod reading;

pub use self::fill::{DEFAULT_FLOAT_FILL, default_fill, padding_of};
pub use self::marks::{
    CLASSIC_MODEL, DIMENSION_ID, IDS_OF_AXES, NOT_A_COORDINATE, PROPERTIES, bare_scale_name, has_root_mark,
    is_bare_scale, is_hidden, is_marked, stated_id,
};
pub use self::model::{Dimension, Group, Model, Scale, Variable};
pub use self::reading::{next_id, read, read_intact};

/// The filters of libhdf5 itself, and the plugins that come with netCDF-C: bzip2, Blosc and Zstandard.
pub const FILTERS: [u16; 9] = [1, 2, 3, 4, 5, 6, 307, 32001, 32015];
