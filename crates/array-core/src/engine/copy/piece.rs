//! What a plan takes from one chunk, as runs of elements.

use std::ops::Range;

use smallvec::SmallVec;

use super::rows_ahead::RowsAhead;
use super::strided::{self, Strides};
use super::tiling::{Place, Tiling};
use crate::model::{Axis, Dims, Result};

/// Elements that lie `step` apart in a chunk and side by side in the result. All numbers count elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Run {
    /// Where the first lies in the chunk.
    pub stored: u64,
    /// Where the first goes in the result.
    pub result: u64,
    pub count: u64,
    pub step: u64,
}

impl Run {
    /// One past the last element in the chunk.
    pub fn stored_end(&self) -> u64 {
        self.stored + (self.count - 1) * self.step + 1
    }

    /// Copies its elements from `data`, which has the shape of the result, to their places in `chunk`.
    #[inline]
    pub fn gather(&self, data: &[u8], chunk: &mut [u8], element_size: usize) {
        let strides = Strides { from: element_size, to: self.step as usize * element_size };
        let from = &data[self.result as usize * element_size..];
        let to = &mut chunk[self.stored as usize * element_size..];
        strided::copy(from, to, strides, element_size, self.count as usize);
    }

    /// The same elements in runs of at most `most`.
    pub fn split(self, most: u64) -> impl Iterator<Item = Self> {
        (0..self.count).step_by(most.try_into().unwrap_or(usize::MAX)).map(move |skipped| Self {
            stored: self.stored + skipped * self.step,
            result: self.result + skipped,
            count: most.min(self.count - skipped),
            ..self
        })
    }
}

/// The positions that are taken from one axis of a chunk. There is at least one.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cut<'a> {
    /// They lie `step` apart in the chunk, and side by side in the result.
    Stride {
        first: Place,
        step: u64,
        count: u64,
    },
    List(&'a [Place]),
}

impl Cut<'_> {
    fn count(&self) -> u64 {
        match self {
            Self::Stride { count, .. } => *count,
            Self::List(places) => places.len() as u64,
        }
    }

    #[inline]
    fn place(&self, index: u64) -> Place {
        match *self {
            Self::Stride { first, step, .. } => {
                Place { in_chunk: first.in_chunk + index * step, in_result: first.in_result + index }
            }
            Self::List(places) => places[index as usize],
        }
    }

    fn first(&self) -> Place {
        self.place(0)
    }

    fn last(&self) -> Place {
        self.place(self.count() - 1)
    }
}

/// The part of a plan that lies in one chunk.
#[derive(Debug)]
pub struct Piece<'a> {
    pub(super) tiling: &'a Tiling,
    pub(super) coordinates: Dims,
    /// One for each axis, or none if the plan is a list of points.
    pub(super) cuts: SmallVec<[Cut<'a>; 4]>,
    pub(super) points: Option<&'a [Place]>,
}

