//! One array of a reference set, and its `.zarray` (Zarr storage specification, version 2).

use std::ops::Range;
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::attributes::Attributes;
use super::inline::Inline;

/// An unfiltered stretch above this size is cut up, so that workers can share it.
const MAX_CHUNK_BYTES: u64 = 64 << 20;
const MIN_CHUNK_BYTES: u64 = 1 << 20;

pub struct Array {
    pub shape: Vec<u64>,
    pub dimensions: Vec<String>,
    pub attributes: Attributes,
    pub fill: Fill,
    pub data: Data,
    /// A copy of a small array's values, for joining files.
    pub sample: Option<Inline>,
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

/// How to get from a chunk's bytes to its elements.
#[derive(Clone, PartialEq)]
pub struct Encoding {
    pub dtype: Json,
    pub filters: Vec<Json>,
    pub is_fortran: bool,
}

#[derive(Clone)]
pub struct Chunks {
    pub encoding: Encoding,
    pub shape: Vec<u64>,
    pub stored: Vec<Chunk>,
}

#[derive(Clone)]
pub struct Chunk {
    pub origin: Vec<u64>,
    pub file: Arc<str>,
    pub bytes: Range<u64>,
}

impl Array {
    pub fn has_gaps(&self) -> bool {
        let Data::InPlace(chunks) = &self.data else { return false };
        let counts = self.shape.iter().zip(&chunks.shape).map(|(length, chunk)| length.div_ceil(*chunk));
        (chunks.stored.len() as u64) < counts.fold(1, u64::saturating_mul)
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

/// Zarr's chunks cannot be empty, though its arrays can.
fn one_chunk(shape: &[u64]) -> Vec<u64> {
    shape.iter().map(|&length| length.max(1)).collect()
}

impl Chunks {
    /// An array that is stored in one stretch, if at all.
    pub fn contiguous(encoding: Encoding, shape: &[u64], file: &Arc<str>, bytes: Option<Range<u64>>) -> Self {
        let chunk = |bytes| Chunk { origin: vec![0; shape.len()], file: file.clone(), bytes };
        let stored = bytes.filter(|bytes| !bytes.is_empty()).map(chunk).into_iter().collect();
        Self { encoding, shape: one_chunk(shape), stored }
    }

    /// The axis across which a chunk can be cut into stretches of bytes, if there is one.
    pub fn divisible_axis(&self) -> Option<usize> {
        let last = self.shape.len().checked_sub(1).filter(|_| self.encoding.filters.is_empty())?;
        Some(if self.encoding.is_fortran { last } else { 0 })
    }

    /// Cuts the chunks to `length` on the divisible `axis`, where the array has `extent`. It must divide their length.
    pub fn divide(&mut self, axis: usize, length: u64, extent: u64) {
        let count = self.shape[axis] / length;
        let pieces = self.stored.iter().flat_map(|chunk| {
            let size = (chunk.bytes.end - chunk.bytes.start) / count;
            (0..count.min((extent - chunk.origin[axis]).div_ceil(length))).map(move |index| {
                let start = chunk.bytes.start + index * size;
                let mut piece = Chunk { bytes: start..start + size, ..chunk.clone() };
                piece.origin[axis] += index * length;
                piece
            })
        });
        (self.stored, self.shape[axis]) = (pieces.collect(), length);
    }

    /// Cuts huge chunks into equal parts of a handy size, if there are such.
    pub fn divide_if_huge(&mut self, shape: &[u64]) {
        let (Some(axis), Some(Chunk { bytes, .. })) = (self.divisible_axis(), self.stored.first()) else { return };
        let (size, length) = (bytes.end - bytes.start, self.shape[axis]);
        let mut counts = size.div_ceil(MAX_CHUNK_BYTES)..=(size / MIN_CHUNK_BYTES).min(1 << 24);
        if let Some(count) = counts.find(|count| length % count == 0) {
            self.divide(axis, length / count, shape[axis]);
        }
    }
}
