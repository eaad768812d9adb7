//! Hands out the addresses of a file, and takes back what is no longer needed.

use std::collections::{BTreeMap, BTreeSet};

use array_core::Result;
use array_core::internal::error;
use h5_format::Address;

/// The unit that storage writes whole or not at all.
pub const SECTOR: u64 = 512;

/// Leaves room for any user block below the largest file offset.
const MAX_END: u64 = 1 << 62;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub address: Address,
    pub size: u64,
}

impl Extent {
    pub fn crosses_sectors(self) -> bool {
        self.address.0 % SECTOR + self.size > SECTOR
    }
}

#[derive(Debug, Default)]
pub struct Space {
    /// It never moves back, so what lies beyond it has never been written.
    end: u64,
    /// The size of each hole by its start. No two touch.
    holes: BTreeMap<u64, u64>,
    /// The size and start of each hole.
    holes_by_size: BTreeSet<(u64, u64)>,
    /// Superseded, but part of the last flush.
    retired: Vec<Extent>,
}

impl Space {
    /// Sets the first `size` bytes of a new file aside.
    pub fn reserve_start(&mut self, size: u64) {
        self.end = size;
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    /// Takes from the smallest hole that fits, or else from the end.
    pub fn allocate(&mut self, size: u64) -> Result<Address> {
        let Some(&(hole_size, start)) = self.holes_by_size.range((size, 0)..).next() else {
            return self.allocate_zeroed(size);
        };
        self.remove_hole(start, hole_size);
        self.add_hole(start + size, hole_size - size);
        Ok(Address(start))
    }

    /// Space that reads as zeros without being written.
    pub fn allocate_zeroed(&mut self, size: u64) -> Result<Address> {
        let end = self.end.checked_add(size).filter(|&end| end <= MAX_END);
        let end = end.ok_or_else(|| error!(Limit, "no file has room for {size} more bytes"))?;
        Ok(Address(std::mem::replace(&mut self.end, end)))
    }

    /// Space that one write can replace atomically.
    pub fn allocate_in_sector(&mut self, size: u64) -> Result<Extent> {
        if (Extent { address: Address(self.end), size }).crosses_sectors() {
            let size = SECTOR - self.end % SECTOR;
            let address = self.allocate_zeroed(size)?;
            self.free(Extent { address, size });
        }
        Ok(Extent { address: self.allocate_zeroed(size)?, size })
    }

    /// Takes back space that no flush relies on.
    pub fn free(&mut self, extent: Extent) {
        let (mut start, mut end) = (extent.address.0, extent.address.0 + extent.size);
        if let Some((&before, &size)) = self.holes.range(..start).next_back().filter(|(at, size)| *at + *size == start)
        {
            self.remove_hole(before, size);
            start = before;
        }
        if let Some(&size) = self.holes.get(&end) {
            self.remove_hole(end, size);
            end += size;
        }
        self.add_hole(start, end - start);
    }

    /// Takes back space once the next flush is complete.
    pub fn retire(&mut self, extent: Extent) {
        self.retired.push(extent);
    }

    pub(super) fn free_retired(&mut self) {
        std::mem::take(&mut self.retired).into_iter().for_each(|extent| self.free(extent));
    }

    fn add_hole(&mut self, start: u64, size: u64) {
        if size > 0 {
            self.holes.insert(start, size);
            self.holes_by_size.insert((size, start));
        }
    }

    fn remove_hole(&mut self, start: u64, size: u64) {
        self.holes.remove(&start);
        self.holes_by_size.remove(&(size, start));
    }
}
