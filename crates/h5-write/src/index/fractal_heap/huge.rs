//! The huge objects of a fractal heap, which lie outside its blocks and are listed in a B-tree.

use array_core::Result;
use array_core::internal::error;
use h5_format::Decoder;
use h5_format::btree2::record::Huge;
use h5_format::fractal_heap::{Filtered, HugeObject, Id};

use super::FractalHeap;
use super::blocks::store_filtered;
use crate::index::btree2::{self, BTree2, SMALL_NODE_SIZE};
use crate::store::{BlockList, Content, Disk, Extent};

pub fn block_of(object: HugeObject) -> Extent {
    Extent::new(object.address, object.stored_size)
}

/// What the statistics count for an object.
fn size_of(object: HugeObject) -> u64 {
    object.filtered.map_or(object.stored_size, |filtered| filtered.size)
}

impl FractalHeap {
    pub(super) fn insert_huge(&mut self, bytes: &[u8], disk: &mut Disk) -> Result<Id<'static>> {
        let (block, filtered) = match self.header.is_filtered() {
            true => store_filtered(bytes, Content::RawData, &self.header, disk)
                .map(|(block, filter_mask)| (block, Some(Filtered { size: bytes.len() as u64, filter_mask })))?,
            false => (disk.store(bytes, Content::RawData)?, None),
        };
        let object = HugeObject { address: block.address, stored_size: block.size, filtered };
        let has_key = !self.header.ids_hold_huge_objects();
        let statistics = &mut self.header.statistics;
        statistics.last_huge_key = statistics.last_huge_key.saturating_add(has_key.into());
        statistics.huge_objects = statistics.huge_objects.saturating_add(1);
        statistics.huge_bytes = statistics.huge_bytes.saturating_add(size_of(object));
        let key = has_key.then_some(statistics.last_huge_key);
        self.change_huge_tree(key.unwrap_or(object.address.0), Some(Huge { object, key }), disk)?;
        Ok(key.map_or(Id::Huge(object), Id::HugeKey))
    }

    pub(super) fn remove_huge(&mut self, id: Id<'_>, disk: &mut Disk) -> Result<()> {
        let key = match id {
            Id::HugeKey(key) => key,
            Id::Huge(object) => object.address.0,
            Id::Managed { .. } | Id::Tiny(_) => return Ok(()),
        };
        let old = self.change_huge_tree(key, None, disk)?;
        let object = old.ok_or_else(|| error!(Corrupt, "the fractal heap has no huge object {key}"))?.object;
        let statistics = &mut self.header.statistics;
        statistics.huge_objects = statistics.huge_objects.saturating_sub(1);
        statistics.huge_bytes = statistics.huge_bytes.saturating_sub(size_of(object));
        disk.release_as(block_of(object), Content::RawData)
    }

    /// The tree is ordered by key where ids hold keys, and otherwise by address. Returns the record that was there.
    fn change_huge_tree(&mut self, key: u64, new: Option<Huge>, disk: &mut Disk) -> Result<Option<Huge>> {
        let kind = self.header.huge_tree_kind();
        let sizes = disk.sizes();
        let tree = match (self.huge_tree.take(), self.header.huge_tree) {
            (Some(tree), _) => tree,
            (None, Some(address)) => BTree2::open_of(address, kind, Huge::size(kind, sizes), disk)?,
            (None, None) => BTree2::new(kind, SMALL_NODE_SIZE, Huge::size(kind, sizes), sizes),
        };
        let tree = self.huge_tree.insert(tree);
        let change = vec![(key, new.map(|new| tree.record(|e| new.encode(e))))];
        let compare = |d: &mut Decoder<'_>, key: &u64| {
            Huge::decode(d, kind).map(|own| own.key.unwrap_or(own.object.address.0).cmp(key))
        };
        let old = tree.merge(change, compare, disk)?.pop();
        old.map(|old| Huge::decode(&mut Decoder::new(&old, sizes), kind)).transpose()
    }

    /// As in libhdf5, the tree goes with the last huge object, and the keys start anew.
    pub(super) fn write_huge_tree(&mut self, disk: &mut Disk) -> Result<()> {
        let Some(mut tree) = self.huge_tree.take() else { return Ok(()) };
        let address = tree.write(disk)?;
        self.header.huge_tree = (!tree.is_empty()).then_some(address);
        if tree.is_empty() {
            self.header.statistics.last_huge_key = 0;
            let mut listed = BlockList::new(disk);
            btree2::list_blocks(address, disk, &mut listed, &mut drop)?;
            listed.release(disk)?;
        }
        Ok(())
    }
}
