//! The fixed array of chunks (appendix C.3).

use array_core::Result;
use array_core::internal::ensure;
use h5_format::Address;
use h5_format::cache_image::BlockKind;
use h5_format::chunk_entry::{ChunkEntry, Entries, EntryFormat, PageBitmap};
use h5_format::fixed_array::{DataBlock, Header};

use super::chunks::Update;
use crate::store::{BlockList, Disk, Extent};

/// A page is held in memory whole. libhdf5's have 2^10 entries.
pub const MAX_PAGE_BITS: u8 = 20;

/// A slot, and what it is to hold.
pub type SlotChange = (u64, Option<ChunkEntry>);

/// The entries of a block or a page.
pub struct Slots {
    pub first: u64,
    pub entries: Vec<Option<ChunkEntry>>,
}

impl Slots {
    /// Without `stored` entries, there are `count` empty ones.
    pub fn new(first: u64, count: u64, stored: Option<Entries>) -> Result<Self> {
        Ok(Self { first, entries: stored.map_or_else(|| Ok(vec![None; count as usize]), |stored| stored.to_vec())? })
    }

    /// `changes` lie within these slots.
    pub fn apply(&mut self, changes: &[SlotChange], displaced: &mut Vec<ChunkEntry>) {
        for &(slot, entry) in changes {
            displaced.extend(std::mem::replace(&mut self.entries[(slot - self.first) as usize], entry));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Option<ChunkEntry>> {
        self.entries.iter().copied()
    }
}

pub fn load_page(page: Extent, format: EntryFormat, disk: &Disk) -> Result<Entries> {
    disk.decode("page", page, |d| Entries::decode_page(d.rest().to_vec(), format))
}

pub fn update(
    stored: Option<Address>,
    slots: u64,
    page_bits: u8,
    format: EntryFormat,
    changes: &[SlotChange],
    disk: &mut Disk,
) -> Result<Update> {
    let mut header = match stored {
        Some(address) => load_header(address, disk)?,
        None => {
            let address = disk.allocate(Header::size(disk.sizes()) as u64)?.address;
            Header { address, format, page_bits, slots, data_block: None }
        }
    };
    ensure!(header.format == format && header.slots == slots, Corrupt, "the fixed array does not suit its dataset");
    ensure!((1..=MAX_PAGE_BITS).contains(&header.page_bits), Unsupported, "pages of 2^{} entries", header.page_bits);
    ensure!(slots <= disk.sizes().max_length(), Limit, "the file's lengths cannot count {slots} chunks");
    disk.check_block_size(header.data_block_size())?;
    let old = header.data_block.map(|address| {
        disk.decode("data block", Extent::new(address, header.data_block_size()), |d| DataBlock::decode(d, &header))
    });
    let (entries, mut written) = match old.transpose()? {
        Some(DataBlock::Entries(entries)) => (Some(entries), PageBitmap::default()),
        Some(DataBlock::Paged(written)) => (None, written),
        None => (None, PageBitmap::default()),
    };
    let data =
        header.data_block.map_or_else(|| disk.allocate(size_with_pages(&header)).map(|block| block.address), Ok)?;
    header.data_block = Some(data);
    disk.put(BlockKind::FixedArrayHeader, header_block(header.address, disk), |e| header.encode(e))?;

    let block = Extent::new(data, header.data_block_size());
    let mut displaced = Vec::new();
    if header.pages() == 0 {
        let mut all = Slots::new(0, slots, entries)?;
        all.apply(changes, &mut displaced);
        disk.put(BlockKind::FixedArrayData, block, |e| DataBlock::encode_entries(all.iter(), &header, e))?;
        return Ok(Update { address: Some(header.address), displaced });
    }
    let page_of = |(slot, _): &SlotChange| slot / header.slots_per_page();
    for changes in changes.chunk_by(|a, b| page_of(a) == page_of(b)) {
        let number = page_of(&changes[0]);
        let page = Extent::new(data.plus(header.page_offset(number)), header.page_size(number));
        let old = written.contains(number).then(|| load_page(page, format, disk)).transpose()?;
        let mut own = Slots::new(number * header.slots_per_page(), header.slots_in_page(number), old)?;
        own.apply(changes, &mut displaced);
        disk.put(BlockKind::FixedArrayPage, page, |e| Entries::encode_page(own.iter(), format, e))?;
        written.insert(number);
    }
    disk.put(BlockKind::FixedArrayData, block, |e| DataBlock::encode_paged(&written, &header, e))?;
    Ok(Update { address: Some(header.address), displaced })
}

pub fn list_blocks(address: Address, disk: &Disk, listed: &mut BlockList) -> Result<()> {
    let header = load_header(address, disk)?;
    listed.add(header_block(address, disk))?;
    header.data_block.map_or(Ok(()), |data| listed.add(Extent::new(data, size_with_pages(&header))))
}

fn header_block(address: Address, disk: &Disk) -> Extent {
    Extent::new(address, Header::size(disk.sizes()) as u64)
}

fn load_header(address: Address, disk: &Disk) -> Result<Header> {
    disk.decode("fixed array", header_block(address, disk), |d| Header::decode(d, address))
}

fn size_with_pages(header: &Header) -> u64 {
    let last_page = header.pages().checked_sub(1);
    last_page.map_or(header.data_block_size(), |last| header.page_offset(last).saturating_add(header.page_size(last)))
}
