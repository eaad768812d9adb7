//! Fixed arrays, which index the chunks of a dataset that has no unlimited axis (appendix C.3).
//!
//! Slots are numbered in C order over the chunk grid of the *maximum* shape.

use array_core::Result;
use array_core::internal::ensure;

use crate::chunk_entry::{ChunkEntry, Entries, EntryFormat, Owner, PageBitmap, decode_array_prefix};
use crate::{Address, Decoder, Encoder, Sizes};

/// What libhdf5 always uses.
pub const STANDARD_PAGE_BITS: u8 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The address of this header, which its data block repeats.
    pub address: Address,
    pub format: EntryFormat,
    pub page_bits: u8,
    pub slots: u64,
    pub data_block: Option<Address>,
}

impl Header {
    pub const fn size(sizes: Sizes) -> usize {
        12 + sizes.addresses(1) + sizes.lengths(1)
    }

    pub fn decode(d: &mut Decoder<'_>, address: Address) -> Result<Self> {
        let filtered = decode_array_prefix(d, b"FAHD")?;
        let entry_size = d.u8()?;
        let page_bits = d.u8()?;
        let slots = d.length()?;
        let data_block = d.address()?;
        d.checksum()?;
        ensure!(page_bits < 64, Corrupt, "a page cannot have 2^{page_bits} entries");
        let format = EntryFormat::of_size(entry_size.into(), filtered, d.sizes)?;
        Ok(Self { address, format, page_bits, slots, data_block })
    }

    pub fn encode(&self, e: &mut Encoder<'_>) {
        e.bytes(b"FAHD").u8(0).u8(self.format.is_filtered().into()).u8(self.format.size() as u8).u8(self.page_bits);
        e.length(self.slots).address(self.data_block).checksum();
    }

    pub fn slots_per_page(&self) -> u64 {
        1 << self.page_bits
    }

    /// Zero if the data block holds the entries itself.
    pub fn pages(&self) -> u64 {
        if self.slots > self.slots_per_page() { self.slots.div_ceil(self.slots_per_page()) } else { 0 }
    }

    /// The last page is short.
    pub fn slots_in_page(&self, page: u64) -> u64 {
        self.slots.saturating_sub(page.saturating_mul(self.slots_per_page())).min(self.slots_per_page())
    }

    /// The bytes of the data block, without the pages that follow it.
    pub fn data_block_size(&self) -> u64 {
        let content = match self.pages() {
            0 => self.slots.saturating_mul(self.format.size() as u64),
            pages => pages.div_ceil(8),
        };
        content.saturating_add(self.owner().size() + 4)
    }

    /// Where a page starts, counted from the start of the data block.
    pub fn page_offset(&self, page: u64) -> u64 {
        self.format.page_size(self.slots_per_page()).saturating_mul(page).saturating_add(self.data_block_size())
    }

    pub fn page_size(&self, page: u64) -> u64 {
        self.format.page_size(self.slots_in_page(page))
    }

    fn owner(&self) -> Owner {
        Owner { header: self.address, format: self.format }
    }
}

#[derive(Clone, Debug)]
pub enum DataBlock {
    Entries(Entries),
    /// Pages follow the block; see [`Entries::decode_page`].
    Paged(PageBitmap),
}

impl DataBlock {
    pub fn decode(d: &mut Decoder<'_>, header: &Header) -> Result<Self> {
        header.owner().decode(d, b"FADB")?;
        let block = match header.pages() {
            0 => Self::Entries(Entries::decode(d, header.slots, header.format)?),
            pages => Self::Paged(PageBitmap::decode(d, pages.div_ceil(8))?),
        };
        d.checksum()?;
        Ok(block)
    }

    pub fn encode_entries(entries: impl Iterator<Item = Option<ChunkEntry>>, header: &Header, e: &mut Encoder<'_>) {
        header.owner().encode(e, b"FADB");
        Entries::encode_page(entries, header.format, e);
    }

    pub fn encode_paged(written: &PageBitmap, header: &Header, e: &mut Encoder<'_>) {
        header.owner().encode(e, b"FADB");
        written.encode(header.pages().div_ceil(8), e);
        e.checksum();
    }
}
