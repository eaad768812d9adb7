//! Reads from an array that is stored in Fortran order, which is the C order of its transpose.

use super::{ReadForward, transpose};
use crate::engine::{Input, Target, parallel};
use crate::model::{Axis, Dims, Plan, Result, byte_count, scratch_bytes, slab_shape, zeroed_bytes};

/// A block and its transpose fit the second-level cache together.
const BLOCK_BYTES: u64 = 512 << 10;

/// How much a block should write side by side in the result.
const ROW_BYTES: u64 = 256;

impl Target<'_> {
    /// Like [`read_contiguous`](Self::read_contiguous), for Fortran order. Blocks are read and transposed in scratch.
    pub fn read_fortran(&mut self, plan: &Plan, input: &Input<'_>, offset: u64) -> Result<()> {
        let stored = plan.transposed();
        if needs_no_transpose(plan) {
            return self.read_contiguous(&stored, input, offset);
        }
        let size = self.stored_size() as usize;
        input.check(offset, byte_count(plan.extent(), size)?)?;
        let tiles = self.tiles(plan, &block_shape(plan.extent(), size as u64))?;
        let is_small = plan.len().saturating_mul(size as u64) < parallel::WORTHWHILE_BYTES;
        let workers = if is_small { 1 } else { tiles.tiling().len() as usize };
        parallel::for_each(tiles.iter(), workers, <[Vec<u8>; 2]>::default, |[as_stored, transposed], mut tile| {
            let block = Plan::from_axes(stored.extent(), tile.axes().rev())?;
            let bytes = block.len() * size as u64;
            let as_stored = scratch_bytes(as_stored, bytes)?;
            let transposed = scratch_bytes(transposed, bytes)?;
            Target::unconverted(as_stored, size).read_slabs(&block, input, offset, 1)?;
            transpose(as_stored, transposed, block.shape(), size);
            tile.copy_from_packed(transposed)
        })
    }

    /// Like [`read_stream`](Self::read_stream), for Fortran order. It needs the selected elements twice in memory.
    pub fn read_fortran_stream(&mut self, plan: &Plan, read: &mut ReadForward<'_>) -> Result<()> {
        let stored = plan.transposed();
        if needs_no_transpose(plan) {
            return self.read_stream(&stored, read);
        }
        let size = self.stored_size() as usize;
        let mut selected = zeroed_bytes(byte_count(plan.shape(), size)?)?;
        Target::unconverted(&mut selected, size).read_stream(&stored, read)?;
        self.read_fortran(&Plan::whole(plan.shape())?, &Input::new(crate::MemorySource::new(&selected))?, 0)
    }
}

/// A result with at most one axis longer than 1 is the same in both orders.
fn needs_no_transpose(plan: &Plan) -> bool {
    plan.is_empty() || plan.axes().iter().map(Axis::count).filter(|&count| count > 1).count() <= 1
}

/// A box that is long both in the file, along the first axes, and in the result, along the last ones.
fn block_shape(extent: &[u64], element_size: u64) -> Dims {
    if element_size == 0 {
        return Dims::from_slice(extent);
    }
    let budget = (BLOCK_BYTES / element_size).max(1);
    // The last axes get one row of the result. The first axes then grow, in turn, to what the budget leaves.
    let mut block = slab_shape(extent, ROW_BYTES / element_size);
    for axis in 0..extent.len() {
        let others = block.iter().product::<u64>() / block[axis];
        block[axis] = (budget / others).clamp(block[axis], extent[axis]);
    }
    block
}
