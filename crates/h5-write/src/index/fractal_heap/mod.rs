//! The fractal heap, which holds the messages of dense storage (section III.G).
//!
//! Its free-space manager lists the room within its direct blocks. libhdf5 also lists the blocks that it has skipped;
//! those sections are dropped, which loses nothing but heap offsets.

mod blocks;
mod huge;
mod listing;

use std::ops::Range;

use array_core::Result;
use array_core::internal::ensure;
use h5_format::Address;
use h5_format::cache_image::BlockKind;
use h5_format::fractal_heap::{DirectBlock, DoublingTable, Header, Id, Statistics};
pub use listing::list_blocks;

use self::blocks::Blocks;
use super::btree2::BTree2;
use crate::store::{Disk, Extent, Manager, Ranges, encoded};

/// What libhdf5 uses for links and attributes.
const MAX_MANAGED_SIZE: u32 = 4096;
/// Each change rewrites the manager's list, so only this many of the largest sections are saved.
const MAX_SAVED_SECTIONS: usize = 8192;

pub struct FractalHeap {
    pub header: Header,
    is_new: bool,
    blocks: Blocks,
    manager: Option<Manager>,
    /// The room that the manager listed, and that removals have made.
    free: Ranges,
    /// The ends of the blocks that were added. Only the last is filled further, which keeps objects in their order.
    rests: Vec<Range<u64>>,
    huge_tree: Option<BTree2>,
    /// The bytes of all managed objects.
    used_bytes: u64,
}

impl FractalHeap {
    pub fn new(id_size: usize, table: DoublingTable, disk: &Disk) -> Self {
        let header = Header {
            address: Address(0),
            sizes: disk.sizes(),
            id_size: id_size as u16,
            checksums_direct_blocks: true,
            max_managed_size: MAX_MANAGED_SIZE,
            huge_tree: None,
            free_space_manager: None,
            statistics: Statistics::default(),
            table,
            root: None,
            root_rows: 0,
            pipeline: Vec::new(),
        };
        Self { is_new: true, ..Self::with_header(header) }
    }

    pub fn open(address: Address, disk: &Disk) -> Result<Self> {
        let (_, header) = load_header(address, disk)?;
        blocks::check_geometry(&header)?;
        let mut heap = Self::with_header(header);
        heap.manager = heap.header.free_space_manager.map(|address| Manager::of_heap(address, disk)).transpose()?;
        for section in heap.manager.as_ref().map_or(Ok(Vec::new()), |manager| manager.sections(disk))? {
            heap.add_room(section)?;
        }
        Ok(heap)
    }

    fn with_header(header: Header) -> Self {
        let used_bytes = capacity(&header).saturating_sub(header.statistics.free_bytes);
        let blocks = Blocks::new(&header);
        let free = Ranges::default();
        let rests = Vec::new();
        Self { header, is_new: false, blocks, manager: None, free, rests, huge_tree: None, used_bytes }
    }

    /// Returns the room as joined with any next to it.
    fn add_room(&mut self, room: Range<u64>) -> Result<Range<u64>> {
        let is_new = !room.is_empty() && !self.free.overlaps(&room);
        ensure!(is_new, Corrupt, "the fractal heap at address {} has free space twice", self.header.address);
        Ok(self.free.insert(room))
    }

