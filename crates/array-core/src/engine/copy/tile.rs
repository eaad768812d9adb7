//! Lets many workers write one result at once. Each piece of a [`Tiling`] is handed out once, pieces share no element
//! of the result, and a piece reaches the result only through its own runs: that makes the sharing safe.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicU64, Ordering};

use super::rows_ahead::RowsAhead;
use super::rows_past_cache::RowsPastCache;
use super::strided::{self, Strides};
use super::{Piece, Run, Tiling};
use crate::engine::Input;
use crate::engine::convert::Converter;
use crate::model::pages::Pages;
use crate::model::{Heap, Plan, Result, ensure};

/// The most that is read into scratch at once, so that it is still in the cache when it is converted.
const WINDOW_BYTES: u64 = 256 << 10;

/// A result that is filled chunk by chunk.
#[derive(Debug)]
#[doc(hidden)]
pub struct Tiles<'t> {
    tiling: Tiling,
    converter: &'t Converter,
    start: *mut u8,
    len: usize,
    /// How many pieces have been handed out.
    claimed: AtomicU64,
    pages: Pages,
    result: PhantomData<&'t mut [u8]>,
}

// SAFETY: the pointer stands for a `&mut [u8]`, of which threads only get disjoint parts.
unsafe impl Sync for Tiles<'_> {}

impl<'t> Tiles<'t> {
    pub(crate) fn new(plan: &Plan, chunk: &[u64], converter: &'t Converter, result: &'t mut [u8]) -> Result<Self> {
        assert_eq!(plan.len().checked_mul(converter.to_size() as u64), Some(result.len() as u64));
        let pages = Pages::of(result);
        let len = result.len();
        let start = result.as_mut_ptr();
        let tiling = Tiling::new(plan, chunk)?;
        Ok(Self { tiling, converter, start, len, claimed: AtomicU64::new(0), pages, result: PhantomData })
    }

    pub fn tiling(&self) -> &Tiling {
        &self.tiling
    }

    /// The tiles that nobody has yet, in order, `size` at a time.
    pub fn batches(&self, size: u64) -> impl Iterator<Item = Batch<'_>> + Send {
        let end_of = move |first: u64| first.saturating_add(size.max(1)).min(self.tiling.len());
        std::iter::from_fn(move || {
            let advance = |first| (first < self.tiling.len()).then(|| end_of(first));
            let first = self.claimed.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
            Some(Batch { tiles: self, indices: first..end_of(first) })
        })
    }

    /// The tiles that nobody has yet, in order.
    pub fn iter(&self) -> impl Iterator<Item = Tile<'_>> + Send {
        self.batches(1).flatten()
    }
}

/// Consecutive tiles for one worker.
#[derive(Debug)]
pub struct Batch<'a> {
    tiles: &'a Tiles<'a>,
    indices: Range<u64>,
}

impl<'a> Iterator for Batch<'a> {
    type Item = Tile<'a>;

    #[inline]
    fn next(&mut self) -> Option<Tile<'a>> {
        self.indices.next().map(|index| Tile { tiles: self.tiles, piece: self.tiles.tiling.piece(index) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

/// The right to write one chunk's share of the result. The data given to it has the stored type.
#[derive(Debug)]
pub struct Tile<'a> {
    tiles: &'a Tiles<'a>,
    piece: Piece<'a>,
}

impl<'a> Deref for Tile<'a> {
    type Target = Piece<'a>;

    fn deref(&self) -> &Piece<'a> {
        &self.piece
    }
}

impl Tile<'_> {
    /// Copies from the whole chunk.
    pub fn copy_from(&mut self, chunk: &[u8]) -> Result<()> {
        self.copy_from_part(0, chunk)
    }

    /// Copies from a part of the chunk that starts at element `first`.
    pub fn copy_from_part(&mut self, first: u64, part: &[u8]) -> Result<()> {
        let span = self.span();
        let needed = span.end.saturating_sub(first).saturating_mul(self.stored_size());
        ensure!(
            first <= span.start && needed <= part.len() as u64,
            Corrupt,
            "a chunk of {} bytes is too short",
            part.len()
        );
        self.provide_pages();
        if let Some(row_bytes) = self.unchanged_row_bytes() {
            let size = self.tiles.converter.to_size();
            return self.for_each_row(row_bytes, |stored, row| {
                strided::copy_row(&part[(stored - first) as usize * size..][..row.len()], row);
            });
        }
        // SAFETY: the runs are this tile's, and `&mut self` keeps other uses of it out.
        self.piece.for_each_run(|run| self.convert(part, first, run, unsafe { self.result_of(run) }))
    }

