//! Writes a selection into elements that lie one after another, in this file or in others.

use array_core::Result;
use array_core::internal::{Plan, Run, Tiling, scratch_bytes, slab_shape, strides};

/// Scattered elements are written by reading, changing and writing back at most this many bytes at a time.
pub const SLAB_BYTES: u64 = 64 << 10;

/// The bytes of all elements, in C order.
pub trait Linear {
    fn read(&mut self, offset: u64, bytes: &mut [u8]) -> Result<()>;

    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()>;
}

pub fn write(plan: &Plan, data: &[u8], element_size: usize, storage: &mut impl Linear) -> Result<()> {
    if plan.is_whole() {
        return storage.write(0, data);
    }
    let size = element_size as u64;
    let bytes_of = |run: Run| &data[(run.result * size) as usize..][..(run.count * size) as usize];
    let is_dense = |run: &Run| run.step == 1;
    if let Some(run) = Tiling::new(plan, plan.extent())?.piece(0).single_run().filter(is_dense) {
        return storage.write(run.stored * size, bytes_of(run));
    }
    let strides = strides(plan.extent());
    let mut scratch = Vec::new();
    for piece in Tiling::new(plan, &slab_shape(plan.extent(), SLAB_BYTES / size))?.pieces() {
        let origin: u64 = piece.origin().iter().zip(&strides).map(|(at, stride)| at * stride).sum();
        let span = piece.span();
        let offset = (origin + span.start) * size;
        if let Some(run) = piece.single_run().filter(is_dense) {
            storage.write(offset, bytes_of(run))?;
            continue;
        }
        let slab = scratch_bytes(&mut scratch, span.end * size)?;
        let start = (span.start * size) as usize;
        storage.read(offset, &mut slab[start..])?;
        piece.gather(data, slab, element_size)?;
        storage.write(offset, &slab[start..])?;
    }
    Ok(())
}
