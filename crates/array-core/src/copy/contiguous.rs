//! Reads from an array that is stored in one stretch in C order, as a grid of slabs.

use std::io::{self, Read};

use super::Piece;
use crate::Result;
use crate::internal::{Input, Plan, Target, byte_count, error, parallel, scratch_bytes, slab_shape, strides};

/// Two huge pages, so that workers seldom fault on the same one.
const SLAB_BYTES: u64 = 4 << 20;

/// A stream is read by one thread, so its slabs can stay in that core's cache.
const STREAM_SLAB_BYTES: u64 = 256 << 10;

impl Target<'_> {
    /// Fills the result from the array that starts at `offset`, on all cores if it is large.
    pub fn read_contiguous(&mut self, plan: &Plan, input: &Input<'_>, offset: u64) -> Result<()> {
        let workers = if plan.len().saturating_mul(self.stored_size().max(64)) < SLAB_BYTES { 1 } else { usize::MAX };
        self.read_slabs(plan, input, offset, workers)
    }

    pub(super) fn read_slabs(&mut self, plan: &Plan, input: &Input<'_>, offset: u64, workers: usize) -> Result<()> {
        let size = self.stored_size();
        input.check(offset, byte_count(plan.extent(), size as usize)?)?;
        if let Some(result) = self.as_stretch().filter(|result| plan.is_whole() && result.len() as u64 <= SLAB_BYTES) {
            return input.read_exact(offset, result);
        }
        let budget = SLAB_BYTES.checked_div(size).unwrap_or(u64::MAX);
        let tiles = self.tiles(plan, &slab_shape(plan.extent(), budget))?;
        let start_of = |piece: &Piece<'_>| offset + first_element(piece, plan) * size;
        let ranges_of = |piece: Piece<'_>| piece.stored_ranges(start_of(&piece), size, input.merge_gap());
        input.prefetch(tiles.tiling().pieces().flat_map(ranges_of));
        let workers = tiles.tiling().len().min(workers as u64) as usize;
        parallel::for_each(tiles.iter(), workers, Vec::new, |scratch, mut tile| {
            let start = start_of(&tile);
            tile.read_from(input, start, scratch)
        })
    }

    /// Fills the result from a stream that stands at the array's first byte, and returns how many bytes it consumed:
    /// it stops after the last element that is needed.
    pub fn read_stream(&mut self, plan: &Plan, stream: &mut dyn Read) -> Result<u64> {
        let size = self.stored_size();
        let total = byte_count(plan.extent(), size as usize)?;
        let explain = |error: io::Error| match error.kind() {
            io::ErrorKind::UnexpectedEof => {
                error!(
                    Corrupt,
                    "truncated: the data ends before the {total} bytes that shape {:?} needs",
                    plan.extent()
                )
            }
            _ => error.into(),
        };
        if let Some(result) = self.as_stretch().filter(|_| plan.is_whole()) {
            return stream.read_exact(result).map(|()| total).map_err(explain);
        }
        let budget = STREAM_SLAB_BYTES.checked_div(size).unwrap_or(u64::MAX);
        let (mut position, mut scratch) = (0, Vec::new());
        for mut tile in self.tiles(plan, &slab_shape(plan.extent(), budget))?.iter() {
            let span = tile.span();
            let (start, len) = ((first_element(&tile, plan) + span.start) * size, (span.end - span.start) * size);
            // A stream that ends while it is skipped fails the read that follows.
            io::copy(&mut stream.take(start - position), &mut io::sink())?;
            let bytes = scratch_bytes(&mut scratch, len)?;
            stream.read_exact(bytes).map_err(explain)?;
            tile.copy_from_part(span.start, bytes)?;
            position = start + len;
        }
        Ok(position)
    }
}

fn first_element(slab: &Piece<'_>, plan: &Plan) -> u64 {
    slab.origin().iter().zip(strides(plan.extent())).map(|(at, stride)| at * stride).sum()
}
