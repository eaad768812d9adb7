//! The unit in which an object is fetched and cached.

use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

use array_core::internal::error;
use array_core::{Error, Result};

/// Transferring this much takes a small part of the time that starting a request does.
pub(crate) const BLOCK_SIZE: u64 = 256 << 10;

/// The numbers of the blocks that hold `bytes`.
pub(crate) fn blocks_of(bytes: &Range<u64>) -> Range<u64> {
    bytes.start / BLOCK_SIZE..bytes.end.div_ceil(BLOCK_SIZE)
}

/// A block that has arrived or is on its way.
#[derive(Default)]
pub(crate) struct Block(OnceLock<Result<Vec<u8>>>);

impl Block {
    pub fn wait(&self) -> Result<&[u8]> {
        self.0.wait().as_deref().map_err(Error::clone)
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.0.get(), Some(Err(_)))
    }
}

/// Consecutive blocks for one request to fill. However the request ends, nobody is left waiting.
pub(crate) struct Request {
    first: u64,
    /// Dangling for a block that is cached already, or no longer wanted.
    blocks: Vec<Weak<Block>>,
}

impl Request {
    pub fn new(first: u64, block: &Arc<Block>) -> Self {
        Self { first, blocks: vec![Arc::downgrade(block)] }
    }

    pub fn end(&self) -> u64 {
        self.first + self.blocks.len() as u64
    }

    /// Extends the request to block `number`. The blocks that it passes over are fetched and discarded.
    pub fn extend_to(&mut self, number: u64, block: &Arc<Block>) {
        self.blocks.resize((number - self.first) as usize, Weak::new());
        self.blocks.push(Arc::downgrade(block));
    }

    pub fn bytes(&self) -> Range<u64> {
        self.first * BLOCK_SIZE..self.end().saturating_mul(BLOCK_SIZE)
    }

    /// Hands over the request's `index`th block, and tells whether any later one is still wanted.
    pub fn deliver(&self, index: usize, bytes: Vec<u8>) -> bool {
        if let Some(block) = self.blocks[index].upgrade() {
            _ = block.0.set(Ok(bytes));
        }
        self.blocks[index + 1..].iter().any(|block| block.strong_count() > 0)
    }

    /// Fails the blocks that have not been delivered.
    pub fn fail(&self, error: impl Fn() -> Error) {
        for block in self.blocks.iter().filter_map(Weak::upgrade) {
            block.0.get_or_init(|| Err(error()));
        }
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        self.fail(|| error!(Io, "the store panicked"));
    }
}
