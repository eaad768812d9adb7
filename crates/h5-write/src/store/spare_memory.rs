//! The memory of chunks that have been stored, and of their filters, for the next ones.
//!
//! The allocator gives large blocks back to the kernel, and getting their pages again takes as long as a fast filter.

use std::sync::Mutex;

use array_core::Result;
use array_core::internal::parallel::lock;
use array_core::internal::{copied, zeroed_bytes};
use h5_filters::Scratch;

/// The allocator keeps smaller blocks by itself.
const MIN_KEPT: usize = 64 << 10;

/// The scratch for a larger chunk is not kept, since it is a few times as large, and each thread has one.
const MAX_CHUNK_FOR_KEPT_SCRATCH: usize = 2 << 20;

pub struct SpareMemory {
    /// The oldest comes first.
    blocks: Mutex<Vec<Vec<u8>>>,
    most_bytes: usize,
    scratch: Mutex<Vec<Scratch>>,
}

/// The buffers and codec state of one worker. They serve the next one once this is dropped.
pub struct LentScratch<'a> {
    pub scratch: Scratch,
    keeper: Option<&'a SpareMemory>,
}

impl Drop for LentScratch<'_> {
    fn drop(&mut self) {
        if let Some(keeper) = self.keeper {
            lock(&keeper.scratch).push(std::mem::take(&mut self.scratch));
        }
    }
}

impl SpareMemory {
    pub fn new(most_bytes: usize) -> Self {
        Self { blocks: Mutex::default(), most_bytes, scratch: Mutex::default() }
    }

    pub fn scratch(&self, chunk_bytes: usize) -> LentScratch<'_> {
        let keeper = (chunk_bytes <= MAX_CHUNK_FOR_KEPT_SCRATCH).then_some(self);
        LentScratch { scratch: keeper.and_then(|keeper| lock(&keeper.scratch).pop()).unwrap_or_default(), keeper }
    }

    pub fn zeros(&self, len: usize) -> Result<Vec<u8>> {
        let Some(mut block) = self.take(len) else { return zeroed_bytes(len as u64) };
        block.resize(len, 0);
        Ok(block)
    }

    pub fn copy_of(&self, bytes: &[u8]) -> Result<Vec<u8>> {
        let Some(mut block) = self.take(bytes.len()) else { return copied(bytes) };
        block.extend_from_slice(bytes);
        Ok(block)
    }

    /// An empty block with room for `len` bytes, and not much more.
    fn take(&self, len: usize) -> Option<Vec<u8>> {
        if len < MIN_KEPT {
            return None;
        }
        let mut blocks = lock(&self.blocks);
        let position = blocks.iter().rposition(|block| (len..len + len / 2).contains(&block.capacity()))?;
        Some(blocks.remove(position))
    }

    pub fn keep(&self, mut block: Vec<u8>) {
        if !(MIN_KEPT..=self.most_bytes).contains(&block.capacity()) {
            return;
        }
        block.clear();
        let mut blocks = lock(&self.blocks);
        blocks.push(block);
        let mut total: usize = blocks.iter().map(Vec::capacity).sum();
        while total > self.most_bytes {
            total -= blocks.remove(0).capacity();
        }
    }
}
