//! A set of disjoint ranges of addresses, which can be searched by position and by size.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Debug, Default)]
pub struct Ranges {
    /// The end of each range by its start.
    ends: BTreeMap<u64, u64>,
    /// The size and the start of each.
    by_size: BTreeSet<(u64, u64)>,
}

impl Ranges {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The smallest first.
    pub fn by_size(&self) -> impl DoubleEndedIterator<Item = Range<u64>> {
        self.by_size.iter().map(|&(size, start)| start..start + size)
    }

    pub fn by_position(&self) -> impl DoubleEndedIterator<Item = Range<u64>> {
        self.ends.iter().map(|(&start, &end)| start..end)
    }

    pub fn overlaps(&self, range: &Range<u64>) -> bool {
        self.ends.range(..range.end).next_back().is_some_and(|(_, &end)| end > range.start)
    }

    /// Adds a range that overlaps no other, and returns it as joined with those that it touches.
    pub fn insert(&mut self, range: Range<u64>) -> Range<u64> {
        self.insert_within(range, 0..u64::MAX)
    }

    /// Adds a range that overlaps no other, and returns it as joined with those that it touches within `bounds`.
    pub fn insert_within(&mut self, range: Range<u64>, bounds: Range<u64>) -> Range<u64> {
        let Range { mut start, mut end } = range;
        if start > bounds.start
            && let Some((&before, &before_end)) = self.ends.range(..start).next_back()
            && before_end == start
        {
            self.remove(before..start);
            start = before;
        }
        if end < bounds.end
            && let Some(&after_end) = self.ends.get(&end)
        {
            self.remove(end..after_end);
            end = after_end;
        }
        self.add(start..end);
        start..end
    }

    /// The ranges that have `size` bytes at a multiple of `alignment`, the smallest first.
    pub fn fitting(&self, size: u64, alignment: u64) -> impl Iterator<Item = Range<u64>> {
        let candidates = self.by_size.range((size, 0)..).map(|&(size, start)| start..start + size);
        candidates.filter(move |range| range.start.next_multiple_of(alignment) + size <= range.end)
    }

    pub fn ending_at(&self, end: u64) -> Option<Range<u64>> {
        self.ends.range(..end).next_back().filter(|(_, own)| **own == end).map(|(&start, _)| start..end)
    }

    /// Takes out all that lies within `bounds`, and returns it.
    pub fn cut(&mut self, bounds: Range<u64>) -> Vec<Range<u64>> {
        let overlapping = self.ends.range(..bounds.end).rev().take_while(|(_, end)| **end > bounds.start);
        let parts: Vec<_> = overlapping.map(|(&start, &end)| start.max(bounds.start)..end.min(bounds.end)).collect();
        parts.iter().for_each(|part| self.subtract(part.clone()));
        parts
    }

    /// Takes `size` bytes, at a multiple of `alignment`, from the smallest range that has them.
    pub fn take(&mut self, size: u64, alignment: u64) -> Option<u64> {
        let start = self.fitting(size, alignment).next()?.start.next_multiple_of(alignment);
        self.subtract(start..start + size);
        Some(start)
    }

    /// Cuts `part` out of the range in which it starts, if there is one.
    pub fn subtract(&mut self, part: Range<u64>) {
        if let Some((&start, &end)) = self.ends.range(..=part.start).next_back().filter(|(_, end)| **end > part.start) {
            self.remove(start..end);
            self.add(start..part.start);
            self.add(part.end..end);
        }
    }

    /// `range` is exactly one of the set.
    pub fn remove(&mut self, range: Range<u64>) {
        self.ends.remove(&range.start);
        self.by_size.remove(&(range.end - range.start, range.start));
    }

    fn add(&mut self, range: Range<u64>) {
        if !range.is_empty() {
            self.ends.insert(range.start, range.end);
            self.by_size.insert((range.end - range.start, range.start));
        }
    }
}
