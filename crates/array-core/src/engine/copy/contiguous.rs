//! Reads from an array that is stored in one stretch in C order, as a grid of slabs or in one share for each thread.

use super::Piece;
use crate::engine::this_thread::check_cancelled;
use crate::engine::{Input, Target, parallel};
use crate::model::{Axis, Plan, Result, byte_count, scratch_bytes, slab_shape, strides};

/// A slab is two huge pages, so that workers seldom fault on the same one.
const SLAB_BYTES: u64 = 4 << 20;

/// The most that one worker reads straight into the result. The kernel reads ahead best for a few long streams.
const MAX_SHARE_BYTES: usize = 64 << 20;

/// A smaller share is read before another thread has woken up for it.
const MIN_SHARE_BYTES: usize = 512 << 10;

/// A stream is read by one thread, so its slabs can stay in that core's cache.
const STREAM_SLAB_BYTES: u64 = 256 << 10;

/// An element that is picked from among others costs a cache line, however small it is.
const LEAST_ELEMENT_COST: u64 = super::rows_ahead::CACHE_LINE as u64;

/// Fills a buffer from an offset of a stream. Within one read, each call starts at or after the end of the last.
pub type ReadForward<'a> = dyn FnMut(u64, &mut [u8]) -> Result<()> + 'a;

impl Target<'_> {
    /// Fills the result from the array that starts at `offset`, on all cores if it is large.
    pub fn read_contiguous(&mut self, plan: &Plan, input: &Input<'_>, offset: u64) -> Result<()> {
        let copying = plan.len().saturating_mul(self.stored_size().max(LEAST_ELEMENT_COST));
        // Each run costs a request, or else the gap before it, which is at most as dear.
        let requests = || (plan.len() / run_length(plan).max(1)).saturating_mul(input.merge_gap());
        let reading = || requests().min(reach(plan).saturating_mul(self.stored_size()));
        let is_small = copying < SLAB_BYTES && (input.is_distant() || reading() < MIN_SHARE_BYTES as u64);
        let workers = if is_small { 1 } else { usize::MAX };
        self.read_slabs(plan, input, offset, workers)
    }

    pub(super) fn read_slabs(&mut self, plan: &Plan, input: &Input<'_>, offset: u64, workers: usize) -> Result<()> {
        let size = self.stored_size();
        input.check(offset, byte_count(plan.extent(), size as usize)?)?;
        match self.as_stretch().filter(|_| !plan.is_empty() && run_length(plan) == plan.len()) {
            Some(result) if !input.is_distant() => {
                return read_in_shares(input, offset + first_selected(plan) * size, result, workers);
            }
            Some(result) if plan.is_whole() && result.len() as u64 <= SLAB_BYTES => {
                return input.read_exact(offset, result);
            }
            _ => {}
        }
        let slab_bytes = match workers > 1 && !input.is_distant() {
            true => shared_slab_bytes(reach(plan).saturating_mul(size)),
            false => SLAB_BYTES,
        };
        let budget = slab_bytes.checked_div(size).unwrap_or(u64::MAX);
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

    /// Fills the result from an array that is read front to back, up to the last element that is needed.
    pub fn read_stream(&mut self, plan: &Plan, read: &mut ReadForward<'_>) -> Result<()> {
        let size = self.stored_size();
        byte_count(plan.extent(), size as usize)?;
        if let Some(result) = self.as_whole_array(plan) {
            return read(0, result);
        }
        let budget = STREAM_SLAB_BYTES.checked_div(size).unwrap_or(u64::MAX);
        let mut scratch = Vec::new();
        for mut tile in self.tiles(plan, &slab_shape(plan.extent(), budget))?.iter() {
            let span = tile.span();
            let start = (first_element(&tile, plan) + span.start) * size;
            if let Some((_, stretch)) = tile.as_stretch() {
                read(start, stretch)?;
            } else {
                let bytes = scratch_bytes(&mut scratch, (span.end - span.start) * size)?;
                read(start, bytes)?;
                tile.copy_from_part(span.start, bytes)?;
            }
        }
        Ok(())
    }
}

/// Slabs of which each thread gets several, for a read that reaches over this many bytes.
fn shared_slab_bytes(reach: u64) -> u64 {
    (reach / (4 * parallel::threads() as u64)).clamp(parallel::WORTHWHILE_BYTES, SLAB_BYTES)
}

/// How many stored elements lie from the first selected one to the last. For lists and points, it is all of them.
#[inline]
fn reach(plan: &Plan) -> u64 {
    let add_axis = |beyond_first: u64, (axis, &extent): (&Axis, &u64)| match *axis {
        Axis::Stride { step, count, .. } => {
            beyond_first.checked_mul(extent)?.checked_add(count.saturating_sub(1).checked_mul(step)?)
        }
        _ => None,
    };
    match plan.axes().iter().zip(plan.extent()).try_fold(0, add_axis) {
        Some(beyond_first) if plan.points().is_none() => beyond_first.saturating_add(1),
        _ => u64::MAX,
    }
}

/// Reads one stretch in equal parts, as many for each thread.
fn read_in_shares(input: &Input<'_>, offset: u64, result: &mut [u8], workers: usize) -> Result<()> {
    if workers < 2 || result.len() < 2 * MIN_SHARE_BYTES {
        return check_cancelled().and_then(|()| input.read_exact(offset, result));
    }
    let count = result.len().div_ceil(MAX_SHARE_BYTES).next_multiple_of(parallel::threads());
    let share = result.len().div_ceil(count).max(MIN_SHARE_BYTES);
    let workers = workers.min(result.len().div_ceil(share));
    let shares = result.chunks_mut(share).zip((offset..).step_by(share));
    parallel::for_each(shares, workers, || (), |(), (share, offset)| input.read_exact(offset, share))
}

/// How many of the selected elements at a time lie side by side. It is zero for a list of points.
#[inline]
fn run_length(plan: &Plan) -> u64 {
    let mut length = u64::from(plan.points().is_none());
    for (axis, &extent) in plan.axes().iter().zip(plan.extent()).rev() {
        let &(Axis::Stride { step: 1, count, .. } | Axis::Stride { count: count @ 1, .. }) = axis else { break };
        length = length.saturating_mul(count);
        if count < extent {
            break;
        }
    }
    length
}

/// Where in C order the first element of a plan lies that is neither empty nor a list of points.
#[inline]
fn first_selected(plan: &Plan) -> u64 {
    plan.axes().iter().zip(plan.extent()).fold(0, |first, (axis, extent)| first * extent + axis.at(0))
}

fn first_element(slab: &Piece<'_>, plan: &Plan) -> u64 {
    slab.origin().iter().zip(strides(plan.extent())).map(|(at, stride)| at * stride).sum()
}
