//! Finds the chunks of a dataset that is being changed.

use std::sync::Arc;

use array_core::Result;
use h5_format::chunk_entry::ChunkEntry;
use h5_format::message::Dataspace;
use h5_format::message::layout::Chunking;

use crate::store::Store;
use crate::structure::{ChunkIndex, Cursor};

/// Reads the chunk indexes of one state of a file.
pub struct Indexes(pub(crate) Arc<Store>);

/// The chunks that an index lists, with their entries as they are stored.
pub struct StoredChunks {
    store: Arc<Store>,
    index: ChunkIndex,
}

impl Indexes {
    pub fn chunks(&self, chunking: &Chunking, space: &Dataspace, chunk_bytes: u64) -> Result<StoredChunks> {
        let index = ChunkIndex::open(&self.0, chunking, space, chunk_bytes)?;
        Ok(StoredChunks { store: self.0.clone(), index })
    }
}

impl StoredChunks {
    pub fn find(&self, coordinates: &[u64]) -> Result<Option<ChunkEntry>> {
        self.index.find(&self.store, &mut Cursor::default(), coordinates)
    }

    pub fn for_each(&self, mut visit: impl FnMut(&[u64], ChunkEntry) -> Result<()>) -> Result<()> {
        self.index.for_each(&self.store, &mut visit)
    }
}
