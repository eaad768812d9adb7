//! A fractal heap that only grows (section III.G).
//!
//! It has no free-space manager. libhdf5 makes one when it edits the heap, and adds its objects in new blocks.

use std::collections::BTreeMap;

use array_core::Result;
use array_core::internal::ensure;
use h5_format::btree2::{Kind, record};
use h5_format::fractal_heap::{Child, DirectBlock, DoublingTable, Header, HugeObject, Id, IndirectBlock, Statistics};
use h5_format::{Address, Encoder};

use super::alternating::{Blocks, Index, Side};
use super::btree2::{BTree2, SMALL_NODE_SIZE};
use crate::file::{Disk, Extent, SIZES};

/// What libhdf5 uses for links and attributes.
const MAX_MANAGED_SIZE: u32 = 4096;

/// A block, by the heap offset at which its span starts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Block {
    Header,
    Indirect(u64),
    Direct(u64),
}

struct Direct {
    size: u64,
    objects: Vec<u8>,
}

pub struct FractalHeap {
    header: Header,
    blocks: Blocks<Block>,
    direct: BTreeMap<u64, Direct>,
    /// The rows of each indirect block but the root.
    nested_rows: BTreeMap<u64, u16>,
    /// Huge objects never change, so both copies share them.
    huge: Vec<record::Huge>,
    huge_tree: Option<BTree2<record::Huge>>,
    managed_object_bytes: u64,
}

impl FractalHeap {
    pub fn new(id_size: usize, table: DoublingTable) -> Self {
        let header = Header {
            address: Address(0),
            sizes: SIZES,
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
        let (blocks, direct, nested_rows) = Default::default();
        Self { header, blocks, direct, nested_rows, huge: Vec::new(), huge_tree: None, managed_object_bytes: 0 }
    }

    /// The bytes of all objects that were ever inserted.
    pub fn object_bytes(&self) -> u64 {
        self.managed_object_bytes + self.header.statistics.huge_bytes
    }

    pub fn encode_id(&self, id: Id<'_>, e: &mut Encoder<'_>) {
        id.encode(&self.header, e);
    }

    /// Messages are too long to be tiny objects.
    pub fn insert(&mut self, object: &[u8], disk: &mut Disk) -> Result<Id<'static>> {
        let len = object.len() as u64;
        if len > MAX_MANAGED_SIZE.into() {
            return self.insert_huge(object, disk);
        }
        let overhead = DirectBlock::overhead(&self.header) as u64;
        let last = self.direct.last_key_value();
        let start = match last {
            Some((&start, block)) if overhead + block.objects.len() as u64 + len <= block.size => start,
            _ => self.add_block(overhead + len)?,
        };
        let mut offset = start + overhead;
        self.direct.entry(start).and_modify(|block| {
            offset += block.objects.len() as u64;
            block.objects.extend_from_slice(object);
        });
        self.blocks.touch(Block::Direct(start));
        self.managed_object_bytes += len;
        self.header.statistics.managed_objects += 1;
        Ok(Id::Managed { offset, len })
    }

