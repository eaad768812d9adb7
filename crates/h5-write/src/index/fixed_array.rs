//! The fixed array of chunks (appendix C.3).

use std::collections::BTreeMap;
use std::ops::Range;

use array_core::Result;
use h5_format::Address;
use h5_format::chunk_entry::{ChunkEntry, Entries, EntryFormat, PageBitmap};
use h5_format::fixed_array::{DataBlock, Header, STANDARD_PAGE_BITS};

use super::alternating::{Blocks, Side};
use crate::file::{Disk, SIZES};

/// The slots of an array that hold a chunk.
#[derive(Default)]
pub struct Slots(pub BTreeMap<u64, ChunkEntry>);

impl Slots {
    pub fn run(&self, slots: Range<u64>) -> impl Iterator<Item = Option<ChunkEntry>> {
        let mut set = self.0.range(slots.clone()).peekable();
        slots.map(move |slot| set.next_if(|(at, _)| **at == slot).map(|(_, entry)| *entry))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Block {
    Header,
    /// With room for all pages.
    Data,
    Page(u64),
}

pub struct FixedArray {
    pub blocks: Blocks<Block>,
    header: Header,
    slots: Slots,
    written_pages: PageBitmap,
}

impl FixedArray {
    pub fn new(slots: u64, format: EntryFormat) -> Self {
        let header = Header { address: Address(0), format, page_bits: STANDARD_PAGE_BITS, slots, data_block: None };
        let mut blocks = Blocks::default();
        blocks.touch(Block::Header);
        Self { blocks, header, slots: Slots::default(), written_pages: PageBitmap::default() }
    }

    pub fn set(&mut self, slot: u64, entry: ChunkEntry) {
        self.slots.0.insert(slot, entry);
        let page = slot / self.header.slots_per_page();
        if !self.written_pages.contains(page) {
            self.blocks.touch(Block::Data);
        }
        if self.header.pages() > 0 {
            self.written_pages.insert(page);
            self.blocks.touch(Block::Page(page));
        }
    }

    pub fn write(&mut self, side: Side, disk: &mut Disk) -> Result<Address> {
        let header = self.header;
        let stale = self.blocks.place_stale(side, disk, |block| match (block, header.pages().checked_sub(1)) {
            (Block::Header, _) => Header::size(SIZES) as u64,
            (Block::Data, None) => header.data_block_size(),
            (Block::Data, Some(last)) => header.page_offset(last) + header.page_size(last),
            (Block::Page(_), _) => 0,
        })?;
        let (address, data) = (self.blocks.address(side, Block::Header), self.blocks.address(side, Block::Data));
        let header = Header { address, data_block: Some(data), ..header };
        let entries = |page: u64| {
            let first = page * header.slots_per_page();
            self.slots.run(first..first + header.slots_in_page(page))
        };
        for block in stale {
            match block {
                Block::Header => disk.put(address, |e| header.encode(e)),
                Block::Data if header.pages() == 0 => {
                    disk.put(data, |e| DataBlock::encode_entries(entries(0), &header, e))
                }
                Block::Data => disk.put(data, |e| DataBlock::encode_paged(&self.written_pages, &header, e)),
                Block::Page(page) => disk.put(data.plus(header.page_offset(page)), |e| {
                    Entries::encode_page(entries(page), header.format, e)
                }),
            }?;
        }
        Ok(address)
    }
}
