//! Two copies of an index, so that one can be brought up to date while the last flush relies on the other.
//!
//! Copying only the path to a change would not do: version 1 B-tree nodes point to their siblings, and the blocks of
//! heaps and arrays point back to their header.

use std::collections::{BTreeMap, BTreeSet};

use array_core::Result;
use h5_format::Address;

use crate::file::{Disk, Extent};

/// The most blocks that a flush leaves for the next one to write into the other copy. So a small index that never
/// changes needs no second copy, and no flush pays much for an earlier one.
const MAX_BACKLOG: usize = 64;

/// One of the two copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Side(bool);

impl Side {
    pub fn index(self) -> usize {
        self.0.into()
    }

    fn other(self) -> Self {
        Self(!self.0)
    }
}

pub trait Index {
    /// What an object header says to point to one copy.
    type Root: Copy;

    /// Brings one copy up to date.
    fn write(&mut self, side: Side, disk: &mut Disk) -> Result<Self::Root>;

    /// About how many blocks that would write.
    fn backlog(&self, side: Side) -> usize;

    /// Gives up the space of both copies.
    fn retire(self, disk: &mut Disk);
}

pub struct Alternating<I: Index> {
    index: I,
    /// The copy that the object header points to.
    live: Side,
    /// `None` if the index has changed since.
    root: Option<I::Root>,
}

impl<I: Index> Alternating<I> {
    pub fn new(index: I) -> Self {
        Self { index, live: Side(true), root: None }
    }

    pub fn get(&self) -> &I {
        &self.index
    }

    pub fn edit(&mut self) -> &mut I {
        self.root = None;
        &mut self.index
    }

    /// Writes any changes to the idle copy, which the header is then to point to. At most once for each flush.
    pub fn commit(&mut self, disk: &mut Disk) -> Result<I::Root> {
        if let Some(root) = self.root {
            return Ok(root);
        }
        self.live = self.live.other();
        Ok(*self.root.insert(self.index.write(self.live, disk)?))
    }

    /// After a flush, updates the copy that it has left idle, if that is far behind.
    pub fn catch_up(&mut self, disk: &mut Disk) -> Result<()> {
        if self.index.backlog(self.live.other()) > MAX_BACKLOG {
            self.index.write(self.live.other(), disk)?;
        }
        Ok(())
    }

    pub fn retire(self, disk: &mut Disk) {
        self.index.retire(disk);
    }
}

/// For each copy, where the blocks of a structure are and which are out of date.
pub struct Blocks<K> {
    extents: [BTreeMap<K, Extent>; 2],
    stale: [BTreeSet<K>; 2],
}

impl<K> Default for Blocks<K> {
    fn default() -> Self {
        Self { extents: Default::default(), stale: Default::default() }
    }
}

impl<K: Copy + Ord> Blocks<K> {
    pub fn touch(&mut self, block: K) {
        for stale in &mut self.stale {
            stale.insert(block);
        }
    }

    pub fn backlog(&self, side: Side) -> usize {
        self.stale[side.index()].len()
    }

    /// Finds room for the blocks that are out of date, and lists them for writing. A block whose size is zero lies
    /// within another, and gets no room.
    pub fn place_stale(&mut self, side: Side, disk: &mut Disk, size_of: impl Fn(K) -> u64) -> Result<BTreeSet<K>> {
        let stale = std::mem::take(&mut self.stale[side.index()]);
        for (block, size) in stale.iter().map(|&block| (block, size_of(block))).filter(|&(_, size)| size > 0) {
            self.place(side, block, size, disk)?;
        }
        Ok(stale)
    }

    /// A block stays where it is unless its size has changed.
    pub fn place(&mut self, side: Side, block: K, size: u64, disk: &mut Disk) -> Result<Address> {
        if let Some(old) = self.extent(side, block) {
            if old.size == size {
                return Ok(old.address);
            }
            disk.space.retire(old);
        }
        let address = disk.space.allocate(size)?;
        self.extents[side.index()].insert(block, Extent { address, size });
        Ok(address)
    }

    pub fn extent(&self, side: Side, block: K) -> Option<Extent> {
        self.extents[side.index()].get(&block).copied()
    }

    /// The address of a block that may not exist.
    pub fn find(&self, side: Side, block: K) -> Option<Address> {
        self.extent(side, block).map(|extent| extent.address)
    }

    /// The address of a block that has been placed.
    pub fn address(&self, side: Side, block: K) -> Address {
        self.extents[side.index()][&block].address
    }

    pub fn retire(self, disk: &mut Disk) {
        self.extents.into_iter().flat_map(BTreeMap::into_values).for_each(|extent| disk.space.retire(extent));
    }
}
