//! One array of a reference set, and its `.zarray` (Zarr storage specification, version 2).

use h5_netcdf::joining::Share;
use serde_json::{Value as Json, json};

use crate::attributes::Attributes;
use crate::chunks::{Chunks, one_chunk};
use crate::inline::Inline;

pub struct Array {
    pub shape: Vec<u64>,
    pub dimensions: Vec<String>,
    pub attributes: Attributes,
    pub fill: Fill,
    pub data: Data,
    /// A copy of a small array's values, for joining files.
    pub sample: Option<Inline>,
    /// What joining needs to know of it, if its file is to be joined.
    pub share: Option<Share>,
}

/// What elements that were never written read as.
#[derive(Default, PartialEq)]
pub struct Fill {
    pub value: Json,
    /// Whether the attribute `_FillValue` says that it stands for missing data.
    pub means_missing: bool,
}

pub enum Data {
    InPlace(Chunks),
    Inline(Inline),
}

impl Array {
    pub fn has_gaps(&self) -> bool {
        matches!(&self.data, Data::InPlace(chunks) if chunks.has_gaps(&self.shape))
    }

    pub fn zarray(&self) -> Json {
        let (encoding, chunk_shape) = match &self.data {
            Data::InPlace(chunks) => (&chunks.encoding, chunks.shape.clone()),
            Data::Inline(inline) => (&inline.encoding, one_chunk(&self.shape)),
        };
        // xarray masks every element that equals the fill value, so it is given only where it is needed or meant so.
        let states_fill = self.has_gaps() || self.fill.means_missing;
        json!({
            "zarr_format": 2,
            "shape": self.shape,
            "chunks": chunk_shape,
            "dtype": encoding.dtype,
            "order": if encoding.is_fortran { "F" } else { "C" },
            "compressor": null,
            "filters": (!encoding.filters.is_empty()).then_some(&encoding.filters),
            "fill_value": states_fill.then_some(&self.fill.value),
        })
    }
}
