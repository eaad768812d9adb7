//! A stored hyperslab as a set of elements that can be numbered in C order, and searched in both directions.
//!
//! Virtual mappings pair the elements of two such sets by their numbers, and region references name one.

use std::ops::Range;

use array_core::Result;
use array_core::internal::{Axis, Dims, bail, ensure, error};
use h5_format::selection::{self, Selection};

/// Evenly spaced blocks along one axis, of which the last may be short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Line {
    pub start: u64,
    stride: u64,
    block: u64,
    /// The number of positions.
    pub len: u64,
}

impl Line {
    pub fn solid(start: u64, len: u64) -> Self {
        Self { start, stride: u64::MAX, block: u64::MAX, len }
    }

    /// An unlimited pattern goes on as far as 64 bits do.
    pub fn new(pattern: &selection::Pattern) -> Result<Self> {
        let selection::Pattern { start, stride, count, block } = *pattern;
        ensure!(pattern.is_unlimited() || pattern.end().is_some(), Corrupt, "a hyperslab ends beyond 64 bits");
        let len = count.saturating_mul(block);
        let line = if count <= 1 || block == stride || len == 0 {
            Self::solid(start, len)
        } else {
            Self { start, stride, block, len }
        };
        Ok(line.below(u64::MAX))
    }

    /// The part before `end`.
    pub fn below(self, end: u64) -> Self {
        Self { len: self.count_below(end), ..self }
    }

    /// The first `len` positions, as far as there are that many.
    pub fn first(self, len: u64) -> Self {
        Self { len: self.len.min(len), ..self }
    }

    /// One past the last position, or zero.
    pub fn end(&self) -> u64 {
        self.len.checked_sub(1).map_or(0, |last| self.position(last) + 1)
    }

    pub fn position(&self, index: u64) -> u64 {
        self.start + index / self.block * self.stride + index % self.block
    }

    pub fn count_below(&self, position: u64) -> u64 {
        let offset = position.saturating_sub(self.start);
        (offset / self.stride * self.block + (offset % self.stride).min(self.block)).min(self.len)
    }

    /// The index of `position`, and how many positions follow without a gap, itself included.
    pub fn locate(&self, position: u64) -> Option<(u64, u64)> {
        let index = self.count_below(position);
        (index < self.len && self.position(index) == position)
            .then(|| (index, (self.block - index % self.block).min(self.len - index)))
    }

    /// Whether its positions are no arithmetic sequence.
    pub fn needs_list(&self) -> bool {
        1 < self.block && self.block < self.len
    }

    /// The positions with these indices.
    pub fn axis(&self, indices: Range<u64>) -> Axis {
        let count = indices.end - indices.start;
        if count == 0 {
            return Axis::whole(0);
        }
        let start = self.position(indices.start);
        match self.block {
            _ if self.position(indices.end - 1) - start == count - 1 => Axis::Stride { start, step: 1, count },
            1 => Axis::Stride { start, step: self.stride, count },
            _ => Axis::List(indices.map(|index| self.position(index)).collect()),
        }
    }

    /// Takes in the next block, if it continues the line.
    fn extend(&mut self, next: Self) -> bool {
        if self.block == u64::MAX && next.start == self.end() {
            self.len += next.len;
            return true;
        }
        let block = self.block.min(self.len);
        let stride = if self.len == block { next.start - self.start } else { self.stride };
        let continues = next.len == block && next.start - self.position(self.len - block) == stride;
        if continues {
            *self = Self { stride, block, len: self.len + block, ..*self };
        }
        continues
    }
}

/// The elements along the first axis, band by band. Without bands, it is the one element of no axes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pattern {
    /// In ascending order, each ending before the next starts.
    pub bands: Vec<Band>,
    pub count: u64,
}

/// Positions on one axis that all have the same elements on the later axes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Band {
    pub line: Line,
    /// The elements in earlier bands.
    pub before: u64,
    pub rest: Pattern,
}

fn too_many() -> array_core::Error {
    error!(Corrupt, "a selection has more than 2^64 elements")
}

impl Pattern {
    const POINT: Self = Self { bands: Vec::new(), count: 1 };

    /// A selection that has a bound, of an array of shape `extent`.
    pub fn new(selection: &Selection, extent: &[u64]) -> Result<Self> {
        check_rank(selection, extent)?;
        match selection {
            Selection::None => Ok(Self { count: 0, ..Self::product(extent.iter().map(|_| Line::solid(0, 0)))? }),
            Selection::All => Self::product(extent.iter().map(|&len| Line::solid(0, len))),
            Selection::Regular(patterns) => {
                ensure!(!patterns.iter().any(selection::Pattern::is_unlimited), Corrupt, "a selection has no bound");
                Self::product(lines(patterns)?.into_iter())
            }
            Selection::Blocks { corners, .. } if corners.is_empty() => Self::new(&Selection::None, extent),
            Selection::Blocks { rank, corners } => {
                let mut blocks: Vec<&[u64]> = corners.chunks(2 * rank).collect();
                Self::of_blocks(&mut blocks, 0, *rank)
            }
            Selection::Points { .. } => bail!(Unsupported, "a list of points cannot be part of a mapping"),
        }
    }

    /// The outer product of one line for each axis.
    pub fn product(lines: impl DoubleEndedIterator<Item = Line>) -> Result<Self> {
        lines.rev().try_fold(Self::POINT, |rest, line| {
            let count = rest.count.checked_mul(line.len).ok_or_else(too_many)?;
            Ok(Self { bands: vec![Band { line, before: 0, rest }], count })
        })
    }

