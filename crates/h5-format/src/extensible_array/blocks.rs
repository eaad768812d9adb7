//! The index block, super blocks and data blocks of an extensible array.

use array_core::Result;

use super::{Header, Level};
use crate::chunk_entry::{ChunkEntry, Entries, PageBitmap};
use crate::{Address, Decoder, Encoder};

#[derive(Clone, Debug)]
pub struct IndexBlock {
    pub entries: Entries,
    pub data_blocks: Vec<Option<Address>>,
    pub super_blocks: Vec<Option<Address>>,
}

impl IndexBlock {
    fn data_block_count(header: &Header) -> u64 {
        2 * (u64::from(header.parameters.min_super_block_pointers) - 1)
    }

    fn super_block_count(header: &Header) -> u64 {
        (header.parameters.levels() - header.parameters.direct_levels()).into()
    }

    pub fn size(header: &Header) -> u64 {
        let blocks = Self::data_block_count(header) + Self::super_block_count(header);
        let pointers = blocks * u64::from(header.format.sizes.offset);
        header.owner().size() + header.format.page_size(header.parameters.index_block_slots.into()) + pointers
    }

    pub fn decode(d: &mut Decoder<'_>, header: &Header) -> Result<Self> {
        header.owner().decode(d, b"EAIB")?;
        let entries = Entries::decode(d, header.parameters.index_block_slots.into(), header.format)?;
        let data_blocks = addresses(d, Self::data_block_count(header))?;
        let super_blocks = addresses(d, Self::super_block_count(header))?;
        d.checksum()?;
        Ok(Self { entries, data_blocks, super_blocks })
    }

    /// `pointers` lists the data blocks of the direct levels, then the super blocks.
    pub fn encode(
        entries: impl Iterator<Item = Option<ChunkEntry>>,
        pointers: impl Iterator<Item = Option<Address>>,
        header: &Header,
        e: &mut Encoder<'_>,
    ) {
        header.owner().encode(e, b"EAIB");
        entries.for_each(|entry| header.format.encode(entry, e));
        for pointer in pointers {
            e.address(pointer);
        }
        e.checksum();
    }
}

#[derive(Clone, Debug)]
pub struct SuperBlock {
    /// Page `page` of data block `block` is number `block * pages_per_block + page`.
    pub written_pages: PageBitmap,
    pub data_blocks: Vec<Option<Address>>,
}

impl SuperBlock {
    /// Each data block adds whole bytes, although the bits are packed without gaps.
    fn bitmap_size(level: &Level) -> u64 {
        level.data_blocks.saturating_mul(level.pages_per_block.div_ceil(8))
    }

    pub fn size(header: &Header, level: &Level) -> u64 {
        let pointers = level.data_blocks * u64::from(header.format.sizes.offset);
        Self::bitmap_size(level).saturating_add(prefix_size(header) + pointers + 4)
    }

    pub fn decode(d: &mut Decoder<'_>, header: &Header, level: &Level) -> Result<Self> {
        decode_prefix(d, header, b"EASB")?;
        let written_pages = PageBitmap::decode(d, Self::bitmap_size(level))?;
        let data_blocks = addresses(d, level.data_blocks)?;
        d.checksum()?;
        Ok(Self { written_pages, data_blocks })
    }

    pub fn encode(&self, header: &Header, level: &Level, e: &mut Encoder<'_>) {
        encode_prefix(e, header, b"EASB", level.offset);
        self.written_pages.encode(Self::bitmap_size(level), e);
        for &pointer in &self.data_blocks {
            e.address(pointer);
        }
        e.checksum();
    }
}

#[derive(Clone, Debug)]
pub struct DataBlock {
    /// Empty in a paged block, whose pages follow it; see [`Entries::decode_page`].
    pub entries: Entries,
}

impl DataBlock {
    fn own_slots(level: &Level) -> u64 {
        if level.pages_per_block == 0 { level.slots_per_block } else { 0 }
    }

    /// The size of the block without its pages.
    pub fn size(header: &Header, level: &Level) -> u64 {
        header.format.page_size(Self::own_slots(level)).saturating_add(prefix_size(header))
    }

    pub fn page_size(header: &Header) -> u64 {
        header.format.page_size(header.parameters.slots_per_page())
    }

    /// Where a page starts, counted from the start of its data block.
    pub fn page_offset(header: &Header, level: &Level, page: u64) -> u64 {
        Self::page_size(header).saturating_mul(page).saturating_add(Self::size(header, level))
    }

    pub fn decode(d: &mut Decoder<'_>, header: &Header, level: &Level) -> Result<Self> {
        decode_prefix(d, header, b"EADB")?;
        let entries = Entries::decode(d, Self::own_slots(level), header.format)?;
        d.checksum()?;
        Ok(Self { entries })
    }

    /// `entries` is ignored if the block is paged.
    pub fn encode(
        entries: impl Iterator<Item = Option<ChunkEntry>>,
        header: &Header,
        level: &Level,
        block: u64,
        e: &mut Encoder<'_>,
    ) {
        encode_prefix(e, header, b"EADB", level.offset + block * level.slots_per_block);
        Entries::encode_page(entries.take(Self::own_slots(level) as usize), header.format, e);
    }
}

fn addresses(d: &mut Decoder<'_>, count: u64) -> Result<Vec<Option<Address>>> {
    (0..count).map(|_| d.address()).collect()
}

fn prefix_size(header: &Header) -> u64 {
    header.owner().size() + header.block_offset_width() as u64
}

/// The block's offset is not checked, since libhdf5 writes wrong ones in the direct levels.
fn decode_prefix(d: &mut Decoder<'_>, header: &Header, signature: &[u8; 4]) -> Result<()> {
    header.owner().decode(d, signature)?;
    d.skip(header.block_offset_width())
}

fn encode_prefix(e: &mut Encoder<'_>, header: &Header, signature: &[u8; 4], offset: u64) {
    header.owner().encode(e, signature);
    e.uint(offset, header.block_offset_width());
}