    /// Copies from just the elements that are taken, side by side in the order of the runs.
    pub fn copy_from_packed(&mut self, packed: &[u8]) -> Result<()> {
        self.provide_pages();
        let mut stored = 0;
        self.piece.for_each_run(|run| {
            stored += run.count;
            // SAFETY: as in `copy_from_part`.
            self.convert(packed, 0, Run { stored: stored - run.count, step: 1, ..run }, unsafe { self.result_of(run) })
        })
    }

    /// Sets every element to `element`. An empty one stands for zero bytes.
    pub fn fill(&mut self, element: &[u8]) -> Result<()> {
        let converted = self.tiles.converter.one(element)?;
        self.piece.for_each_run(|run| {
            // SAFETY: as in `copy_from_part`.
            strided::repeat(&converted, unsafe { self.result_of(run) });
            Ok(())
        })
    }

    /// If the chunk's bytes go to the result unchanged and in one stretch: their offset in the chunk, and that stretch.
    pub fn as_stretch(&mut self) -> Option<(u64, &mut [u8])> {
        let run = self.single_run().filter(|run| run.step == 1 && self.tiles.converter.is_copy())?;
        // SAFETY: the run is this tile's, and the slice borrows the tile.
        Some((run.stored.checked_mul(self.stored_size())?, unsafe { self.result_of(run) }))
    }

    /// If the chunk's elements go to the result unchanged and in rows: has `produce` write each row, given the index in
    /// the chunk of its first element, and returns true. Otherwise does nothing.
    pub fn fill_rows(&mut self, produce: impl FnMut(u64, &mut [u8])) -> Result<bool> {
        let Some(row_bytes) = self.unchanged_row_bytes() else { return Ok(false) };
        self.provide_pages();
        self.for_each_row(row_bytes, produce).map(|()| true)
    }

    /// The length of a row, if the chunk's elements go to the result unchanged and in rows.
    fn unchanged_row_bytes(&self) -> Option<usize> {
        let converter = &self.tiles.converter;
        let run = converter.is_copy().then(|| self.inner_run().1)?;
        (run.step == 1).then(|| run.count as usize * converter.to_size())
    }

    #[inline]
    fn for_each_row(&mut self, row_bytes: usize, mut produce: impl FnMut(u64, &mut [u8])) -> Result<()> {
        if RowsPastCache::is_worthwhile(self.tiles.len, row_bytes) {
            let mut rows = RowsPastCache::new();
            return self.piece.for_each_run(|run| {
                // SAFETY: as in `copy_from_part`, and no two runs overlap.
                unsafe { rows.write(self.result_of(run), |row| produce(run.stored, row)) };
                Ok(())
            });
        }
        let mut ahead = RowsAhead::default();
        self.piece.for_each_run(|run| {
            // SAFETY: as in `copy_from_part`.
            let row = unsafe { self.result_of(run) };
            ahead.fetch_after(row);
            produce(run.stored, row);
            Ok(())
        })
    }

    /// Has the kernel map the result up to the end of this tile; see [`Pages`].
    fn provide_pages(&self) {
        let Tiles { pages, start, converter, .. } = self.tiles;
        pages.provide_below(|| start.addr() + self.last_in_result() as usize * converter.to_size());
    }

    /// Reads only what is needed of an unfiltered chunk at `offset`, with one read for runs that lie close together.
    pub fn read_from(&mut self, input: &Input<'_>, offset: u64, scratch: &mut Vec<u8>) -> Result<()> {
        let size = self.stored_size();
        input.check(offset, self.span().end.saturating_mul(size))?;
        if let Some(bytes) = input.as_bytes() {
            return self.copy_from(&bytes[offset as usize..]);
        }
        if let Some((skipped, stretch)) = self.as_stretch() {
            return input.read_exact(offset + skipped, stretch);
        }
        let span = self.span();
        let span_bytes = (span.end - span.start) * size;
        if span_bytes <= WINDOW_BYTES && self.widest_gap().is_some_and(|gap| gap * size <= input.merge_gap()) {
            return with_window(|window| {
                self.copy_from_part(span.start, input.read_in(offset + span.start * size, span_bytes, window)?)
            });
        }
        self.read_in_windows(input, offset, scratch)
    }