    /// Messages are seldom short enough to be tiny objects, and need not be.
    pub fn insert(&mut self, object: &[u8], disk: &mut Disk) -> Result<Id<'static>> {
        let len = object.len() as u64;
        let most = self.header.table.max_direct_size.saturating_sub(DirectBlock::overhead(&self.header) as u64);
        if len > most.min(self.header.max_managed_size.into()) {
            return self.insert_huge(object, disk);
        }
        let offset = self.free.take(len, 1).map_or_else(|| self.take_from_last_block(len, disk), Ok)?;
        self.blocks.object(offset, len, &self.header, disk)?.copy_from_slice(object);
        self.used_bytes = self.used_bytes.saturating_add(len);
        self.header.statistics.managed_objects = self.header.statistics.managed_objects.saturating_add(1);
        Ok(Id::Managed { offset, len })
    }

    fn take_from_last_block(&mut self, len: u64, disk: &mut Disk) -> Result<u64> {
        let rest = match self.rests.pop_if(|rest| rest.end - rest.start >= len) {
            Some(rest) => rest,
            None => self.blocks.add(len, &mut self.header, disk)?,
        };
        self.rests.push(rest.start + len..rest.end);
        Ok(rest.start)
    }

    pub fn remove(&mut self, id: &[u8], disk: &mut Disk) -> Result<()> {
        let id = Id::decode(id, &self.header)?;
        let statistics = &mut self.header.statistics;
        match id {
            Id::Tiny(object) => {
                statistics.tiny_objects = statistics.tiny_objects.saturating_sub(1);
                statistics.tiny_bytes = statistics.tiny_bytes.saturating_sub(object.len() as u64);
                Ok(())
            }
            Id::Managed { offset, len } => {
                statistics.managed_objects = statistics.managed_objects.saturating_sub(1);
                self.used_bytes = self.used_bytes.saturating_sub(len);
                self.blocks.object(offset, len, &self.header, disk)?.fill(0);
                let room = self.add_room(offset..offset.saturating_add(len))?;
                if self.blocks.release_if_all_of(&room, &mut self.header, disk)? {
                    self.free.remove(room);
                }
                Ok(())
            }
            huge => self.remove_huge(huge, disk),
        }
    }

    /// Returns the address of the header.
    pub fn write(mut self, disk: &mut Disk) -> Result<Address> {
        self.write_huge_tree(disk)?;
        let size = encoded(disk.sizes(), |e| self.header.encode(e)).len();
        if self.is_new {
            self.header.address = disk.allocate(size as u64)?.address;
        }
        self.blocks.write(&mut self.header, disk)?;
        self.header.statistics.free_bytes = capacity(&self.header).saturating_sub(self.used_bytes);
        // A heap that is written once and for all needs no manager. libhdf5 makes one when it edits the heap.
        if !(self.is_new && disk.is_finishing()) {
            for rest in std::mem::take(&mut self.rests).into_iter().filter(|rest| !rest.is_empty()) {
                self.add_room(rest)?;
            }
            let sections: Vec<_> =
                self.free.by_size().skip(self.free.len().saturating_sub(MAX_SAVED_SECTIONS)).collect();
            self.header.free_space_manager = Manager::save_for_heap(self.manager, &sections, &self.header.table, disk)?;
        }
        let block = Extent::new(self.header.address, size as u64);
        disk.put(BlockKind::FractalHeapHeader, block, |e| self.header.encode(e)).map(|()| block.address)
    }
}

fn load_header(address: Address, disk: &Disk) -> Result<(Extent, Header)> {
    let start = Extent::new(address, Header::min_size(disk.sizes()) as u64);
    let block = Extent::new(address, disk.decode("fractal heap", start, Header::decode_size)? as u64);
    Ok((block, disk.decode("fractal heap", block, |d| Header::decode(d, address))?))
}

/// The room for objects under the root, whether or not its children exist.
fn capacity(header: &Header) -> u64 {
    let table = &header.table;
    let overhead = DirectBlock::overhead(header) as u64;
    // What a block of so many rows holds. One of no rows is the smallest direct block.
    let mut by_rows = vec![table.start_block_size.saturating_sub(overhead)];
    let mut total = 0u64;
    for row in 0..header.root_rows {
        let slot = table.slot(if row == 0 { 0 } else { table.span(row) });
        let each = if slot.rows == 0 { slot.size.saturating_sub(overhead) } else { by_rows[usize::from(slot.rows)] };
        total = total.saturating_add(each.saturating_mul(table.width.into()));
        by_rows.push(total);
    }
    if header.root.is_none() { 0 } else { by_rows[usize::from(header.root_rows)] }
}
