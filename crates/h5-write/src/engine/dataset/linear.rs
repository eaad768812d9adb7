//! Writes a selection into elements that lie one after another, in this file or in others.

use std::ops::Range;

use array_core::Result;
use array_core::internal::{Plan, Run, Tiling, scratch_bytes, slab_shape, strides};

/// Scattered elements are written by reading, changing and writing back at most this many bytes at a time.
pub const SLAB_BYTES: u64 = 64 << 10;

/// A long run is written in steps of this size, which bounds what waits in memory if the storage fails.
const STEP_BYTES: u64 = 8 << 20;

/// The bytes of all elements, in C order.
pub trait Linear {
    fn read(&mut self, offset: u64, bytes: &mut [u8]) -> Result<()>;

    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()>;

    /// The part of these bytes, if any, that would have to be put back if the call fails.
    fn part_to_undo(&self, _: Range<u64>) -> Option<Range<u64>> {
        None
    }

    /// Is given such bytes before they are overwritten.
    fn keep_for_undo(&mut self, _offset: u64, _old: &[u8]) {}

    /// Fails if the storage has since the last time. It is asked between the steps of a call.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

pub fn write(plan: &Plan, data: &[u8], element_size: usize, storage: &mut impl Linear) -> Result<()> {
    let size = element_size as u64;
    let bytes_of = |run: Run| &data[(run.result * size) as usize..][..(run.count * size) as usize];
    let is_dense = |run: &Run| run.step == 1;
    let only_run = match plan.is_whole() {
        true => Some(Run { stored: 0, step: 1, result: 0, count: plan.len() }),
        false => Tiling::new(plan, plan.extent())?.piece(0).single_run().filter(is_dense),
    };
    let mut scratch = Vec::new();
    if let Some(run) = only_run {
        // A short write is one step, so there is nothing to take back. The next call reports if the storage refuses it.
        if data.len() as u64 <= SLAB_BYTES {
            return storage.write(run.stored * size, bytes_of(run));
        }
        return write_run(run.stored * size, bytes_of(run), size, &mut scratch, storage);
    }
    let strides = strides(plan.extent());
    for piece in Tiling::new(plan, &slab_shape(plan.extent(), SLAB_BYTES / size))?.pieces() {
        let origin: u64 = piece.origin().iter().zip(&strides).map(|(at, stride)| at * stride).sum();
        let span = piece.span();
        let offset = (origin + span.start) * size;
        if let Some(run) = piece.single_run().filter(is_dense) {
            write_run(offset, bytes_of(run), size, &mut scratch, storage)?;
            continue;
        }
        let slab = scratch_bytes(&mut scratch, span.end * size)?;
        let start = (span.start * size) as usize;
        storage.read(offset, &mut slab[start..])?;
        if storage.part_to_undo(offset..(origin + span.end) * size).is_some() {
            piece.for_each_run(|run| {
                let (parts, len) = if is_dense(&run) { (1, run.count * size) } else { (run.count, size) };
                for within in (0..parts).map(|part| (run.stored + part * run.step) * size) {
                    storage.keep_for_undo(origin * size + within, &slab[within as usize..][..len as usize]);
                }
                Ok(())
            })?;
        }
        piece.gather(data, slab, element_size)?;
        storage.write(offset, &slab[start..])?;
        storage.check()?;
    }
    Ok(())
}

fn write_run(
    offset: u64,
    bytes: &[u8],
    element_size: u64,
    scratch: &mut Vec<u8>,
    storage: &mut impl Linear,
) -> Result<()> {
    let step = STEP_BYTES.next_multiple_of(element_size);
    for (offset, part) in (offset..).step_by(step as usize).zip(bytes.chunks(step as usize)) {
        if let Some(at_risk) = storage.part_to_undo(offset..offset + part.len() as u64) {
            let old = scratch_bytes(scratch, at_risk.end - at_risk.start)?;
            storage.read(at_risk.start, old)?;
            storage.keep_for_undo(at_risk.start, old);
        }
        storage.write(offset, part)?;
        storage.check()?;
    }
    Ok(())
}