    /// Gathers runs that lie close together into a window of the chunk, and reads each window with one call.
    fn read_in_windows(&mut self, input: &Input<'_>, offset: u64, scratch: &mut Vec<u8>) -> Result<()> {
        let size = self.stored_size();
        // Both count elements. A distant source, which merges across wide gaps, needs windows wider than those.
        let widest_gap = input.merge_gap() / size.max(1);
        let widest_window = (WINDOW_BYTES.max(input.merge_gap().saturating_mul(4)) / size.max(1)).max(1);
        let mut read_window = |window: &Range<u64>, runs: &[Run]| match *runs {
            [] => Ok(()),
            [run] if run.step == 1 && self.tiles.converter.is_copy() => {
                // SAFETY: the run is part of one of this tile's, and `&mut self` keeps other uses of it out.
                input.read_exact(offset + run.stored * size, unsafe { self.result_of(run) })
            }
            _ => {
                let bytes = input.read_in(offset + window.start * size, (window.end - window.start) * size, scratch)?;
                // SAFETY: each run is part of one of this tile's, and `&mut self` keeps other uses of it out.
                runs.iter().try_for_each(|&run| self.convert(bytes, window.start, run, unsafe { self.result_of(run) }))
            }
        };
        let mut window = 0..0;
        let mut runs = Vec::new();
        self.piece.for_each_run(|whole| {
            let most_at_once = if whole.step - 1 > widest_gap { 1 } else { widest_window.div_ceil(whole.step) };
            whole.split(most_at_once).try_for_each(|run| {
                let is_near = run.stored >= window.start && run.stored <= window.end.saturating_add(widest_gap);
                if runs.is_empty() || !is_near || run.stored_end() - window.start > widest_window {
                    read_window(&window, &runs)?;
                    runs.clear();
                    window = run.stored..run.stored;
                }
                window.end = window.end.max(run.stored_end());
                runs.push(run);
                Ok(())
            })
        })?;
        read_window(&window, &runs)
    }

    fn stored_size(&self) -> u64 {
        self.tiles.converter.from_size() as u64
    }

    /// Copies or converts `run` from `part`, which holds the chunk from its element `first` on.
    #[inline]
    fn convert(&self, part: &[u8], first: u64, run: Run, result: &mut [u8]) -> Result<()> {
        let converter = self.tiles.converter;
        let from = &part[((run.stored - first) * self.stored_size()) as usize..];
        if run.step == 1 && converter.is_copy() {
            result.copy_from_slice(&from[..result.len()]);
            return Ok(());
        }
        let strides = Strides { from: (run.step * self.stored_size()) as usize, to: converter.to_size() };
        converter.run_strided(from, result, strides, run.count as usize, &mut Heap::new())
    }

    /// # Safety
    /// `run` must lie within a run of this tile, and no other slice of the tile may be alive.
    #[inline]
    #[allow(clippy::mut_from_ref, reason = "the runs are visited through a shared borrow of the same tile")]
    unsafe fn result_of(&self, run: Run) -> &mut [u8] {
        let size = self.tiles.converter.to_size();
        let start = run.result as usize * size;
        let len = run.count as usize * size;
        assert!(start <= self.tiles.len && len <= self.tiles.len - start);
        // SAFETY: the range is within the result, no other tile has any of it, and the caller vouches for this one.
        unsafe { std::slice::from_raw_parts_mut(self.tiles.start.add(start), len) }
    }
}

/// Lends a buffer that this thread keeps, since clearing a new one is a tenth of a small read.
fn with_window<T>(work: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    thread_local!(static WINDOW: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });
    // A thread that is ending has none.
    let mut window = WINDOW.try_with(Cell::take).unwrap_or_default();
    let result = work(&mut window);
    _ = WINDOW.try_with(|kept| kept.set(window));
    result
}
