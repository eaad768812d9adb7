//! Chooses a dataset's chunk index as libhdf5 would, and puts one face on all of them (appendix C).

use array_core::Result;
use array_core::internal::{Dims, bail, element_count};
use h5_format::chunk_entry::{ChunkEntry, EntryFormat};
use h5_format::extensible_array::Parameters;
use h5_format::fixed_array::STANDARD_PAGE_BITS;
use h5_format::message::UNLIMITED;
use h5_format::message::layout::{ChunkIndex, Chunking, FilteredSingle};
use h5_format::{Address, btree2};

use super::{chunk_tree, extensible_array, fixed_array};
use crate::store::{BlockList, Disk, Format};

/// An extensible array has no more slots, and a fixed array of more would be mostly a hole of many gigabytes.
const MAX_SLOTS: u64 = 1 << Parameters::STANDARD.slot_bits;

/// A chunk's position in the grid, and its new place in the file. Without a place, the chunk goes.
pub type ChunkChange = (Dims, Option<ChunkEntry>);

/// What came of changing an index.
pub struct Update {
    pub address: Option<Address>,
    /// The entries that it no longer has.
    pub displaced: Vec<ChunkEntry>,
}

/// What an index has to know of its dataset.
#[derive(Clone)]
pub struct ChunkGrid {
    pub chunk: Dims,
    pub max_shape: Dims,
    pub element_size: u64,
    pub format: EntryFormat,
}

impl ChunkGrid {
    /// The slots that an array needs while the dataset has `shape`; `None` if they are too many.
    fn slots(&self, shape: &[u64]) -> Option<u64> {
        let extents = self.max_shape.iter().zip(shape).map(|(&max, &now)| if max == UNLIMITED { now } else { max });
        let counts: Dims = extents.zip(&self.chunk).map(|(extent, &size)| extent.div_ceil(size)).collect();
        element_count(&counts).ok().filter(|&slots| slots <= MAX_SLOTS)
    }

    /// Slots follow the maximum shape, so that they stay as the dataset grows. An unlimited axis varies slowest.
    fn slot(&self, coordinates: &[u64]) -> u64 {
        let axes = coordinates.iter().zip(&self.max_shape).zip(&self.chunk);
        let unlimited = axes.clone().find(|((_, max), _)| **max == UNLIMITED).map_or(0, |((&at, _), _)| at);
        let limited = axes.filter(|((_, max), _)| **max != UNLIMITED);
        limited.fold(unlimited, |slot, ((at, max), &size)| slot * max.div_ceil(size) + at)
    }

    fn unlimited_axes(&self) -> usize {
        self.max_shape.iter().filter(|&&max| max == UNLIMITED).count()
    }

    /// The kind of index for a dataset that has `shape` now.
    pub fn choose_index(&self, shape: &[u64], format: Format) -> ChunkIndex {
        let p = Parameters::STANDARD;
        match self.unlimited_axes() {
            _ if format < Format::V1_10 => ChunkIndex::BTreeV1,
            2.. => ChunkIndex::BTreeV2 {
                node_size: chunk_tree::V2_NODE_SIZE,
                split_percent: btree2::Header::SPLIT_PERCENT,
                merge_percent: btree2::Header::MERGE_PERCENT,
            },
            _ if self.slots(shape).is_none() => ChunkIndex::BTreeV1,
            // In shorter lengths libhdf5 does not recognise "unlimited", and would refuse such an array.
            1 if self.format.sizes.length < 8 => ChunkIndex::BTreeV1,
            1 => ChunkIndex::ExtensibleArray {
                max_bits: p.slot_bits,
                index_elements: p.index_block_slots,
                min_pointers: p.min_super_block_pointers,
                min_elements: p.min_data_block_slots,
                page_bits: p.page_bits,
            },
            0 if *shape == *self.chunk && self.max_shape == self.chunk => ChunkIndex::Single { filtered: None },
            0 => ChunkIndex::FixedArray { page_bits: STANDARD_PAGE_BITS },
        }
    }

