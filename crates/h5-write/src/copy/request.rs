//! The chunks and filters that the caller asks for.

use array_core::internal::ensure;
use array_core::{DType, Result};
use h5_conventions::pytables;
use h5_filters::{Codec, StoredFilter};
use h5_read::Dataset;

use super::array::SourceArray;
use super::blocks::MemoryLimit;
use super::program::{Program, is_snappy};

/// The caller's choice of storage. `None` leaves a dataset what it has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StorageRequest {
    pub chunks: Option<Vec<u64>>,
    pub codecs: Option<Vec<Codec>>,
    pub is_contiguous: bool,
    pub keeps_shuffle: bool,
    pub program: Option<Program>,
    pub memory: MemoryLimit,
}

impl StorageRequest {
    pub fn check(&self) -> Result<()> {
        let needs_chunks = self.chunks.is_some() || self.codecs.as_ref().is_some_and(|codecs| !codecs.is_empty());
        ensure!(!(self.is_contiguous && needs_chunks), InvalidInput, "contiguous storage has no chunks or filters");
        let is_empty = self.chunks.as_ref().is_some_and(|chunks| chunks.is_empty() || chunks.contains(&0));
        ensure!(!is_empty, InvalidInput, "chunks cannot be empty");
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.chunks.is_none() && self.codecs.is_none() && !self.is_contiguous
    }

    /// Leaves out the filters that would change values, and tells whether there were any.
    pub fn drop_rounding(&mut self, dtype: &DType) -> bool {
        let Some(codecs) = self.codecs.take_if(|codecs| codecs.iter().any(|codec| codec.rounds(dtype))) else {
            return false;
        };
        let exact: Vec<_> = codecs.into_iter().filter(|codec| !codec.rounds(dtype)).collect();
        self.codecs = (!exact.is_empty()).then_some(exact);
        true
    }

    /// For a dataset that is shuffled, puts a shuffle before the new compressor if that is asked for and helps.
    pub fn keep_shuffle(&mut self) {
        let is_helped = |codec: &Codec| {
            matches!(StoredFilter::new(codec.id(), []).name(), "deflate" | "szip" | "lzf" | "zstd" | "lz4" | "bzip2")
        };
        if let Some(codecs) = &mut self.codecs
            && self.keeps_shuffle
            && !codecs.contains(&Codec::shuffle())
            && let Some(compressor) = codecs.iter().position(is_helped)
        {
            codecs.insert(compressor, Codec::shuffle());
        }
    }

    /// The part of the request that concerns `array`.
    pub fn for_array(&self, array: &dyn SourceArray) -> Self {
        let chunks = self.chunks.clone().filter(|chunks| chunks.len() == array.stored_shape().len());
        // Filters would see only the pointers of variable-length data, and libhdf5 refuses some for it.
        let codecs = self.codecs.clone().filter(|codecs| codecs.is_empty() || !array.stored_dtype().has_pointers());
        Self { chunks, codecs, ..*self }
    }

    /// Leaves out what would break `dataset` for PyTables, and so for pandas. If there was any, returns the end of a note.
    ///
    /// PyTables takes the sizes of an index from the chunks of the index's arrays, and an index names rows by the chunks
    /// of its table. It loads no plugins, so it reads only its own filters.
    pub fn restrict_for_pytables(&mut self, dataset: &Dataset) -> Option<&'static str> {
        if !pytables::is_marked(dataset) {
            return None;
        }
        let asked = self.clone();
        if pytables::is_in_index(dataset) || (self.is_contiguous && pytables::needs_chunks(dataset)) {
            *self = Self::default();
        }
        if pytables::indexes_of(dataset).is_some() {
            self.chunks = None;
        }
        self.codecs.take_if(|codecs| !codecs.iter().all(is_in_pytables));
        match (self.chunks == asked.chunks, self.codecs == asked.codecs) {
            _ if *self == asked => None,
            (true, false) if !asked.is_contiguous => Some(" keeps its filters, since PyTables depends on them"),
            (false, true) => Some(" keeps its chunks, since PyTables depends on them"),
            _ => Some(" keeps its storage, since PyTables depends on it"),
        }
    }
}

fn is_in_pytables(codec: &Codec) -> bool {
    let filter = StoredFilter::new(codec.id(), []);
    matches!(filter.name(), "deflate" | "shuffle" | "fletcher32" | "bzip2" | "blosc") && !is_snappy(codec)
}
