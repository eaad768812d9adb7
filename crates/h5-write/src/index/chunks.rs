//! Chooses a dataset's chunk index as libhdf5 would, and puts one face on all of them (appendix C).

use array_core::Result;
use array_core::internal::{Dims, element_count};
use h5_format::chunk_entry::{ChunkEntry, EntryFormat};
use h5_format::extensible_array::Parameters;
use h5_format::fixed_array::STANDARD_PAGE_BITS;
use h5_format::message::layout::{self, FilteredSingle};
use h5_format::message::{Dataspace, UNLIMITED};
use h5_format::{Address, btree2};

use super::alternating::{Index, Side};
use super::btree2::BTree2;
use super::chunk_tree::{self, Record};
use super::extensible_array::ExtensibleArray;
use super::fixed_array::FixedArray;
use super::tree::Tree;
use crate::Format;
use crate::file::Disk;

/// An extensible array has no more slots, and a fixed array of more would be mostly a hole of many gigabytes.
const MAX_SLOTS: u64 = 1 << Parameters::STANDARD.slot_bits;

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

    /// The kind of index for a dataset that has `space` now.
    pub fn choose_index(&self, space: &Dataspace, format: Format) -> layout::ChunkIndex {
        let p = Parameters::STANDARD;
        match self.max_shape.iter().filter(|&&max| max == UNLIMITED).count() {
            _ if format < Format::V1_10 => layout::ChunkIndex::BTreeV1,
            2.. => layout::ChunkIndex::BTreeV2 {
                node_size: chunk_tree::V2_NODE_SIZE,
                split_percent: btree2::Header::SPLIT_PERCENT,
                merge_percent: btree2::Header::MERGE_PERCENT,
            },
            _ if self.slots(&space.shape).is_none() => layout::ChunkIndex::BTreeV1,
            1 => layout::ChunkIndex::ExtensibleArray {
                max_bits: p.slot_bits,
                index_elements: p.index_block_slots,
                min_pointers: p.min_super_block_pointers,
                min_elements: p.min_data_block_slots,
                page_bits: p.page_bits,
            },
            0 if space.shape == self.chunk && self.max_shape == self.chunk => {
                layout::ChunkIndex::Single { filtered: None }
            }
            0 => layout::ChunkIndex::FixedArray { page_bits: STANDARD_PAGE_BITS },
        }
    }
}

/// An index that holds at least one chunk.
pub struct ChunkIndex {
    pub kind: layout::ChunkIndex,
    grid: ChunkGrid,
    structure: Structure,
}

enum Structure {
    Single(Option<ChunkEntry>),
    Fixed(FixedArray),
    Extensible(ExtensibleArray),
    TreeV1(Tree<Record>),
    TreeV2(BTree2<Record>),
}

impl ChunkIndex {
    pub fn new(kind: layout::ChunkIndex, grid: ChunkGrid) -> Self {
        let structure = match kind {
            layout::ChunkIndex::Single { .. } => Structure::Single(None),
            layout::ChunkIndex::FixedArray { .. } => {
                Structure::Fixed(FixedArray::new(grid.slots(&grid.max_shape).unwrap_or(0), grid.format))
            }
            layout::ChunkIndex::ExtensibleArray { .. } => Structure::Extensible(ExtensibleArray::new(grid.format)),
            layout::ChunkIndex::BTreeV2 { .. } => Structure::TreeV2(chunk_tree::new_v2(&grid)),
            _ => Structure::TreeV1(chunk_tree::new_v1()),
        };
        Self { kind, grid, structure }
    }

    /// Adds chunks, or tells their new places.
    pub fn set(&mut self, chunks: impl Iterator<Item = Record>) {
        match &mut self.structure {
            Structure::Single(only) => *only = chunks.last().map(|(_, entry)| entry),
            Structure::Fixed(array) => chunks.for_each(|(at, entry)| array.set(self.grid.slot(&at), entry)),
            Structure::Extensible(array) => chunks.for_each(|(at, entry)| array.set(self.grid.slot(&at), entry)),
            Structure::TreeV1(tree) | Structure::TreeV2(BTree2 { tree, .. }) => {
                tree.merge(chunks.collect(), |a, b| a.0.cmp(&b.0));
            }
        }
    }
}

impl Index for ChunkIndex {
    type Root = (layout::ChunkIndex, Option<Address>);

    fn write(&mut self, side: Side, disk: &mut Disk) -> Result<Self::Root> {
        let address = match &mut self.structure {
            Structure::Single(only) => {
                let filtered = only.filter(|_| self.grid.format.is_filtered());
                let filtered =
                    filtered.map(|entry| FilteredSingle { size: entry.size, filter_mask: entry.filter_mask });
                return Ok((layout::ChunkIndex::Single { filtered }, only.map(|entry| entry.address)));
            }
            Structure::Fixed(array) => array.write(side, disk),
            Structure::Extensible(array) => array.write(side, disk),
            Structure::TreeV1(tree) => chunk_tree::write_v1(tree, &self.grid, side, disk),
            Structure::TreeV2(tree) => chunk_tree::write_v2(tree, &self.grid, side, disk),
        };
        Ok((self.kind, Some(address?)))
    }

    fn backlog(&self, side: Side) -> usize {
        match &self.structure {
            Structure::Single(_) => 0,
            Structure::Fixed(array) => array.blocks.backlog(side),
            Structure::Extensible(array) => array.blocks.backlog(side),
            Structure::TreeV1(tree) | Structure::TreeV2(BTree2 { tree, .. }) => tree.blocks.backlog(side),
        }
    }

    fn retire(self, disk: &mut Disk) {
        match self.structure {
            Structure::Single(_) => {}
            Structure::Fixed(array) => array.blocks.retire(disk),
            Structure::Extensible(array) => array.blocks.retire(disk),
            Structure::TreeV1(tree) | Structure::TreeV2(BTree2 { tree, .. }) => tree.blocks.retire(disk),
        }
    }
}