impl Piece<'_> {
    /// The chunk's position in the grid, counted in chunks.
    pub fn coordinates(&self) -> &[u64] {
        &self.coordinates
    }

    /// The position of the chunk's first element in the array.
    pub fn origin(&self) -> Dims {
        self.coordinates.iter().zip(&self.tiling.chunk).map(|(at, size)| at * size).collect()
    }

    /// The number of elements that are taken.
    pub fn count(&self) -> u64 {
        self.points.map_or_else(|| self.cuts.iter().map(Cut::count).product(), |places| places.len() as u64)
    }

    /// Whether every element of the chunk that lies inside the array is taken. Lists and points never count as that.
    pub fn covers_chunk(&self) -> bool {
        let Tiling { chunk, extent, .. } = self.tiling;
        let covers = |(axis, cut): (usize, &Cut<'_>)| {
            let inside = chunk[axis].min(extent[axis] - self.coordinates[axis] * chunk[axis]);
            matches!(cut, Cut::Stride { count, .. } if *count == inside)
        };
        self.points.is_none() && self.cuts.iter().enumerate().all(covers)
    }

    /// From the first element of the chunk that is taken to the last.
    pub fn span(&self) -> Range<u64> {
        if let Some(places) = self.points {
            return places[0].in_chunk..places[places.len() - 1].in_chunk + 1;
        }
        let axes = self.cuts.iter().zip(&self.tiling.chunk_strides);
        axes.fold(0..1, |span, (cut, stride)| {
            span.start + cut.first().in_chunk * stride..span.end + cut.last().in_chunk * stride
        })
    }

    /// The most elements of the chunk that lie between two that are taken. `None` for lists and points.
    pub(super) fn widest_gap(&self) -> Option<u64> {
        if self.points.is_some() {
            return None;
        }
        let mut widest = 0;
        let mut inner_span = 1;
        for (cut, stride) in self.cuts.iter().zip(&self.tiling.chunk_strides).rev() {
            let &Cut::Stride { step, count, .. } = cut else { return None };
            if count > 1 {
                widest = widest.max(step * stride - inner_span);
                inner_span += (count - 1) * step * stride;
            }
        }
        Some(widest)
    }

    /// Where in the result the chunk's last element goes.
    pub(super) fn last_in_result(&self) -> u64 {
        self.cuts.iter().zip(&self.tiling.result_strides).map(|(cut, stride)| cut.last().in_result * stride).sum()
    }

    /// The piece as one run, if it is one.
    pub fn single_run(&self) -> Option<Run> {
        let (outer_axes, run) = self.inner_run();
        (outer_axes == 0 && self.points.is_none()).then_some(run)
    }

    /// The number of elements in each of its runs.
    pub fn run_length(&self) -> u64 {
        self.inner_run().1.count
    }

    /// Visits the runs in C order of the chunk. A position that a list repeats is visited again, so a run can start before
    /// the end of the last one.
    #[inline]
    pub fn for_each_run(&self, mut visit: impl FnMut(Run) -> Result<()>) -> Result<()> {
        if let Some(places) = self.points {
            return places.iter().try_for_each(|place| {
                visit(Run { stored: place.in_chunk, result: place.in_result, count: 1, step: 1 })
            });
        }
        match self.inner_run() {
            (0, run) => visit(run),
            (outer_axes, run) => self.repeat(0..outer_axes, run, &mut visit),
        }
    }

    /// The bytes that hold what is taken of an unfiltered chunk at `offset`, joined where at most `gap` lie between.
    pub fn stored_ranges(&self, offset: u64, element_size: u64, gap: u64) -> Vec<Range<u64>> {
        let at = |element: u64| offset.saturating_add(element.saturating_mul(element_size));
        let mut ranges: Vec<Range<u64>> = Vec::new();
        _ = self.for_each_run(|whole| {
            let is_sparse = (whole.step - 1).saturating_mul(element_size) > gap;
            for run in whole.split(if is_sparse { 1 } else { whole.count }) {
                let start = at(run.stored);
                let end = at(run.stored_end());
                match ranges.last_mut() {
                    Some(last) if start >= last.start && start.saturating_sub(last.end) <= gap => {
                        last.end = last.end.max(end);
                    }
                    _ => ranges.push(start..end),
                }
            }
            Ok(())
        });
        ranges
    }

    /// Joins as many of the last axes as possible into one run. Returns how many axes are left outside it, and the run.
    ///
    /// Whole rows of a chunk that is as wide as the result become one run, with no axis left. If the result is wider,
    /// the run is one row, and the axis of the rows is left.
    pub fn inner_run(&self) -> (usize, Run) {
        let mut run = Run { stored: 0, result: 0, count: 1, step: 1 };
        for (axis, cut) in self.cuts.iter().enumerate().rev() {
            let stored_stride = self.tiling.chunk_strides[axis];
            let result_stride = self.tiling.result_strides[axis];
            match *cut {
                _ if cut.count() == 1 => {}
                // In the result, the next position on this axis comes right after the run so far.
                Cut::Stride { step, count, .. } if result_stride == run.count => {
                    // In the chunk, it must continue the run at the same step.
                    if run.count == 1 {
                        run.step = step * stored_stride;
                    } else if run.count.checked_mul(run.step) != Some(step * stored_stride) {
                        return (axis + 1, run);
                    }
                    run.count *= count;
                }
                _ => return (axis + 1, run),
            }
            run.stored += cut.first().in_chunk * stored_stride;
            run.result += cut.first().in_result * result_stride;
        }
        (0, run)
    }

    /// Visits `run` once for each combination of positions on `axes`, moved there.
    fn repeat(&self, axes: Range<usize>, run: Run, visit: &mut impl FnMut(Run) -> Result<()>) -> Result<()> {
        let cut = self.cuts[axes.start];
        let stored_stride = self.tiling.chunk_strides[axes.start];
        let result_stride = self.tiling.result_strides[axes.start];
        for index in 0..cut.count() {
            let Place { in_chunk, in_result } = cut.place(index);
            let run = Run {
                stored: run.stored + in_chunk * stored_stride,
                result: run.result + in_result * result_stride,
                ..run
            };
            if axes.len() == 1 { visit(run)? } else { self.repeat(axes.start + 1..axes.end, run, visit)? }
        }
        Ok(())
    }

    /// The positions in the array that an outer product takes from this chunk, in the order of the runs.
    pub(super) fn axes(&self) -> impl DoubleEndedIterator<Item = Axis> {
        self.cuts.iter().enumerate().map(|(axis, cut)| {
            let origin = self.coordinates[axis] * self.tiling.chunk[axis];
            match *cut {
                Cut::Stride { first, step, count } => Axis::Stride { start: origin + first.in_chunk, step, count },
                Cut::List(places) => Axis::List(places.iter().map(|place| origin + place.in_chunk).collect()),
            }
        })
    }

    /// The reverse of a read, for writers: copies this piece's elements from `data`, which has the plan's shape, to their places in
    /// `chunk`. Where a position repeats, the last one wins.
    ///
    /// # Panics
    /// If either buffer is too short.
    pub fn gather(&self, data: &[u8], chunk: &mut [u8], element_size: usize) -> Result<()> {
        let mut ahead = RowsAhead::default();
        self.for_each_run(|run| {
            ahead.fetch_after(&data[run.result as usize * element_size..][..run.count as usize * element_size]);
            run.gather(data, chunk, element_size);
            Ok(())
        })
    }
}
