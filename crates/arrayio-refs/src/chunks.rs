//! The chunks of one array: where their bytes are, and how Zarr decodes them.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value as Json;

/// An unfiltered stretch above this size is cut up, so that workers can share it.
const MAX_CHUNK_BYTES: u64 = 64 << 20;
const MIN_CHUNK_BYTES: u64 = 1 << 20;
/// Bounds the search for a count that divides the length.
const MAX_PIECES: u64 = 1 << 24;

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
    pub source: Source,
    /// Where it lies in its source.
    pub bytes: Range<u64>,
}

#[derive(Clone)]
pub enum Source {
    /// A path or a URL.
    File(Arc<str>),
    /// Bytes that no file has, which go into the set.
    Made(Arc<[u8]>),
}

/// The shape of a chunk that holds a whole array. Zarr's chunks cannot be empty, though its arrays can.
pub fn one_chunk(shape: &[u64]) -> Vec<u64> {
    shape.iter().map(|&length| length.max(1)).collect()
}

impl Chunks {
    /// An array that is stored in one stretch, if at all.
    pub fn contiguous(encoding: Encoding, shape: &[u64], file: &Arc<str>, bytes: Option<Range<u64>>) -> Self {
        let mut stored = Vec::new();
        if let Some(bytes) = bytes.filter(|bytes| !bytes.is_empty()) {
            stored.push(Chunk { origin: vec![0; shape.len()], source: Source::File(file.clone()), bytes });
        }
        Self { encoding, shape: one_chunk(shape), stored }
    }

    /// Whether an array of `shape` has more chunks than these.
    pub fn has_gaps(&self, shape: &[u64]) -> bool {
        let counts = shape.iter().zip(&self.shape).map(|(length, chunk)| length.div_ceil(*chunk));
        (self.stored.len() as u64) < counts.fold(1, u64::saturating_mul)
    }

    /// The axis across which a chunk can be cut into stretches of bytes, if there is one.
    pub fn divisible_axis(&self) -> Option<usize> {
        if self.shape.is_empty() || !self.encoding.filters.is_empty() {
            return None;
        }
        Some(if self.encoding.is_fortran { self.shape.len() - 1 } else { 0 })
    }

    /// Cuts the chunks to `length` on the divisible `axis`, where the array has `extent`. It must divide their length.
    pub fn divide(&mut self, axis: usize, length: u64, extent: u64) {
        let pieces_per_chunk = self.shape[axis] / length;
        let mut pieces = Vec::new();
        for chunk in &self.stored {
            let piece_bytes = (chunk.bytes.end - chunk.bytes.start) / pieces_per_chunk;
            let pieces_to_the_edge = (extent - chunk.origin[axis]).div_ceil(length);
            for index in 0..pieces_per_chunk.min(pieces_to_the_edge) {
                let start = chunk.bytes.start + index * piece_bytes;
                let mut piece = Chunk { bytes: start..start + piece_bytes, ..chunk.clone() };
                piece.origin[axis] += index * length;
                pieces.push(piece);
            }
        }
        self.stored = pieces;
        self.shape[axis] = length;
    }

    /// Cuts huge chunks into equal parts of a handy size, if there are such.
    pub fn divide_if_huge(&mut self, shape: &[u64]) {
        let (Some(axis), Some(Chunk { bytes, .. })) = (self.divisible_axis(), self.stored.first()) else { return };
        let size = bytes.end - bytes.start;
        let length = self.shape[axis];
        let mut counts = size.div_ceil(MAX_CHUNK_BYTES)..=(size / MIN_CHUNK_BYTES).min(MAX_PIECES);
        if let Some(count) = counts.find(|&count| length.is_multiple_of(count)) {
            self.divide(axis, length / count, shape[axis]);
        }
    }
}