    fn insert_huge(&mut self, object: &[u8], disk: &mut Disk) -> Result<Id<'static>> {
        let Extent { address, size } = disk.store(object)?;
        let statistics = &mut self.header.statistics;
        statistics.last_huge_key += 1;
        statistics.huge_objects += 1;
        statistics.huge_bytes += size;
        let key = statistics.last_huge_key;
        let record = record::Huge { object: HugeObject { address, stored_size: size, filtered: None }, key: Some(key) };
        let new_tree = || BTree2::new(Kind::HUGE_BY_ID, SMALL_NODE_SIZE, record::Huge::size(SIZES));
        self.huge_tree.get_or_insert_with(new_tree).tree.merge(vec![record], |a, b| a.key.cmp(&b.key));
        self.huge.push(record);
        Ok(Id::HugeKey(key))
    }

    fn end(&self) -> u64 {
        self.direct.last_key_value().map_or(0, |(start, block)| start + block.size)
    }

    /// Makes the next direct block of at least `needed` bytes, and passes over smaller ones. Returns its offset.
    fn add_block(&mut self, needed: u64) -> Result<u64> {
        let table = self.header.table;
        let mut start = self.end();
        let (size, ancestors) = loop {
            match self.descend(start) {
                (size, _) if size < needed => start += size,
                found => break found,
            }
        };
        ensure!(start + size <= table.span(table.max_rows()), Limit, "the names and values fill their heap");
        while table.span(self.header.root_rows) < start + size {
            self.header.root_rows = (self.header.root_rows * 2).clamp(1, table.max_rows());
        }
        if self.header.root_rows > 0 {
            self.blocks.touch(Block::Indirect(0));
        }
        for (offset, rows) in ancestors {
            self.nested_rows.insert(offset, rows);
            self.blocks.touch(Block::Indirect(offset));
        }
        self.header.statistics.allocated_bytes += size;
        self.direct.insert(start, Direct { size, objects: Vec::new() });
        Ok(start)
    }

    /// The size of the direct block at `offset`, and the offset and rows of each indirect block between the root and it.
    fn descend(&self, offset: u64) -> (u64, Vec<(u64, u16)>) {
        let (mut start, mut ancestors) = (0, Vec::new());
        loop {
            let slot = self.header.table.slot(offset - start);
            if slot.rows == 0 {
                return (slot.size, ancestors);
            }
            start += slot.offset;
            ancestors.push((start, slot.rows));
        }
    }

    /// The room for objects under a block of `rows` rows, whether or not its children exist.
    fn capacity(&self, rows: u16) -> u64 {
        let (table, overhead) = (&self.header.table, DirectBlock::overhead(&self.header) as u64);
        if rows == 0 {
            return table.start_block_size - overhead;
        }
        let first_column = table.slots(rows).step_by(table.width.into());
        let column =
            first_column.map(|slot| if slot.rows == 0 { slot.size - overhead } else { self.capacity(slot.rows) });
        column.sum::<u64>() * u64::from(table.width)
    }

    fn child(&self, side: Side, offset: u64, rows: u16) -> Option<Child> {
        let block = if rows == 0 { Block::Direct(offset) } else { Block::Indirect(offset) };
        self.blocks.find(side, block).map(|address| Child { address, filtered: None })
    }

    fn update_header(&mut self, side: Side) {
        let rows = self.header.root_rows;
        self.header.address = self.blocks.address(side, Block::Header);
        self.header.root = self.child(side, 0, rows);
        if self.header.root.is_some() {
            self.header.statistics.managed_bytes = self.header.table.span(rows);
            self.header.statistics.free_bytes = self.capacity(rows) - self.managed_object_bytes;
            self.header.statistics.next_block_offset = if rows == 0 { 0 } else { self.end() };
        }
    }

    fn encode(&self, side: Side, block: Block, e: &mut Encoder<'_>) {
        match block {
            Block::Header => self.header.encode(e),
            Block::Indirect(offset) => {
                let rows = self.nested_rows.get(&offset).copied().unwrap_or(self.header.root_rows);
                let children =
                    self.header.table.slots(rows).map(|slot| self.child(side, offset + slot.offset, slot.rows));
                IndirectBlock { children: children.collect() }.encode(&self.header, offset, e);
            }
            Block::Direct(offset) => {
                let Direct { size, objects } = &self.direct[&offset];
                DirectBlock::encode(objects, *size as usize, &self.header, offset, e);
            }
        }
    }
}

impl Index for FractalHeap {
    type Root = Address;

    fn write(&mut self, side: Side, disk: &mut Disk) -> Result<Address> {
        self.header.huge_tree =
            self.huge_tree.as_mut().map(|tree| tree.write(side, disk, record::Huge::encode)).transpose()?;
        self.blocks.touch(Block::Header);
        let stale = self.blocks.place_stale(side, disk, |block| match block {
            Block::Header => Header::min_size(SIZES) as u64,
            Block::Indirect(offset) => {
                IndirectBlock::size(&self.header, *self.nested_rows.get(&offset).unwrap_or(&self.header.root_rows))
                    as u64
            }
            Block::Direct(offset) => self.direct[&offset].size,
        })?;
        self.update_header(side);
        for block in stale {
            disk.put(self.blocks.address(side, block), |e| self.encode(side, block, e))?;
        }
        Ok(self.header.address)
    }

    fn backlog(&self, side: Side) -> usize {
        self.blocks.backlog(side)
    }

    fn retire(self, disk: &mut Disk) {
        self.blocks.retire(disk);
        self.huge_tree.into_iter().for_each(|huge| huge.tree.blocks.retire(disk));
        for record::Huge { object, .. } in self.huge {
            disk.space.retire(Extent { address: object.address, size: object.stored_size });
        }
    }
}
