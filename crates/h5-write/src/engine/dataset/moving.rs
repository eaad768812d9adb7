//! Moves a dataset's elements to other places in the file.

use array_core::Result;
use array_core::internal::Dims;
use h5_format::Address;
use h5_format::chunk_entry::ChunkEntry;
use h5_format::message::layout::ChunkIndex;

use super::{Dataset, ElementStorage};
use crate::store::{Content, Disk, Extent};

/// A chunk, or all contiguous elements.
pub struct Placed {
    pub block: Extent,
    chunk: Option<(Dims, u32)>,
}

impl Dataset {
    /// The blocks of elements that reach beyond the address `limit`.
    pub fn blocks_beyond(&self, limit: u64, disk: &Disk) -> Result<Vec<Placed>> {
        let mut blocks = Vec::new();
        let mut note = |block: Extent, chunk: Option<(&[u64], u32)>| {
            if block.size > 0 && block.range().end > limit {
                blocks.push(Placed { block, chunk: chunk.map(|(at, mask)| (at.into(), mask)) });
            }
        };
        match &self.storage {
            ElementStorage::Contiguous(contiguous) => {
                contiguous.extent().into_iter().for_each(|block| note(block, None))
            }
            ElementStorage::Chunked(chunked) if chunked.store.chunking.index != ChunkIndex::Implicit => {
                chunked.store.for_each(disk, |at, entry| {
                    note(Extent::new(entry.address, entry.size), Some((at, entry.filter_mask)));
                    Ok(())
                })?;
            }
            _ => {}
        }
        Ok(blocks)
    }

    /// `address` has the block's bytes already.
    pub fn move_block(&mut self, Placed { block, chunk }: Placed, address: Address, disk: &mut Disk) -> Result<()> {
        if let ElementStorage::Contiguous(contiguous) = &mut self.storage {
            contiguous.address = Some(address);
        }
        match chunk {
            Some((at, filter_mask)) => {
                self.chunked()?.store.adopt(at, ChunkEntry { address, size: block.size, filter_mask }, disk)
            }
            None => disk.release_as(block, Content::RawData),
        }
    }
}
