//! Reads what is copied in blocks that suit the copy's chunks and the memory, in time that is linear in its size.

use std::iter::zip;

use array_core::{Block, Blocks, DType, DynArray, Rechunked, Result, ToArray};

use super::array::SourceArray;
use super::sparse::{self, volume};

/// What variable-length elements point to is not known before they are read, so few are taken at a time.
const BLOCK_POINTERS: u64 = 1 << 14;
const FIRST_POINTERS: u64 = 16;

/// An array that has fewer elements than one in this many is not worth a temporary copy of all.
const SPARSEST_RECHUNKED: u64 = 4;

/// The bytes of elements that a copy may hold at once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MemoryLimit(pub u64);

impl Default for MemoryLimit {
    fn default() -> Self {
        Self(64 << 20)
    }
}

impl MemoryLimit {
    /// The number of elements in a block. It takes half of the memory, and the rest is for its pieces or its chunks.
    pub fn block_length(self, dtype: &DType) -> u64 {
        let length = (self.0 / 2 / dtype.size().max(1) as u64).max(1);
        if dtype.has_pointers() { length.min(BLOCK_POINTERS) } else { length }
    }

    /// For blocks that are still in the processor's cache when they are written, and that need no fresh pages.
    pub fn within_cache(self) -> Self {
        Self(self.0.min(4 << 20))
    }

    /// The bytes of variable-length data to aim at for a block. They are copied a few times, and are only estimated.
    fn pointed_bytes(self) -> u64 {
        self.0 / 16
    }
}

/// Gives each block of an array with its elements.
pub struct BlockReader<'a> {
    array: &'a dyn SourceArray,
    memory: MemoryLimit,
    /// The number of elements in all blocks together.
    pub element_count: u64,
    blocks: Box<dyn Iterator<Item = Block>>,
    /// The grid that the blocks follow, unless they cover little of it.
    grid: Option<Blocks>,
    rechunked: Option<Rechunked>,
    open_block: Option<OpenBlock>,
    stretch_length: u64,
}

/// A block of variable-length elements, which is read in stretches.
struct OpenBlock {
    origin: Vec<u64>,
    unread: Blocks,
}

impl<'a> BlockReader<'a> {
    /// Each block is made of whole chunks of the copy, so that a chunk is encoded once. If there are `parts`, all else
    /// is the fill value and is left out.
    pub fn new(
        array: &'a dyn SourceArray,
        parts: Option<Vec<Block>>,
        copy_chunk: Option<&[u64]>,
        memory: MemoryLimit,
    ) -> Self {
        let shape = array.stored_shape();
        let max_elements = memory.block_length(array.stored_dtype());
        let own_chunk = array.stored_chunk().filter(|chunk| chunk.len() == shape.len() && !chunk.contains(&0));
        let own_chunk = own_chunk.map_or_else(|| vec![1; shape.len()], Vec::from);
        let cell = copy_chunk.unwrap_or(&own_chunk);
        let cells = parts.map(|parts| sparse::cells_around(&parts, shape, cell, max_elements));
        let element_count = cells.as_deref().map_or(volume(shape), sparse::total_volume);
        let (grid, blocks): (_, Box<dyn Iterator<Item = Block>>) = match cells {
            Some(cells) if element_count < volume(shape) => {
                let longest = cells.iter().map(Block::element_count).max().unwrap_or(1);
                let is_dense = element_count >= volume(shape) / SPARSEST_RECHUNKED && !cells.is_empty();
                (is_dense.then(|| Blocks::over(shape, cell, longest)), Box::new(cells.into_iter()))
            }
            _ => {
                let grid = Blocks::over(shape, &grown(cell, &own_chunk, shape, max_elements), max_elements);
                (Some(grid.clone()), Box::new(grid))
            }
        };
        let stretch_length = FIRST_POINTERS;
        Self { array, memory, element_count, blocks, grid, rechunked: None, open_block: None, stretch_length }
    }

    /// Makes a temporary copy if the blocks cut across the array's storage.
    pub fn rechunk(&mut self, progress: impl FnMut(u64) -> Result<()>) -> Result<()> {
        if let Some(grid) = &self.grid {
            self.rechunked = Rechunked::if_needed(self.array, grid, progress)?;
        }
        Ok(())
    }

    pub fn read_next(&mut self) -> Result<Option<(Block, DynArray)>> {
        if self.array.stored_dtype().has_pointers() {
            return self.read_stretch();
        }
        let Some(block) = self.blocks.next() else { return Ok(None) };
        let values = match &mut self.rechunked {
            Some(rechunked) => rechunked.read(&block)?,
            None => self.array.read_block(&block)?,
        };
        Ok(Some((block, values)))
    }

    /// The size of the variable-length data in one stretch decides how many elements the next has.
    fn read_stretch(&mut self) -> Result<Option<(Block, DynArray)>> {
        let stretch = loop {
            if let Some(open) = &mut self.open_block
                && let Some(stretch) = open.unread.next_stretch(self.stretch_length)
            {
                let origin: Vec<_> = zip(&open.origin, stretch.origin()).map(|(start, at)| start + at).collect();
                break Block::new(&origin, stretch.shape());
            }
            let Some(block) = self.blocks.next() else { return Ok(None) };
            let unread = Blocks::over(block.shape(), &[], u64::MAX);
            self.open_block = Some(OpenBlock { origin: block.origin().into(), unread });
        };
        let values = self.array.read_block(&stretch)?;
        let bytes_each = values.to_raw()?.heap().byte_len() as u64 / stretch.element_count().max(1);
        let fitting = self.memory.pointed_bytes() / bytes_each.max(1);
        self.stretch_length = fitting.clamp(1, (4 * self.stretch_length).min(BLOCK_POINTERS));
        Ok(Some((stretch, values)))
    }
}

/// A multiple of `chunk` that, as far as memory allows, is no smaller than a chunk of the original, so that those are
/// decoded few times.
fn grown(chunk: &[u64], original_chunk: &[u64], shape: &[u64], max_elements: u64) -> Vec<u64> {
    let mut cell = chunk.to_vec();
    for axis in 0..cell.len() {
        let held = zip(&cell, shape).map(|(&size, &extent)| size.min(extent)).fold(1, u64::saturating_mul);
        let times = original_chunk[axis].div_ceil(cell[axis]).min(max_elements / held.max(1));
        cell[axis] *= times.max(1);
    }
    cell
}
