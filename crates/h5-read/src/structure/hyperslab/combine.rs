//! Unions, intersections and differences of hyperslabs, and their parts as lists.

use std::ops::Range;

use array_core::Result;

use super::{AxisBlocks, Hyperslab};

impl Hyperslab {
    /// No element. It has no levels, so it suits any number of axes.
    pub const EMPTY: Self = Self { spans: Vec::new(), count: 0 };

    /// The elements for which `keeps` holds, given whether each of the two has them. It must not hold for neither.
    pub fn combined(&self, other: &Self, keeps: fn(bool, bool) -> bool) -> Result<Self> {
        if self.count == 0 || other.count == 0 || self.spans.is_empty() {
            let is_kept = keeps(self.count > 0, other.count > 0);
            let present = if self.count > 0 { self } else { other };
            return Ok(if is_kept { present.clone() } else { Self::EMPTY });
        }
        let mut edges: Vec<u64> =
            self.ranges().chain(other.ranges()).flat_map(|(range, _)| [range.start, range.end]).collect();
        edges.sort_unstable();
        edges.dedup();
        // Between two edges, each side selects the same on the later axes.
        let mut pieces: Vec<(Range<u64>, Self)> = Vec::new();
        for pair in edges.windows(2) {
            let inner = self.inner_at(pair[0]).combined(other.inner_at(pair[0]), keeps)?;
            match pieces.last_mut() {
                Some((range, last)) if *last == inner => range.end = pair[1],
                _ => pieces.push((pair[0]..pair[1], inner)),
            }
        }
        let mut combined = Self::EMPTY;
        for (range, inner) in pieces.into_iter().filter(|(_, inner)| inner.count > 0) {
            combined.push(AxisBlocks::range(range.start, range.end - range.start), inner)?;
        }
        Ok(combined)
    }

    /// Adds the elements of `other`. Programs often add rows one by one in order, which then takes linear time.
    pub fn add(&mut self, other: &Self) -> Result<()> {
        let end = self.spans.last().filter(|_| self.count > 0).map(|last| last.positions.end());
        let follows = end.zip(other.spans.first()).is_some_and(|(end, first)| end <= first.positions.start);
        if !follows || other.count == 0 {
            return self.combined(other, |own, other| own || other).map(|union| *self = union);
        }
        other.ranges().try_for_each(|(range, inner)| {
            self.push(AxisBlocks::range(range.start, range.end - range.start), inner.clone())
        })
    }

    /// Disjoint boxes that make it up, each as a range on every axis, in the order of their first elements.
    pub fn boxes(&self) -> Vec<Vec<Range<u64>>> {
        if self.spans.is_empty() {
            return vec![Vec::new(); self.count as usize];
        }
        let boxes_in = |(range, inner): (Range<u64>, &Self)| {
            inner.boxes().into_iter().map(move |later| std::iter::once(range.clone()).chain(later).collect())
        };
        self.ranges().flat_map(boxes_in).collect()
    }

    /// Gives its elements as ranges of their numbers in an array of `shape`, whose first element is number `offset`.
    pub fn for_each_run(&self, shape: &[u64], offset: u64, visit: &mut impl FnMut(Range<u64>)) {
        let Some((_, later)) = shape.split_first() else { return visit(offset..offset + self.count) };
        let stride: u64 = later.iter().product();
        for (range, inner) in self.ranges() {
            if inner.count == stride {
                visit(offset + range.start * stride..offset + range.end * stride);
            } else {
                range.for_each(|position| inner.for_each_run(later, offset + position * stride, visit));
            }
        }
    }

    /// The blocks on its first axis, each with what is selected on the later axes.
    fn ranges(&self) -> impl Iterator<Item = (Range<u64>, &Self)> {
        self.spans.iter().flat_map(|span| span.positions.ranges().map(|range| (range, &span.inner)))
    }

    fn inner_at(&self, position: u64) -> &Self {
        static NOTHING: Hyperslab = Hyperslab::EMPTY;

        let span = self.last_span_where(|span| span.positions.start <= position);
        span.filter(|span| span.positions.locate(position).is_some()).map_or(&NOTHING, |span| &span.inner)
    }
}
