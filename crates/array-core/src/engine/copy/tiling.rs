//! Which chunks of a grid a plan touches. It costs nothing for the chunks that are not touched.

use std::ops::Range;

use smallvec::SmallVec;

use super::piece::{Cut, Piece};
use crate::Result;
use crate::internal::{Axis, Dims, Plan, element_count, ensure, strides};

/// A position within a chunk, and the position in the result that it goes to.
pub(super) type Pair = (u64, u64);

/// A plan cut along a grid of chunks. Every element of the result belongs to exactly one piece, and pieces are numbered
/// in C order of their chunks.
#[derive(Debug)]
#[doc(hidden)]
pub struct Tiling {
    pub(super) extent: Dims,
    pub(super) chunk: Dims,
    pub(super) chunk_strides: Dims,
    pub(super) result_strides: Dims,
    axes: SmallVec<[AxisTiling; 4]>,
    points: Option<Groups<Dims>>,
    len: u64,
}

#[derive(Debug)]
enum AxisTiling {
    Stride { start: u64, step: u64, count: u64, pieces: u64 },
    List(Groups<u64>),
}

/// Positions sorted by the chunk that they lie in.
#[derive(Debug)]
struct Groups<K> {
    pairs: Vec<Pair>,
    chunks: Vec<(K, Range<usize>)>,
}

impl<K: Ord + Clone> Groups<K> {
    fn new(located: impl Iterator<Item = (K, u64)>) -> Self {
        let mut sorted: Vec<(K, Pair)> = located.zip(0..).map(|((chunk, within), at)| (chunk, (within, at))).collect();
        sorted.sort_unstable();
        let mut end = 0;
        let group = |members: &[(K, Pair)]| {
            end += members.len();
            (members[0].0.clone(), end - members.len()..end)
        };
        let chunks = sorted.chunk_by(|a, b| a.0 == b.0).map(group).collect();
        Self { pairs: sorted.into_iter().map(|(_, pair)| pair).collect(), chunks }
    }

    fn get(&self, index: u64) -> (K, &[Pair]) {
        let (chunk, members) = self.chunks[index as usize].clone();
        (chunk, &self.pairs[members])
    }
}

impl AxisTiling {
    fn new(axis: &Axis, chunk: u64) -> Self {
        match *axis {
            Axis::Stride { start, step, count } => {
                let step = if count > 1 { step } else { 1 };
                // Steps longer than a chunk touch a chunk each; shorter ones miss none.
                let pieces =
                    if step >= chunk || count <= 1 { count } else { axis.at(count - 1) / chunk - start / chunk + 1 };
                Self::Stride { start, step, count, pieces }
            }
            Axis::List(ref list) => Self::List(Groups::new(list.iter().map(|at| (at / chunk, at % chunk)))),
        }
    }

    fn pieces(&self) -> u64 {
        match self {
            Self::Stride { pieces, .. } => *pieces,
            Self::List(groups) => groups.chunks.len() as u64,
        }
    }

    /// The coordinate of the `index`th chunk that is touched, and what is taken from it.
    #[inline]
    fn cut(&self, index: u64, chunk: u64) -> (u64, Cut<'_>) {
        match *self {
            Self::Stride { start, step, .. } if step >= chunk => {
                let at = start + index * step;
                (
                    divide(at, chunk),
                    Cut::Stride { first: at - divide(at, chunk) * chunk, step: 1, count: 1, result: index },
                )
            }
            Self::Stride { start, step, count, .. } => {
                let coordinate = divide(start, chunk) + index;
                let origin = coordinate * chunk;
                let taken_before = |at: u64| {
                    let span = at.saturating_sub(start);
                    if step == 1 { span } else { span.div_ceil(step) }.min(count)
                };
                let (result, end) = (taken_before(origin), taken_before(origin.saturating_add(chunk)));
                (coordinate, Cut::Stride { first: start + result * step - origin, step, count: end - result, result })
            }
            Self::List(ref groups) => {
                let (coordinate, pairs) = groups.get(index);
                (coordinate, Cut::List(pairs))
            }
        }
    }
}

/// A 64-bit division costs as much as copying a small chunk's row, and most of them here are trivial.
#[inline]
fn divide(value: u64, by: u64) -> u64 {
    match () {
        () if value < by => 0,
        () if by.is_power_of_two() => value >> by.trailing_zeros(),
        () => value / by,
    }
}

impl Tiling {
    pub fn new(plan: &Plan, chunk: &[u64]) -> Result<Self> {
        let fits = chunk.len() == plan.extent().len() && element_count(chunk)? > 0;
        ensure!(fits, Corrupt, "chunks of {chunk:?} do not suit shape {:?}", plan.extent());
        let chunk_strides = strides(chunk);
        let points = plan.points().map(|coordinates| {
            Groups::new((0..plan.len() as usize).map(|index| {
                let point = coordinates[index * chunk.len()..].iter().zip(chunk);
                let within = point.clone().zip(&chunk_strides).map(|((at, size), stride)| at % size * stride).sum();
                (point.map(|(at, size)| at / size).collect::<Dims>(), within)
            }))
        });
        let axes: SmallVec<[_; 4]> =
            plan.axes().iter().zip(chunk).map(|(axis, &size)| AxisTiling::new(axis, size)).collect();
        let len = match &points {
            _ if plan.is_empty() => 0,
            Some(groups) => groups.chunks.len() as u64,
            None => axes.iter().map(AxisTiling::pieces).product(),
        };
        let result_strides = strides(&plan.axes().iter().map(Axis::count).collect::<Dims>());
        let (extent, chunk) = (Dims::from_slice(plan.extent()), Dims::from_slice(chunk));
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
        if let Some(groups) = &self.points {
            let (coordinates, pairs) = groups.get(index);
            return Piece { tiling: self, coordinates, cuts: SmallVec::new(), points: Some(pairs) };
        }
        let rank = self.axes.len();
        let mut coordinates = Dims::from_elem(0, rank);
        let mut cuts = SmallVec::from_elem(Cut::List(&[]), rank);
        for (axis, tiling) in self.axes.iter().enumerate().rev() {
            let outer = divide(index, tiling.pieces());
            (coordinates[axis], cuts[axis]) = tiling.cut(index - outer * tiling.pieces(), self.chunk[axis]);
            index = outer;
        }
        Piece { tiling: self, coordinates, cuts, points: None }
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> + Send {
        (0..self.len).map(|index| self.piece(index))
    }
}
