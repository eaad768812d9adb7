//! Reads ahead of a loop over the rows of a chunked dataset.
//!
//! Small rows then share one search of the index, and rows of a few compressed chunks are decoded on all cores. No more
//! is read ahead than the loop has taken so far, and it is kept in the cache of chunks.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use array_core::internal::{Axis, Plan, Target, element_count, parallel, zeroed_bytes};
use array_core::{ErrorKind, Result};

use super::chunked::Chunked;
use crate::store::{LARGEST_STEP, Store};

/// So many bytes of small rows stay in a core's cache until they are taken.
const PLAIN_BYTES: u64 = 256 << 10;
/// So many decoded bytes are worth waking other threads for.
const FILTERED_BYTES: u64 = 1 << 20;
/// With this many chunks for each thread, none waits long for the others.
const CHUNKS_PER_THREAD: u64 = 2;

/// The rows that the last reads have taken, each from where the one before had stopped.
#[derive(Default)]
pub(crate) struct Progress {
    start: AtomicU64,
    end: AtomicU64,
}

struct RowsAhead {
    rows: Range<u64>,
    bytes: Vec<u8>,
}

impl Chunked {
    /// Fills `target` and returns true, if `plan` is a step of a loop that gains from reading ahead.
    #[inline]
    pub(super) fn fill_from_ahead(&self, store: &Store, fill: &[u8], plan: &Plan, target: &mut Target) -> Result<bool> {
        let Some(wanted) = whole_rows(plan) else { return Ok(false) };
        if self.progress.end.swap(wanted.end, Relaxed) != wanted.start {
            self.progress.start.store(wanted.start, Relaxed);
            return Ok(false);
        }
        let row_bytes = plan.len() / (wanted.end - wanted.start) * self.element_size();
        let known = store.resources().data.get::<RowsAhead>(store.key(self.owner, 0));
        let ahead = match known.filter(|ahead| ahead.rows.start <= wanted.start && wanted.end <= ahead.rows.end) {
            Some(ahead) => ahead,
            None => match self.read_ahead(store, fill, &wanted, row_bytes)? {
                Some(ahead) => ahead,
                None => return Ok(false),
            },
        };
        let offset = |row: u64| ((row - ahead.rows.start) * row_bytes) as usize;
        target.copy_selected(&ahead.bytes[offset(wanted.start)..offset(wanted.end)]).map(|()| true)
    }

    fn read_ahead(
        &self,
        store: &Store,
        fill: &[u8],
        wanted: &Range<u64>,
        row_bytes: u64,
    ) -> Result<Option<Arc<RowsAhead>>> {
        let Some(rows) = self.rows_to_read(store, wanted, row_bytes) else { return Ok(None) };
        let count = rows.end - rows.start;
        let first_axis = Axis::Stride { start: rows.start, step: 1, count };
        let others = self.extent[1..].iter().copied().map(Axis::whole);
        let plan = Plan::from_axes(&self.extent, [first_axis].into_iter().chain(others))?;
        let mut bytes = zeroed_bytes(count * row_bytes)?;
        let mut target = Target::unconverted(&mut bytes, self.element_size() as usize);
        if let Err(error) = self.fill(store, store.input(), fill, &plan, &mut target) {
            self.progress.start.store(wanted.end, Relaxed);
            // Damage is for the read of its own row to report. The caller's cancelling is an error of I/O.
            return if error.kind() == ErrorKind::Io { Err(error) } else { Ok(None) };
        }
        let weight = bytes.len();
        Ok(Some(store.resources().data.insert(store.key(self.owner, 0), RowsAhead { rows, bytes }, weight)))
    }

    /// The rows from the `wanted` ones on that are worth reading at once, if those are more.
    fn rows_to_read(&self, store: &Store, wanted: &Range<u64>, row_bytes: u64) -> Option<Range<u64>> {
        let chunk_rows = self.shape()[0];
        let is_small = (wanted.end - wanted.start).saturating_mul(row_bytes) <= LARGEST_STEP;
        let most_rows = if self.pipeline.filters().len() == 0 {
            PLAIN_BYTES.checked_div(row_bytes).filter(|_| is_small)?
        } else {
            let across = self.extent.iter().zip(self.shape()).skip(1).map(|(extent, size)| extent.div_ceil(*size));
            let across = element_count(&across.collect::<Vec<_>>()).ok()?;
            let threads = parallel::threads() as u64;
            let needed = (wanted.end - 1) / chunk_rows + 1 - wanted.start / chunk_rows;
            let has_idle_threads = threads > 1 && needed.saturating_mul(across) < CHUNKS_PER_THREAD * threads;
            let for_all_threads = (CHUNKS_PER_THREAD * threads).div_ceil(across).saturating_mul(chunk_rows);
            FILTERED_BYTES.checked_div(row_bytes).filter(|_| is_small || has_idle_threads)?.max(for_all_threads)
        };
        let taken = wanted.start.saturating_sub(self.progress.start.load(Relaxed));
        let room = store.resources().data.capacity() as u64 / 4 / row_bytes;
        let mut end = wanted.start.saturating_add(most_rows.min(taken).min(room));
        // A chunk that is decoded whole goes straight to its place.
        if end - end % chunk_rows >= wanted.end {
            end -= end % chunk_rows;
        }
        let end = end.min(self.extent[0]);
        let reaches_other_chunks = end.div_ceil(chunk_rows) > wanted.end.div_ceil(chunk_rows);
        (end > wanted.end && (is_small || reaches_other_chunks)).then_some(wanted.start..end)
    }
}

/// The positions on the first axis, if `plan` takes all of the others and is not empty.
#[inline]
fn whole_rows(plan: &Plan) -> Option<Range<u64>> {
    let (&Axis::Stride { start, step, count }, others) = plan.axes().split_first()? else { return None };
    let is_whole = |(axis, &extent): (&Axis, &u64)| matches!(*axis, Axis::Stride { count, .. } if count == extent);
    let are_rows =
        (step == 1 || count == 1) && !plan.is_empty() && others.iter().zip(&plan.extent()[1..]).all(is_whole);
    are_rows.then_some(start..start + count)
}
