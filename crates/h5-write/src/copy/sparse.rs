//! Finds where a dataset holds more than its fill value, so that a copy takes time in proportion to what is stored.

use std::collections::BTreeSet;
use std::iter::zip;

use array_core::{Block, Blocks, ReadArray, Result};
use h5_read::{Chunk, Dataset, Layout};

/// The number of elements in `shape`, or `u64::MAX` if there are more.
pub fn volume(shape: &[u64]) -> u64 {
    shape.iter().copied().fold(1, u64::saturating_mul)
}

pub fn total_volume(blocks: &[Block]) -> u64 {
    blocks.iter().map(Block::element_count).fold(0, u64::saturating_add)
}

/// The box of `size` at `origin`, as far as it lies within `shape`.
fn clipped(origin: &[u64], size: &[u64], shape: &[u64]) -> Block {
    let room = zip(shape, origin).map(|(extent, &start)| extent.saturating_sub(start));
    Block::new(origin, &zip(room, size).map(|(room, &size)| room.min(size)).collect::<Vec<_>>())
}

/// The box of the dataset that a chunk holds.
pub fn block_of(chunk: &Chunk, dataset: &Dataset) -> Block {
    clipped(chunk.origin(), dataset.chunk_shape().unwrap_or_default(), dataset.shape())
}

/// The boxes outside which all is the fill value, unless they make up the whole dataset.
#[doc(hidden)]
pub fn parts_of(dataset: &Dataset) -> Result<Option<Vec<Block>>> {
    if let Some(parts) = dataset.salvaged_blocks()? {
        return Ok(Some(parts));
    }
    let parts: Vec<_> = match dataset.layout()? {
        Layout::Chunked => dataset.chunks()?.iter().map(|chunk| block_of(chunk, dataset)).collect(),
        Layout::Virtual => {
            let to_block = |bounds: &Vec<std::ops::Range<u64>>| {
                let (origin, shape): (Vec<_>, Vec<_>) = bounds.iter().map(|on| (on.start, on.end - on.start)).unzip();
                Block::new(&origin, &shape)
            };
            dataset.virtual_bounds()?.iter().map(to_block).collect()
        }
        Layout::Contiguous if dataset.byte_range()?.is_none() => Vec::new(),
        _ => return Ok(None),
    };
    Ok((total_volume(&parts) < volume(dataset.shape())).then_some(parts))
}

/// The cells of a grid over `shape` that touch one of `parts`. Neighbours along the last axis are joined, into blocks
/// of up to `max_elements`.
pub fn cells_around(parts: &[Block], shape: &[u64], cell: &[u64], max_elements: u64) -> Vec<Block> {
    let mut origins = BTreeSet::new();
    let one_cell = vec![1; cell.len()];
    for part in parts.iter().filter(|part| part.element_count() > 0) {
        let first: Vec<_> = zip(part.origin(), cell).map(|(start, size)| start / size).collect();
        let count = |axis: usize| (part.origin()[axis] + part.shape()[axis]).div_ceil(cell[axis]) - first[axis];
        let counts: Vec<_> = (0..cell.len()).map(count).collect();
        for step in Blocks::over(&counts, &one_cell, 1) {
            let start = |axis: usize| (first[axis] + step.origin()[axis]) * cell[axis];
            origins.insert((0..cell.len()).map(start).collect::<Vec<_>>());
        }
    }
    let mut blocks: Vec<Block> = Vec::new();
    for next in origins.iter().map(|origin| clipped(origin, cell, shape)) {
        match blocks.last_mut().and_then(|last| Some((joined(last, &next)?, last))) {
            Some((longer, last)) if longer.element_count() <= max_elements => *last = longer,
            _ => blocks.push(next),
        }
    }
    blocks
}

/// Both as one block, if `next` follows `first` along the last axis.
fn joined(first: &Block, next: &Block) -> Option<Block> {
    let last = first.shape().len().checked_sub(1)?;
    let is_same_row = first.origin()[..last] == next.origin()[..last];
    (is_same_row && first.origin()[last] + first.shape()[last] == next.origin()[last]).then(|| {
        let mut shape = first.shape().to_vec();
        shape[last] += next.shape()[last];
        Block::new(first.origin(), &shape)
    })
}
