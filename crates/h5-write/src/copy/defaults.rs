//! What the copy of an array starts from, where a convention needs more than a plain contiguous dataset.

use array_core::DynArray;
use h5_filters::Codec;

/// For arrayio's own crates. The caller's choice of chunks and filters overrules these, as it does a dataset's own.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct ArrayDefaults {
    /// The path that events name, if it is not that of the copy.
    pub path: Option<Vec<u8>>,
    /// The axes that can grow without bound.
    pub unlimited: Vec<usize>,
    pub chunks: Option<Vec<u64>>,
    pub codecs: Vec<Codec>,
    pub fill_value: Option<DynArray>,
    /// Whether a lossy filter spares the array, unless it is to round all.
    pub is_coordinate: bool,
}
