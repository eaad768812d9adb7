//! A stored hyperslab (section VIII.A) as a set of elements that are numbered in C order.
//!
//! A virtual mapping pairs the elements of two hyperslabs by their numbers, so it must get from coordinates to a number
//! and back without listing the elements. A region reference names one hyperslab.

mod axis;
mod combine;

use std::ops::Range;

use array_core::internal::{Dims, bail, ensure, error};
use array_core::{Result, Selector};
pub(crate) use axis::AxisBlocks;
use h5_format::selection::{self, Selection};

/// A tree with one level for each axis. Each span names some positions on the first axis, and what is selected on the
/// remaining axes at every one of them.
///
/// This selection has two spans: rows 0 to 1 with the columns 0 to 1, and row 3 with the columns 1 to 3. The digits are
/// the numbers of its elements.
///
/// ```text
/// 0 1 . .
/// 2 3 . .
/// . . . .
/// . 4 5 6
/// ```
///
/// A regular hyperslab has one span on each level. Below the last axis comes [`Self::SCALAR`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hyperslab {
    /// They ascend, and each ends before the next starts.
    pub spans: Vec<Span>,
    /// The number of selected elements.
    pub count: u64,
}

/// Positions on one axis that all have the same selection on the later axes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub positions: AxisBlocks,
    /// The number of its first element, which is the count of those in earlier spans.
    pub first_number: u64,
    /// What is selected on the later axes.
    pub inner: Hyperslab,
}

fn too_many() -> array_core::Error {
    error!(Corrupt, "a selection has more than 2^64 elements")
}

impl Hyperslab {
    /// The selection of a scalar, which has no axes and one element.
    const SCALAR: Self = Self { spans: Vec::new(), count: 1 };

    /// What `selection` takes of an array of shape `extent`. It must not be unlimited.
    pub fn new(selection: &Selection, extent: &[u64]) -> Result<Self> {
        check_rank(selection, extent)?;
        match selection {
            Selection::None => Ok(Self { count: 0, ..Self::regular(extent.iter().map(|_| AxisBlocks::range(0, 0)))? }),
            Selection::All => Self::regular(extent.iter().map(|&len| AxisBlocks::range(0, len))),
            Selection::Regular(patterns) => {
                ensure!(!patterns.iter().any(selection::Pattern::is_unlimited), Corrupt, "a selection has no bound");
                Self::regular(AxisBlocks::of_axes(patterns)?.into_iter())
            }
            Selection::Blocks { corners, .. } if corners.is_empty() => Self::new(&Selection::None, extent),
            Selection::Blocks { rank, corners } => Self::of_corners(corners, *rank),
            Selection::Points { .. } => bail!(Unsupported, "a list of points cannot be part of a mapping"),
        }
    }

    /// The outer product of what is selected on each axis.
    pub fn regular(axes: impl DoubleEndedIterator<Item = AxisBlocks>) -> Result<Self> {
        axes.rev().try_fold(Self::SCALAR, |inner, positions| {
            let count = inner.count.checked_mul(positions.len).ok_or_else(too_many)?;
            Ok(Self { spans: vec![Span { positions, first_number: 0, inner }], count })
        })
    }

    /// The union of one or more blocks, each given by the `rank` coordinates of its first element and those of its last.
    pub fn of_corners(corners: &[u64], rank: usize) -> Result<Self> {
        Self::of_blocks(&mut Vec::from_iter(corners.chunks(2 * rank)), 0, rank)
    }

    /// The level of the tree for `axis`, from blocks that have the same ranges on all earlier axes.
    fn of_blocks(blocks: &mut [&[u64]], axis: usize, rank: usize) -> Result<Self> {
        if axis == rank {
            return Ok(Self::SCALAR);
        }
        // libhdf5 cuts blocks so that their ranges on this axis are equal or disjoint. Equal ones make a span.
        let range = |block: &&[u64]| (block[axis], block[rank + axis]);
        blocks.sort_by_key(range);
        let mut hyperslab = Self { spans: Vec::new(), count: 0 };
        for same in blocks.chunk_by_mut(|a, b| range(a) == range(b)) {
            let (first, last) = range(&same[0]);
            ensure!(last < u64::MAX, Corrupt, "a block ends beyond 64 bits");
            hyperslab.push(AxisBlocks::range(first, last - first + 1), Self::of_blocks(same, axis + 1, rank)?)?;
        }
        Ok(hyperslab)
    }

    /// Adds a span at the end. Merging it into the last one where possible makes a regular hyperslab regular again after
    /// it was stored as a list of blocks.
    fn push(&mut self, positions: AxisBlocks, inner: Self) -> Result<()> {
        let first_number = self.count;
        let added = inner.count.checked_mul(positions.len);
        self.count = added.and_then(|added| first_number.checked_add(added)).ok_or_else(too_many)?;
        if let Some(last) = self.spans.last_mut() {
            let follows = last.positions.end() <= positions.start;
            ensure!(follows, Unsupported, "the blocks of a selection overlap along an axis");
            if last.inner == inner && last.positions.try_append(positions) {
                return Ok(());
            }
        }
        self.spans.push(Span { positions, first_number, inner });
        Ok(())
    }

    /// What is selected on each axis, if this is a regular hyperslab.
    pub fn regular_axes(&self) -> Option<Vec<AxisBlocks>> {
        let mut axes = Vec::new();
        let mut level = self;
        while let [span] = &level.spans[..] {
            axes.push(span.positions);
            level = &span.inner;
        }
        level.spans.is_empty().then_some(axes)
    }

