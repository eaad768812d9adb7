//! What a regular hyperslab selects along one axis.

use std::ops::Range;

use array_core::internal::{Axis, ensure};
use array_core::{Result, Selector};
use h5_format::selection;

/// The `stride` and `block` of a plain range. No index reaches a second block, so the arithmetic needs no special case.
const ENDLESS: u64 = u64::MAX;

/// Evenly spaced blocks along one axis, of which the last may be short.
///
/// A *position* is a coordinate on the axis, and an *index* counts the selected positions. With `start` 1, `stride` 5,
/// `block` 2 and `len` 5, the indices 0 to 4 have the positions 1, 2, 6, 7 and 11.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AxisBlocks {
    pub start: u64,
    stride: u64,
    block: u64,
    /// The number of selected positions, in all blocks.
    pub len: u64,
}

impl AxisBlocks {
    /// `len` positions without a gap.
    pub fn range(start: u64, len: u64) -> Self {
        Self { start, stride: ENDLESS, block: ENDLESS, len }
    }

    /// An unlimited pattern goes on as far as 64 bits do.
    pub fn new(pattern: &selection::Pattern) -> Result<Self> {
        let selection::Pattern { start, stride, count, block } = *pattern;
        ensure!(pattern.is_unlimited() || pattern.end().is_some(), Corrupt, "a hyperslab ends beyond 64 bits");
        let len = count.saturating_mul(block);
        let has_gaps = count > 1 && block != stride && len > 0;
        let blocks = if has_gaps { Self { start, stride, block, len } } else { Self::range(start, len) };
        Ok(blocks.below(u64::MAX))
    }

    /// The blocks on each axis of a regular hyperslab.
    pub fn of_axes(patterns: &[selection::Pattern]) -> Result<Vec<Self>> {
        patterns.iter().map(Self::new).collect()
    }

    /// The same blocks as a file states them. The last block must be whole.
    pub fn stored(&self) -> selection::Pattern {
        let Self { start, stride, block, len } = *self;
        if self.is_range() {
            selection::Pattern { start, stride: 1, count: 1, block: len }
        } else {
            selection::Pattern { start, stride, count: len / block, block }
        }
    }

    fn is_range(&self) -> bool {
        self.block == ENDLESS
    }

    /// Keeps only the positions before `end`.
    pub fn below(self, end: u64) -> Self {
        Self { len: self.count_below(end), ..self }
    }

    /// Keeps only the first `len` positions, as far as there are that many.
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

    /// How many selected positions lie before `position`.
    pub fn count_below(&self, position: u64) -> u64 {
        let offset = position.saturating_sub(self.start);
        let in_earlier_blocks = offset / self.stride * self.block;
        let in_own_block = (offset % self.stride).min(self.block);
        (in_earlier_blocks + in_own_block).min(self.len)
    }

    /// If `position` is selected: its index, and how many positions its block has from there on.
    pub fn locate(&self, position: u64) -> Option<(u64, u64)> {
        let index = self.count_below(position);
        let is_selected = index < self.len && self.position(index) == position;
        is_selected.then(|| (index, (self.block - index % self.block).min(self.len - index)))
    }

    /// Whether its positions cannot be written as a range with a step, because several blocks have several each.
    pub fn needs_list(&self) -> bool {
        1 < self.block && self.block < self.len
    }

    /// The positions with these indices, as an axis of a read.
    pub fn axis(&self, indices: Range<u64>) -> Axis {
        let count = indices.end - indices.start;
        if count == 0 {
            return Axis::whole(0);
        }
        let start = self.position(indices.start);
        let last = self.position(indices.end - 1);
        if last - start == count - 1 {
            Axis::Stride { start, step: 1, count }
        } else if self.block == 1 {
            Axis::Stride { start, step: self.stride, count }
        } else {
            Axis::List(indices.map(|index| self.position(index)).collect())
        }
    }

    /// The positions with these indices, as a part of a selection.
    pub fn selector(&self, indices: Range<u64>) -> Selector {
        match self.axis(indices) {
            Axis::Stride { count: 0, .. } => Selector::from(0..0),
            Axis::Stride { start, step, count } => Selector::from(start..start + (count - 1) * step + 1).step_by(step),
            Axis::List(positions) => Selector::from(positions),
        }
    }

    pub fn whole_selector(&self) -> Selector {
        self.selector(0..self.len)
    }

    /// Its blocks, in order.
    pub fn ranges(self) -> impl Iterator<Item = Range<u64>> {
        (0..self.len.div_ceil(self.block)).map(move |number| {
            let index = number * self.block;
            let start = self.position(index);
            start..start + self.block.min(self.len - index)
        })
    }

    /// Appends `next`, a range that starts at or after the end, if the blocks are then still evenly spaced.
    pub(super) fn try_append(&mut self, next: Self) -> bool {
        if self.is_range() && next.start == self.end() {
            self.len += next.len;
            return true;
        }
        // A range becomes the first block, and the second block sets the stride.
        let (block, stride) =
            if self.is_range() { (self.len, next.start - self.start) } else { (self.block, self.stride) };
        let start_of_last_block = self.position(self.len - block);
        let fits = next.len == block && next.start - start_of_last_block == stride;
        if fits {
            *self = Self { stride, block, len: self.len + block, ..*self };
        }
        fits
    }
}