    /// libhdf5 cuts blocks so that on each axis two of them have the same range or none in common.
    fn of_blocks(blocks: &mut [&[u64]], axis: usize, rank: usize) -> Result<Self> {
        if axis == rank {
            return Ok(Self::POINT);
        }
        let range = |block: &&[u64]| (block[axis], block[rank + axis]);
        blocks.sort_by_key(range);
        let mut pattern = Self { bands: Vec::new(), count: 0 };
        for same in blocks.chunk_by_mut(|a, b| range(a) == range(b)) {
            let (first, last) = range(&same[0]);
            ensure!(last < u64::MAX, Corrupt, "a block ends beyond 64 bits");
            pattern.push(Line::solid(first, last - first + 1), Self::of_blocks(same, axis + 1, rank)?)?;
        }
        Ok(pattern)
    }

    fn push(&mut self, line: Line, rest: Self) -> Result<()> {
        let before = self.count;
        self.count =
            rest.count.checked_mul(line.len).and_then(|added| before.checked_add(added)).ok_or_else(too_many)?;
        if let Some(last) = self.bands.last_mut() {
            ensure!(last.line.end() <= line.start, Unsupported, "the blocks of a selection overlap along an axis");
            if last.rest == rest && last.line.extend(line) {
                return Ok(());
            }
        }
        self.bands.push(Band { line, before, rest });
        Ok(())
    }

    /// The line of each axis, if this is their outer product.
    pub fn lines(&self) -> Option<Vec<Line>> {
        let (mut lines, mut pattern) = (Vec::new(), self);
        while let [band] = &pattern.bands[..] {
            lines.push(band.line);
            pattern = &band.rest;
        }
        pattern.bands.is_empty().then_some(lines)
    }

    /// The least range on each axis that holds all elements; nothing if there are none.
    pub fn bounds(&self) -> Vec<Range<u64>> {
        let bands = self.bands.iter().filter(|_| self.count > 0);
        let of_band =
            |band: &Band| std::iter::once(band.line.start..band.line.end()).chain(band.rest.bounds()).collect();
        bands
            .map(of_band)
            .reduce(|a: Vec<_>, b| a.into_iter().zip(b).map(|(a, b)| hull(a, b)).collect())
            .unwrap_or_default()
    }

    pub fn fits(&self, shape: &[u64]) -> bool {
        self.bounds().iter().zip(shape).all(|(range, &extent)| range.end <= extent)
    }

    /// The number of the element at `point`, if it is one of these.
    pub fn number_of(&self, point: &[u64]) -> Option<u64> {
        let Some((&position, later)) = point.split_first() else { return (self.count > 0).then_some(0) };
        let band = self.bands[..self.bands.partition_point(|band| band.line.start <= position)].last()?;
        Some(band.before + band.line.locate(position)?.0 * band.rest.count + band.rest.number_of(later)?)
    }

    /// The coordinates of the element with this `number`, which is below the count.
    pub fn point(&self, mut number: u64) -> Dims {
        let (mut point, mut pattern) = (Dims::new(), self);
        while let Some(band) = pattern.bands[..pattern.bands.partition_point(|band| band.before <= number)].last() {
            number -= band.before;
            point.push(band.line.position(number / band.rest.count));
            (number, pattern) = (number % band.rest.count, &band.rest);
        }
        point
    }
}

/// The least range that holds both.
pub(crate) fn hull(a: Range<u64>, b: Range<u64>) -> Range<u64> {
    a.start.min(b.start)..a.end.max(b.end)
}

pub(crate) fn lines(patterns: &[selection::Pattern]) -> Result<Vec<Line>> {
    patterns.iter().map(Line::new).collect()
}

pub(crate) fn check_rank(selection: &Selection, extent: &[u64]) -> Result<()> {
    let rank = selection.rank().unwrap_or(extent.len());
    ensure!(rank == extent.len(), Corrupt, "a selection of {rank} axes does not suit shape {extent:?}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_blocks(corners: &[[u64; 4]]) -> Result<Pattern> {
        Pattern::new(&Selection::Blocks { rank: 2, corners: corners.concat() }, &[20, 20])
    }

    #[test]
    fn evenly_spaced_blocks_become_one_product() {
        let corners: Vec<_> = [1, 4, 7].iter().flat_map(|&row| [2, 7].map(|at| [row, at, row + 1, at + 2])).collect();
        let regular = |start, stride, count, block| selection::Pattern { start, stride, count, block };
        let expected = lines(&[regular(1, 3, 3, 2), regular(2, 5, 2, 3)]).unwrap();
        assert_eq!(of_blocks(&corners).unwrap().lines(), Some(expected));
    }

    #[test]
    fn elements_of_any_blocks_are_numbered_in_c_order() {
        let corners =
            [[6, 0, 6, 1], [0, 8, 1, 9], [0, 1, 1, 3], [2, 2, 3, 2], [8, 0, 8, 1], [11, 0, 11, 1], [12, 0, 13, 1]];
        let pattern = of_blocks(&corners).unwrap();
        let mut next = 0;
        for point in (0..20).flat_map(|row| (0..20).map(move |column| [row, column])) {
            let is_inside =
                corners.iter().any(|c| (c[0]..=c[2]).contains(&point[0]) && (c[1]..=c[3]).contains(&point[1]));
            assert_eq!(pattern.number_of(&point), is_inside.then_some(next), "{point:?}");
            if is_inside {
                assert_eq!(pattern.point(next)[..], point);
                next += 1;
            }
        }
        assert_eq!(pattern.count, next);
    }

    #[test]
    fn overlapping_blocks_are_refused() {
        assert!(of_blocks(&[[0, 0, 3, 3], [2, 2, 5, 5]]).is_err());
    }
}
