//! The attributes that tie datasets to their dimension scales (HDF5 Dimension Scale Specification).

use h5_read::Dataset;

/// It is [`SCALE_CLASS`] in a scale. Other conventions give it other values.
pub const CLASS: &str = "CLASS";
pub const SCALE_CLASS: &str = "DIMENSION_SCALE";
pub const NAME: &str = "NAME";
/// For each axis of a dataset, references to its scales.
pub const DIMENSION_LIST: &str = "DIMENSION_LIST";
pub const DIMENSION_LABELS: &str = "DIMENSION_LABELS";
/// The datasets that a scale is attached to, each with the axis.
pub const REFERENCE_LIST: &str = "REFERENCE_LIST";

/// A dataset with damaged attributes counts as no scale.
pub fn is_scale(dataset: &Dataset) -> bool {
    matches!(dataset.scale_name(), Ok(Some(_)))
}