    /// The bounding box, as a range on each axis. It has no axes if nothing is selected.
    pub fn bounds(&self) -> Vec<Range<u64>> {
        if self.count == 0 {
            return Vec::new();
        }
        let of_span = |span: &Span| {
            std::iter::once(span.positions.start..span.positions.end()).chain(span.inner.bounds()).collect()
        };
        let around_both = |a: Vec<_>, b: Vec<_>| a.into_iter().zip(b).map(|(a, b)| hull(a, b)).collect();
        self.spans.iter().map(of_span).reduce(around_both).unwrap_or_default()
    }

    pub fn fits(&self, shape: &[u64]) -> bool {
        self.bounds().iter().zip(shape).all(|(range, &extent)| range.end <= extent)
    }

    /// The number of the element at `point`, if it is selected.
    pub fn number_of(&self, point: &[u64]) -> Option<u64> {
        let Some((&position, later)) = point.split_first() else { return (self.count > 0).then_some(0) };
        let span = self.last_span_where(|span| span.positions.start <= position)?;
        let (index, _) = span.positions.locate(position)?;
        Some(span.first_number + index * span.inner.count + span.inner.number_of(later)?)
    }

    /// The coordinates of the element with this `number`, which is below the count.
    pub fn point(&self, mut number: u64) -> Dims {
        let mut point = Dims::new();
        let mut level = self;
        while let Some(span) = level.last_span_where(|span| span.first_number <= number) {
            number -= span.first_number;
            point.push(span.positions.position(number / span.inner.count));
            number %= span.inner.count;
            level = &span.inner;
        }
        point
    }

    pub fn as_points(&self) -> array_core::Selection {
        array_core::Selection::points((0..self.count).map(|number| self.point(number)))
    }

    /// Selects its elements in C order, in whatever shape is cheapest to read. It has `rank` axes.
    pub fn flat_selection(&self, rank: usize) -> array_core::Selection {
        if self.count == 0 && rank > 0 {
            return (0..rank).map(|_| Selector::from(0..0)).collect();
        }
        if let Some(axes) = self.regular_axes().filter(|_| self.count > 0) {
            return axes.iter().map(AxisBlocks::whole_selector).collect();
        }
        // Rows that all have the same selection need no list of every element.
        let shared = self.spans.first().filter(|first| self.spans.iter().all(|span| span.inner == first.inner));
        let Some(later) = shared.and_then(|first| first.inner.regular_axes()) else { return self.as_points() };
        let rows: Vec<u64> = self.spans.iter().flat_map(|span| span.positions.ranges().flatten()).collect();
        std::iter::once(Selector::from(rows)).chain(later.iter().map(AxisBlocks::whole_selector)).collect()
    }

    /// A binary search, for a condition that holds up to some span and not after it.
    fn last_span_where(&self, holds: impl Fn(&Span) -> bool) -> Option<&Span> {
        self.spans[..self.spans.partition_point(holds)].last()
    }
}

/// The least range that holds both.
pub(crate) fn hull(a: Range<u64>, b: Range<u64>) -> Range<u64> {
    a.start.min(b.start)..a.end.max(b.end)
}

pub(crate) fn check_rank(selection: &Selection, extent: &[u64]) -> Result<()> {
    let rank = selection.rank().unwrap_or(extent.len());
    ensure!(rank == extent.len(), Corrupt, "a selection of {rank} axes does not suit shape {extent:?}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_blocks(corners: &[[u64; 4]]) -> Result<Hyperslab> {
        Hyperslab::new(&Selection::Blocks { rank: 2, corners: corners.concat() }, &[20, 20])
    }

    #[test]
    fn evenly_spaced_blocks_become_one_product() {
        let corners: Vec<_> = [1, 4, 7].iter().flat_map(|&row| [2, 7].map(|at| [row, at, row + 1, at + 2])).collect();
        let regular = |start, stride, count, block| selection::Pattern { start, stride, count, block };
        let expected = AxisBlocks::of_axes(&[regular(1, 3, 3, 2), regular(2, 5, 2, 3)]).unwrap();
        assert_eq!(of_blocks(&corners).unwrap().regular_axes(), Some(expected));
    }

    #[test]
    fn elements_of_any_blocks_are_numbered_in_c_order() {
        let corners =
            [[6, 0, 6, 1], [0, 8, 1, 9], [0, 1, 1, 3], [2, 2, 3, 2], [8, 0, 8, 1], [11, 0, 11, 1], [12, 0, 13, 1]];
        let hyperslab = of_blocks(&corners).unwrap();
        let mut next = 0;
        for point in (0..20).flat_map(|row| (0..20).map(move |column| [row, column])) {
            let is_inside =
                corners.iter().any(|c| (c[0]..=c[2]).contains(&point[0]) && (c[1]..=c[3]).contains(&point[1]));
            assert_eq!(hyperslab.number_of(&point), is_inside.then_some(next), "{point:?}");
            if is_inside {
                assert_eq!(hyperslab.point(next)[..], point);
                next += 1;
            }
        }
        assert_eq!(hyperslab.count, next);
    }

    #[test]
    fn overlapping_blocks_are_refused() {
        assert!(of_blocks(&[[0, 0, 3, 3], [2, 2, 5, 5]]).is_err());
    }
}
