//! Which chunks of a grid a plan touches. It costs nothing for the chunks that are not touched.

use std::ops::Range;

use smallvec::SmallVec;

use super::piece::{Cut, Piece};
use crate::model::{Axis, Dims, Plan, Result, element_count, ensure, strides};

/// Where a selected element is in its chunk, and where it goes in the result. Both count along one axis, except for a
/// list of points, where they count all elements in C order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub in_chunk: u64,
    pub in_result: u64,
}

/// A plan cut along a grid of chunks. Every element of the result belongs to exactly one piece, and pieces are numbered
/// in C order of their chunks.
#[derive(Debug)]
#[doc(hidden)]
pub struct Tiling {
    pub(super) extent: Dims,
    pub(super) chunk: Dims,
    pub(super) chunk_strides: Dims,
    pub(super) result_strides: Dims,
    /// One for each axis, or none for a list of points.
    axes: SmallVec<[AxisTiling; 4]>,
    points: Option<ByChunk<Dims>>,
    len: u64,
}

/// One axis of the plan. A stride is cut by arithmetic when a piece is asked for; a list is sorted beforehand.
#[derive(Debug)]
enum AxisTiling {
    Stride { start: u64, step: u64, count: u64, chunks_touched: u64 },
    List(ByChunk<u64>),
}

/// Listed positions, sorted by the chunk that they lie in. `C` is a chunk's coordinate on one axis, or on all.
#[derive(Debug)]
struct ByChunk<C> {
    places: Vec<Place>,
    /// Each chunk that is touched, with its range of `places`.
    chunks: Vec<(C, Range<usize>)>,
}

impl<C: Ord + Clone> ByChunk<C> {
    /// Takes each position as its chunk and where it lies in that chunk, in the order of the result.
    fn new(positions: impl Iterator<Item = (C, u64)>) -> Self {
        let numbered = positions.zip(0..).map(|((chunk, in_chunk), in_result)| (chunk, Place { in_chunk, in_result }));
        let mut sorted: Vec<(C, Place)> = numbered.collect();
        sorted.sort_unstable();
        let mut chunks = Vec::new();
        let mut start = 0;
        for members in sorted.chunk_by(|(a, _), (b, _)| a == b) {
            let (chunk, _) = &members[0];
            chunks.push((chunk.clone(), start..start + members.len()));
            start += members.len();
        }
        Self { places: sorted.into_iter().map(|(_, place)| place).collect(), chunks }
    }

    fn chunks_touched(&self) -> u64 {
        self.chunks.len() as u64
    }

    /// The `index`th chunk that is touched, and what is taken from it.
    fn get(&self, index: u64) -> (C, &[Place]) {
        let (chunk, members) = self.chunks[index as usize].clone();
        (chunk, &self.places[members])
    }
}

impl AxisTiling {
    fn new(axis: &Axis, chunk_len: u64) -> Self {
        match *axis {
            Axis::Stride { start, step, count } => {
                // The step of a single position means nothing, and a huge one would overflow later.
                let step = if count > 1 { step } else { 1 };
                let chunks_touched = if step >= chunk_len || count <= 1 {
                    // Each position lies in a chunk of its own.
                    count
                } else {
                    // No chunk between the first position and the last is skipped.
                    axis.at(count - 1) / chunk_len - start / chunk_len + 1
                };
                Self::Stride { start, step, count, chunks_touched }
            }
            Axis::List(ref list) => Self::List(ByChunk::new(list.iter().map(|at| (at / chunk_len, at % chunk_len)))),
        }
    }

    fn chunks_touched(&self) -> u64 {
        match self {
            Self::Stride { chunks_touched, .. } => *chunks_touched,
            Self::List(by_chunk) => by_chunk.chunks_touched(),
        }
    }

