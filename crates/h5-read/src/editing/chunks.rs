//! Finds and decodes the chunks of a dataset that is being changed.

use std::sync::Arc;

use array_core::Result;
use array_core::internal::copied;
use h5_filters::{Pipeline, Scratch};
use h5_format::chunk_entry::ChunkEntry;
use h5_format::message::Dataspace;
use h5_format::message::layout::Chunking;

use crate::chunk_index::{ChunkIndex, Cursor};
use crate::dataset::Edges;
use crate::store::Store;

/// Reads the chunk indexes of one state of a file.
pub struct Indexes(pub(super) Arc<Store>);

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

/// Undoes the filters of a chunk in a dataset of shape `extent`. Also tells whether it was stored short.
pub fn decode_chunk(
    pipeline: &Pipeline,
    extent: &[u64],
    coordinates: &[u64],
    stored: &[u8],
    mask: u32,
) -> Result<(Vec<u8>, bool)> {
    let scratch = &mut Scratch::default();
    let error = match pipeline.decode(stored, mask, scratch) {
        Ok(whole) => return Ok((copied(whole)?, false)),
        Err(error) => error,
    };
    let short = Edges { pipeline, extent }.decode_short(coordinates, stored, mask, scratch);
    short.map(|whole| (whole, true)).map_err(|_| error)
}
