//! Copies of contiguous elements on which the last flush relies. Writes go to the copies, and the next commit brings
//! them home.

use std::collections::BTreeMap;
use std::ops::Range;

use h5_format::Address;

use super::Extent;

#[derive(Clone)]
pub struct Copy {
    pub home: Extent,
    /// It can be longer than `home`.
    pub place: Extent,
    /// The addresses of `home` that were written.
    pub changed: Range<u64>,
}

/// No two overlap.
#[derive(Default)]
pub struct Copies(BTreeMap<Address, Copy>);

impl Copies {
    pub fn all(&self) -> impl ExactSizeIterator<Item = &Copy> {
        self.0.values()
    }

    /// Those that start within `extent`.
    pub fn within(&self, extent: Extent) -> impl Iterator<Item = &Copy> {
        self.0.range(extent.address..extent.address.plus(extent.size)).map(|(_, copy)| copy)
    }

    pub fn containing(&self, address: Address) -> Option<&Copy> {
        self.0.range(..=address).next_back().map(|(_, copy)| copy).filter(|copy| address.0 < copy.home.range().end)
    }

    pub fn insert(&mut self, home: Extent, place: Extent) {
        self.0.insert(home.address, Copy { home, place, changed: 0..0 });
    }

    pub fn remove(&mut self, home: Address) -> Option<Copy> {
        self.0.remove(&home)
    }

    pub fn note_change(&mut self, extent: Extent) {
        let Range { start, end } = extent.range();
        let before_end = self.0.range_mut(..Address(end)).rev().map(|(_, copy)| copy);
        for copy in before_end.take_while(|copy| copy.home.range().end > start) {
            copy.changed = hull(&copy.changed, &(start.max(copy.home.address.0)..end.min(copy.home.range().end)));
        }
    }

    /// Cuts `extent` into parts, counted from its start, and tells where the bytes of each are.
    pub fn resolve(&self, extent: Extent) -> impl Iterator<Item = (Range<usize>, Address)> {
        let mut rest = extent;
        std::iter::from_fn(move || {
            if rest.size == 0 {
                return None;
            }
            let (place, end) = match self.containing(rest.address) {
                Some(copy) => (copy.place.address.plus(rest.address.0 - copy.home.address.0), copy.home.range().end),
                None => (rest.address, self.within(rest).next().map_or(u64::MAX, |next| next.home.address.0)),
            };
            let start = extent.size - rest.size;
            let size = rest.size.min(end - rest.address.0);
            rest = Extent::new(rest.address.plus(size), rest.size - size);
            Some((start as usize..(start + size) as usize, place))
        })
    }
}

/// The shortest range that holds both.
pub fn hull(one: &Range<u64>, other: &Range<u64>) -> Range<u64> {
    if one.is_empty() { other.clone() } else { one.start.min(other.start)..one.end.max(other.end) }
}