    /// Whether an index can take changes while the dataset has `shape`. An implicit one has no entries to change.
    pub fn suits(&self, index: ChunkIndex, shape: &[u64]) -> bool {
        match index {
            ChunkIndex::BTreeV1 | ChunkIndex::BTreeV2 { .. } => true,
            ChunkIndex::Implicit => false,
            ChunkIndex::Single { .. } => self.max_shape.iter().zip(&self.chunk).all(|(max, size)| max <= size),
            ChunkIndex::FixedArray { .. } => self.unlimited_axes() == 0 && self.slots(shape).is_some(),
            ChunkIndex::ExtensibleArray { .. } => self.unlimited_axes() == 1 && self.slots(shape).is_some(),
        }
    }

    /// Applies `changes`, which are sorted, to the index of `chunking`, which [suits](Self::suits) the dataset. Returns
    /// the entries that were replaced or removed.
    pub fn update(
        &self,
        chunking: &mut Chunking,
        changes: Vec<ChunkChange>,
        disk: &mut Disk,
    ) -> Result<Vec<ChunkEntry>> {
        let stored = chunking.address;
        let Update { address, displaced } = match &mut chunking.index {
            ChunkIndex::Single { filtered } => self.update_single(stored, filtered, changes),
            ChunkIndex::FixedArray { page_bits } => {
                let slots = self.slots(&self.max_shape).unwrap_or(0);
                fixed_array::update(stored, slots, *page_bits, self.format, &self.by_slot(changes), disk)?
            }
            ChunkIndex::ExtensibleArray { .. } => {
                extensible_array::update(stored, self.format, &self.by_slot(changes), disk)?
            }
            ChunkIndex::BTreeV1 => chunk_tree::update_v1(stored, self, changes, disk)?,
            ChunkIndex::BTreeV2 { node_size, .. } => chunk_tree::update_v2(stored, *node_size, self, changes, disk)?,
            ChunkIndex::Implicit => bail!(Unsupported, "an implicit index cannot change"),
        };
        chunking.address = address;
        Ok(displaced)
    }

    fn update_single(
        &self,
        stored: Option<Address>,
        filtered: &mut Option<FilteredSingle>,
        mut changes: Vec<ChunkChange>,
    ) -> Update {
        let old = filtered.unwrap_or(FilteredSingle { size: 0, filter_mask: 0 });
        let displaced = stored.map(|address| ChunkEntry { address, size: old.size, filter_mask: old.filter_mask });
        let new = changes.pop().and_then(|(_, entry)| entry);
        let (size, filter_mask) = new.map_or((0, 0), |entry| (entry.size, entry.filter_mask));
        *filtered = self.format.is_filtered().then_some(FilteredSingle { size, filter_mask });
        Update { address: new.map(|entry| entry.address), displaced: displaced.into_iter().collect() }
    }

    fn by_slot(&self, changes: Vec<ChunkChange>) -> Vec<(u64, Option<ChunkEntry>)> {
        let mut changes: Vec<_> = changes.into_iter().map(|(position, entry)| (self.slot(&position), entry)).collect();
        changes.sort_unstable_by_key(|(slot, _)| *slot);
        changes
    }
}

/// Adds the blocks of an index to `listed`, but not the chunks.
pub fn list_index(chunking: &Chunking, disk: &Disk, listed: &mut BlockList) -> Result<()> {
    let Some(address) = chunking.address else { return Ok(()) };
    match chunking.index {
        ChunkIndex::Single { .. } | ChunkIndex::Implicit => Ok(()),
        ChunkIndex::FixedArray { .. } => fixed_array::list_blocks(address, disk, listed),
        ChunkIndex::ExtensibleArray { .. } => extensible_array::list_blocks(address, disk, listed),
        ChunkIndex::BTreeV1 => chunk_tree::list_v1(address, chunking.shape.len(), disk, listed),
        ChunkIndex::BTreeV2 { .. } => super::btree2::list_blocks(address, disk, listed, &mut drop),
    }
}
