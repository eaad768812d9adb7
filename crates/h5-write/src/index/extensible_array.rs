//! The extensible array of chunks (appendix C.4).

use std::collections::BTreeMap;

use array_core::Result;
use h5_format::chunk_entry::{ChunkEntry, Entries, EntryFormat, PageBitmap};
use h5_format::extensible_array::{
    DataBlock, Header, IndexBlock, Level, Parameters, Parent, Place, Statistics, SuperBlock,
};
use h5_format::{Address, Encoder};

use super::alternating::{Blocks, Side};
use super::fixed_array::Slots;
use crate::file::{Disk, SIZES};

const PARAMETERS: Parameters = Parameters::STANDARD;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Block {
    Header,
    Index,
    Super {
        level: u32,
    },
    /// With room for all its pages.
    Data {
        level: u32,
        block: u64,
    },
    Page {
        level: u32,
        block: u64,
        page: u64,
    },
}

pub struct ExtensibleArray {
    pub blocks: Blocks<Block>,
    header: Header,
    slots: Slots,
    /// For each level that has a super block.
    written_pages: BTreeMap<u32, PageBitmap>,
}

impl ExtensibleArray {
    pub fn new(format: EntryFormat) -> Self {
        let statistics = Statistics { slots_allocated: PARAMETERS.index_block_slots.into(), ..Statistics::default() };
        let header = Header { address: Address(0), format, parameters: PARAMETERS, statistics, index_block: None };
        let mut blocks = Blocks::default();
        blocks.touch(Block::Index);
        Self { blocks, header, slots: Slots::default(), written_pages: BTreeMap::new() }
    }

    pub fn set(&mut self, slot: u64, entry: ChunkEntry) {
        match PARAMETERS.locate(slot) {
            Some(Place::DataBlock { level, block, slot }) => self.touch_data(&level, block, slot),
            _ => self.blocks.touch(Block::Index),
        }
        self.slots.0.insert(slot, entry);
        self.header.statistics.slots_used = self.header.statistics.slots_used.max(slot + 1);
        self.blocks.touch(Block::Header);
    }

    fn touch_data(&mut self, level: &Level, block: u64, slot: u64) {
        let first = PARAMETERS.first_slot(level, block);
        if self.slots.0.range(first..first + level.slots_per_block).next().is_none() {
            self.add_data_block(level, block);
        }
        if level.pages_per_block == 0 {
            return self.blocks.touch(Block::Data { level: level.number, block });
        }
        let page = slot / PARAMETERS.slots_per_page();
        self.blocks.touch(Block::Page { level: level.number, block, page });
        let (written, bit) =
            (self.written_pages.entry(level.number).or_default(), block * level.pages_per_block + page);
        if !written.contains(bit) {
            written.insert(bit);
            self.blocks.touch(Block::Super { level: level.number });
        }
    }

    fn add_data_block(&mut self, level: &Level, block: u64) {
        let (data, parent) = (Block::Data { level: level.number, block }, Block::Super { level: level.number });
        self.blocks.touch(data);
        self.blocks.touch(Block::Index);
        self.header.statistics.data_blocks += 1;
        self.header.statistics.data_block_bytes += size_of(&self.header, data);
        self.header.statistics.slots_allocated += level.slots_per_block;
        if let Parent::SuperBlock(_) = level.parent {
            self.blocks.touch(parent);
            self.written_pages.entry(level.number).or_insert_with(|| {
                self.header.statistics.super_blocks += 1;
                self.header.statistics.super_block_bytes += size_of(&self.header, parent);
                PageBitmap::default()
            });
        }
    }

    pub fn write(&mut self, side: Side, disk: &mut Disk) -> Result<Address> {
        let stale = self.blocks.place_stale(side, disk, |block| size_of(&self.header, block))?;
        self.header.address = self.blocks.address(side, Block::Header);
        self.header.index_block = self.blocks.find(side, Block::Index);
        for block in stale {
            let address = match block {
                Block::Page { level, block, page } => {
                    let offset = DataBlock::page_offset(&self.header, &PARAMETERS.level(level), page);
                    self.blocks.address(side, Block::Data { level, block }).plus(offset)
                }
                _ => self.blocks.address(side, block),
            };
            disk.put(address, |e| self.encode(side, block, e))?;
        }
        Ok(self.header.address)
    }

    fn encode(&self, side: Side, block: Block, e: &mut Encoder<'_>) {
        let header = &self.header;
        let data_blocks = |level| {
            (0..PARAMETERS.level(level).data_blocks)
                .map(move |block| self.blocks.find(side, Block::Data { level, block }))
        };
        let entries = |first: u64, count: u64| self.slots.run(first..first + count);
        match block {
            Block::Header => header.encode(e),
            Block::Index => {
                let direct = (0..PARAMETERS.direct_levels()).flat_map(data_blocks);
                let higher = PARAMETERS.direct_levels()..PARAMETERS.levels();
                let pointers = direct.chain(higher.map(|level| self.blocks.find(side, Block::Super { level })));
                IndexBlock::encode(entries(0, PARAMETERS.index_block_slots.into()), pointers, header, e);
            }
            Block::Super { level } => {
                let written_pages = self.written_pages[&level].clone();
                let block = SuperBlock { written_pages, data_blocks: data_blocks(level).collect() };
                block.encode(header, &PARAMETERS.level(level), e);
            }
            Block::Data { level, block } => {
                let level = &PARAMETERS.level(level);
                DataBlock::encode(
                    entries(PARAMETERS.first_slot(level, block), level.slots_per_block),
                    header,
                    level,
                    block,
                    e,
                );
            }
            Block::Page { level, block, page } => {
                let first = PARAMETERS.first_slot(&PARAMETERS.level(level), block) + page * PARAMETERS.slots_per_page();
                Entries::encode_page(entries(first, PARAMETERS.slots_per_page()), header.format, e);
            }
        }
    }
}

fn size_of(header: &Header, block: Block) -> u64 {
    match block {
        Block::Header => Header::size(SIZES) as u64,
        Block::Index => IndexBlock::size(header),
        Block::Super { level } => SuperBlock::size(header, &PARAMETERS.level(level)),
        Block::Data { level, .. } => {
            let level = PARAMETERS.level(level);
            DataBlock::page_offset(header, &level, level.pages_per_block)
        }
        Block::Page { .. } => 0,
    }
}
