//! A temporary copy of an array, for reading it in boxes that cut across the way it is stored.
//!
//! Take frames that are wanted as time series. Each box of series needs a little of every frame, so reading the boxes
//! one by one would decode the whole array for each. Instead the array is read once, in *slabs* that follow its storage.
//! Each slab is cut into *pieces* along the edges of the boxes, and those go to a file. A box is then one piece of each
//! slab. The file holds the slabs in C order, and each slab its pieces, so arithmetic finds a piece.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::iter::zip;

use super::backend::{Backend, StoredOrder, read_dyn, with_plan};
use super::{Block, Blocks};
use crate::engine::{DynArray, ReadArray, Tiling};
use crate::model::{
    Axis, Context, DType, Dims, Plan, Result, byte_count, element_count, ensure, scratch_bytes, slab_shape,
    zeroed_bytes,
};

/// A copy costs about as much as reading the array once more.
const MAX_PASSES: f64 = 2.0;

/// Storage without chunks counts as having chunks of this size, since a disk is slow to give less.
const STRETCH_BYTES: u64 = 64 << 10;

/// An array's elements in a temporary file, from which [`Blocks`] of any shape are quick to read.
///
/// It is for copies to other chunks or to C order, where reading the blocks from the array itself would take time in the
/// square of its size. The file lies in [`std::env::temp_dir`], has no name, and is as large as the array in memory.
///
/// ```
/// use array_core::{Array, DynArray, ReadArray, Rechunked};
///
/// let frames = DynArray::new(&Array::from_shape_vec([100, 8, 8], vec![0u16; 6400])?)?;
/// let series = frames.blocks(1 << 10).aligned_to(&[100, 2, 2]);
/// let mut copy = Rechunked::if_needed(&frames, &series, |_bytes| Ok(()))?;
/// for block in series {
///     let values = match &mut copy {
///         Some(copy) => copy.read(&block)?,
///         None => frames.read_slice_dyn(block.selection())?,
///     };
///     assert_eq!(values.shape(), [100, 2, 2]);
/// }
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Rechunked {
    file: File,
    dtype: DType,
    whole: Block,
    slab: Dims,
    wanted: Dims,
}

impl Rechunked {
    /// Copies `array`, unless `blocks` are read about as fast from the array itself, its type has pointers, or this is
    /// WebAssembly, which has no files. It holds about twice the memory of a block, and tells `progress` of the bytes of each step.
    ///
    /// # Errors
    /// If reading fails, the temporary folder is full, or `progress` returns an error.
    pub fn if_needed(
        array: &dyn Backend,
        blocks: &Blocks,
        mut progress: impl FnMut(u64) -> Result<()>,
    ) -> Result<Option<Self>> {
        let extent = array.stored_shape();
        let dtype = array.stored_dtype().clone();
        let wanted = blocks.shape();
        ensure!(blocks.extent() == extent, InvalidInput, "the blocks are not those of shape {extent:?}");
        if cfg!(target_family = "wasm") || dtype.has_pointers() || dtype.size() == 0 || extent.contains(&0) {
            return Ok(None);
        }
        let Some(slab) = slab_if_needed(array, blocks) else { return Ok(None) };
        byte_count(extent, dtype.size())?;
        let file = tempfile::tempfile().context(place)?;
        let whole = Block::new(&vec![0; extent.len()], extent);
        let mut copy = Self { file, dtype, whole, slab, wanted: wanted.into() };
        let in_stored_order = |values: &[u64]| in_order(values, array.stored_order());
        let reordered = Block::new(copy.whole.origin(), &in_stored_order(extent));
        for slab in cells(&reordered, &in_stored_order(&copy.slab)) {
            let slab = Block::new(&in_stored_order(slab.origin()), &in_stored_order(slab.shape()));
            copy.store(&slab, &with_plan(array, &slab.selection(), |plan| read_dyn(array, plan))?)?;
            progress(slab.element_count() * copy.dtype.size() as u64)?;
        }
        Ok(Some(copy))
    }

    fn store(&mut self, slab: &Block, values: &DynArray) -> Result<()> {
        let mut scratch = Vec::new();
        for piece in cells(slab, &self.wanted) {
            let bytes = scratch_bytes(&mut scratch, byte_count(piece.shape(), self.dtype.size())?)?;
            values.read_slice_into_bytes(within(&piece, slab).selection(), &self.dtype, bytes)?;
            self.seek(slab, &piece).and_then(|file| file.write_all(bytes)).context(place)?;
        }
        Ok(())
    }

    /// Reads a box. It is quickest for the blocks that the copy was made for.
    ///
    /// # Errors
    /// If the box does not lie in the array, or the file cannot be read.
    pub fn read(&mut self, block: &Block) -> Result<DynArray> {
        let is_inside = block.shape().len() == self.slab.len() && overlap(block, &self.whole) == *block;
        ensure!(is_inside, OutOfBounds, "{block:?} is outside shape {:?}", self.whole.shape());
        let size = self.dtype.size();
        let mut result = zeroed_bytes(byte_count(block.shape(), size)?)?;
        let mut scratch = Vec::new();
        for in_slab in cells(block, &self.slab) {
            let slab = overlap(&cell_at(in_slab.origin(), &self.slab), &self.whole);
            for part in cells(&in_slab, &self.wanted) {
                let piece = overlap(&cell_at(part.origin(), &self.wanted), &slab);
                let bytes = scratch_bytes(&mut scratch, byte_count(piece.shape(), size)?)?;
                self.seek(&slab, &piece).and_then(|file| file.read_exact(bytes)).context(place)?;
                if part == piece {
                    put(bytes, &part, &mut result, block, size)?;
                } else {
                    let values = DynArray::from_bytes(piece.shape(), self.dtype.clone(), bytes.to_vec())?;
                    let values = values.read_slice_dyn(within(&part, &piece).selection())?;
                    put(values.0.bytes(), &part, &mut result, block, size)?;
                }
            }
        }
        DynArray::from_bytes(block.shape(), self.dtype.clone(), result)
    }

