//! What a filter tells of a chunk whose blocks can be decoded one by one.

use std::ops::Range;

use array_core::Result;
use array_core::internal::Input;

use crate::states::States;

/// The blocks of one stored chunk. Side by side they are the decoded chunk, unless they are tiles of it.
pub trait Blocks: Send + Sync {
    /// The bytes that all blocks decode to.
    fn decoded_len(&self) -> usize;

    /// The bytes that each block but the last decodes to. This is not zero.
    fn block_len(&self) -> usize;

    /// Where each block lies in the `stored` chunk.
    fn locate(&self, stored: &Input<'_>) -> Result<Vec<Range<usize>>>;

    /// Fills `output` with the block that is `stored`.
    fn decode(&self, stored: &[u8], output: &mut [u8], states: &mut States) -> Result<()>;

    /// Whether the blocks, side by side, are the chunk as it is.
    fn are_in_order(&self) -> bool {
        true
    }

    /// Visits the places, among the blocks side by side, that hold the chunk's `bytes`, in the order of those.
    fn for_each_place(&self, bytes: Range<usize>, visit: &mut dyn FnMut(Range<usize>)) {
        visit(bytes);
    }

    /// Visits the stretches of the chunk that a block holds, each with where it starts in the block.
    fn for_each_stretch(&self, block: usize, visit: &mut dyn FnMut(Range<usize>, usize)) {
        visit(self.range_of(block), 0);
    }

    /// Where a block is among the blocks side by side.
    fn range_of(&self, block: usize) -> Range<usize> {
        let start = block * self.block_len();
        start..self.decoded_len().min(start + self.block_len())
    }
}