    /// The coordinate of the `index`th chunk that is touched, and what is taken from it.
    #[inline]
    fn cut(&self, index: u64, chunk_len: u64) -> (u64, Cut<'_>) {
        match *self {
            Self::Stride { start, step, .. } if step >= chunk_len => {
                let position = start + index * step;
                let coordinate = divide(position, chunk_len);
                let first = Place { in_chunk: position - coordinate * chunk_len, in_result: index };
                (coordinate, Cut::Stride { first, step: 1, count: 1 })
            }
            Self::Stride { start, step, count, .. } => {
                let coordinate = divide(start, chunk_len) + index;
                let origin = coordinate * chunk_len;
                let selected_below = |position: u64| {
                    let distance = position.saturating_sub(start);
                    let steps = if step == 1 { distance } else { distance.div_ceil(step) };
                    steps.min(count)
                };
                let in_result = selected_below(origin)..selected_below(origin.saturating_add(chunk_len));
                let first = Place { in_chunk: start + in_result.start * step - origin, in_result: in_result.start };
                (coordinate, Cut::Stride { first, step, count: in_result.end - in_result.start })
            }
            Self::List(ref by_chunk) => {
                let (coordinate, places) = by_chunk.get(index);
                (coordinate, Cut::List(places))
            }
        }
    }
}

/// A 64-bit division costs as much as copying a small chunk's row, and most of them here are trivial.
#[inline]
pub(super) fn divide(value: u64, by: u64) -> u64 {
    if value < by {
        0
    } else if by.is_power_of_two() {
        value >> by.trailing_zeros()
    } else {
        value / by
    }
}

/// The coordinates of the chunk that holds `point`, and which of that chunk's elements it is.
fn locate(point: &[u64], chunk: &[u64], chunk_strides: &[u64]) -> (Dims, u64) {
    let axes = point.iter().zip(chunk);
    let in_chunk = axes.clone().zip(chunk_strides).map(|((at, len), stride)| at % len * stride).sum();
    (axes.map(|(at, len)| at / len).collect(), in_chunk)
}

impl Tiling {
    pub fn new(plan: &Plan, chunk: &[u64]) -> Result<Self> {
        let fits = chunk.len() == plan.extent().len() && element_count(chunk)? > 0;
        ensure!(fits, Corrupt, "chunks of {chunk:?} do not suit shape {:?}", plan.extent());
        let chunk_strides = strides(chunk);
        let points = plan.points().map(|coordinates| {
            let point = |index: usize| &coordinates[index * chunk.len()..][..chunk.len()];
            ByChunk::new((0..plan.len() as usize).map(|index| locate(point(index), chunk, &chunk_strides)))
        });
        let axes: SmallVec<[_; 4]> =
            plan.axes().iter().zip(chunk).map(|(axis, &size)| AxisTiling::new(axis, size)).collect();
        let len = match &points {
            _ if plan.is_empty() => 0,
            Some(by_chunk) => by_chunk.chunks_touched(),
            None => axes.iter().map(AxisTiling::chunks_touched).product(),
        };
        let result_strides = strides(&plan.axes().iter().map(Axis::count).collect::<Dims>());
        let extent = Dims::from_slice(plan.extent());
        let chunk = Dims::from_slice(chunk);
        Ok(Self { extent, chunk, chunk_strides, result_strides, axes, points, len })
    }

    /// The number of chunks that are touched.
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// # Panics
    /// If `index` is not below [`len`](Self::len).
    pub fn piece(&self, mut index: u64) -> Piece<'_> {
        assert!(index < self.len);
        if let Some(by_chunk) = &self.points {
            let (coordinates, places) = by_chunk.get(index);
            return Piece { tiling: self, coordinates, cuts: SmallVec::new(), points: Some(places) };
        }
        let rank = self.axes.len();
        let mut coordinates = Dims::from_elem(0, rank);
        let mut cuts = SmallVec::from_elem(Cut::List(&[]), rank);
        // `index` has one digit for each axis, whose base is the number of chunks touched there.
        for (axis, tiling) in self.axes.iter().enumerate().rev() {
            let outer = divide(index, tiling.chunks_touched());
            (coordinates[axis], cuts[axis]) = tiling.cut(index - outer * tiling.chunks_touched(), self.chunk[axis]);
            index = outer;
        }
        Piece { tiling: self, coordinates, cuts, points: None }
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> + Send {
        (0..self.len).map(|index| self.piece(index))
    }
}