    fn seek(&mut self, slab: &Block, piece: &Block) -> io::Result<&mut File> {
        let elements = elements_before(slab, &self.whole) + elements_before(piece, slab);
        self.file.seek(SeekFrom::Start(elements * self.dtype.size() as u64))?;
        Ok(&mut self.file)
    }
}

fn place() -> String {
    format!("the temporary copy in {} (TMPDIR chooses the folder)", std::env::temp_dir().display())
}

/// The shape in which to read the array once, if reading it in `blocks` would amount to several passes.
fn slab_if_needed(array: &dyn Backend, blocks: &Blocks) -> Option<Dims> {
    let extent = blocks.extent();
    let wanted = blocks.shape();
    let budget = blocks.max_elements();
    if let Some(chunk) = array.stored_chunk().filter(|chunk| chunk.len() == extent.len() && !chunk.contains(&0)) {
        let is_needed = passes(extent, chunk, wanted) > MAX_PASSES;
        return is_needed.then(|| Blocks::over(extent, chunk, budget).shape().into());
    }
    let order = array.stored_order()?;
    let stretch = |elements| in_order(&slab_shape(&in_order(extent, Some(order)), elements), Some(order));
    let is_needed = if order.is_stream {
        // Every step back starts the stream over.
        let clipped: Dims = zip(wanted, extent).map(|(&length, &extent)| length.min(extent)).collect();
        stretch(element_count(&clipped).ok()?) != clipped
    } else {
        passes(extent, &stretch(STRETCH_BYTES / array.stored_dtype().size() as u64), wanted) > MAX_PASSES
    };
    is_needed.then(|| stretch(budget))
}

/// How many boxes of the `wanted` shape a chunk lies in, on average.
fn passes(extent: &[u64], chunk: &[u64], wanted: &[u64]) -> f64 {
    let on_axis = |axis: usize| {
        let extent = extent[axis];
        let chunk = chunk[axis];
        let wanted = wanted[axis];
        let shared_edges = extent.div_ceil((chunk / greatest_common_divisor(chunk, wanted)).saturating_mul(wanted));
        1.0 + (extent.div_ceil(wanted) - shared_edges) as f64 / extent.div_ceil(chunk) as f64
    };
    (0..extent.len()).map(on_axis).product()
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// One value for each axis, with that of the axis that is stored fastest last. Doing it twice restores the order.
fn in_order(values: &[u64], order: Option<StoredOrder>) -> Dims {
    if order.is_some_and(|order| order.is_fortran) { values.iter().rev().copied().collect() } else { values.into() }
}

/// `region`, cut along a grid of `cell`s that starts at the array's origin, in C order.
fn cells(region: &Block, cell: &[u64]) -> impl Iterator<Item = Block> + use<> {
    let region = region.clone();
    let cell = Dims::from_slice(cell);
    let first: Dims = zip(region.origin(), &cell).map(|(start, length)| start / length).collect();
    let count = |axis: usize| (region.origin()[axis] + region.shape()[axis]).div_ceil(cell[axis]) - first[axis];
    let counts: Dims = (0..cell.len()).map(count).collect();
    Blocks::over(&counts, &[], 1).map(move |step| {
        let origin: Dims = (0..cell.len()).map(|axis| (first[axis] + step.origin()[axis]) * cell[axis]).collect();
        overlap(&Block::new(&origin, &cell), &region)
    })
}

fn cell_at(position: &[u64], cell: &[u64]) -> Block {
    Block::new(&zip(position, cell).map(|(at, length)| at - at % length).collect::<Dims>(), cell)
}

fn overlap(a: &Block, b: &Block) -> Block {
    let end = |block: &Block, axis: usize| block.origin()[axis].saturating_add(block.shape()[axis]);
    let origin: Dims = zip(a.origin(), b.origin()).map(|(&a, &b)| a.max(b)).collect();
    let length = |axis: usize| end(a, axis).min(end(b, axis)).saturating_sub(origin[axis]);
    Block::new(&origin, &(0..origin.len()).map(length).collect::<Dims>())
}

/// `part`, counted from the origin of `outer`.
fn within(part: &Block, outer: &Block) -> Block {
    Block::new(&zip(part.origin(), outer.origin()).map(|(at, start)| at - start).collect::<Dims>(), part.shape())
}

/// The elements in the cells that precede `cell`, if `outer` is cut along any grid.
fn elements_before(cell: &Block, outer: &Block) -> u64 {
    let cell = within(cell, outer);
    let on_axis = |axis: usize| {
        cell.origin()[axis] * cell.shape()[..axis].iter().chain(&outer.shape()[axis + 1..]).product::<u64>()
    };
    (0..cell.shape().len()).map(on_axis).sum()
}

/// Copies the elements of `part` to their places among those of `outer`.
fn put(elements: &[u8], part: &Block, result: &mut [u8], outer: &Block, element_size: usize) -> Result<()> {
    let part = within(part, outer);
    let axes = zip(part.origin(), part.shape()).map(|(&start, &count)| Axis::Stride { start, step: 1, count });
    let tiling = Tiling::new(&Plan::from_axes(outer.shape(), axes)?, outer.shape())?;
    tiling.pieces().try_for_each(|piece| piece.gather(elements, result, element_size))
}
