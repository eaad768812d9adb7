//! How the indexes of a version 4 layout describe one chunk (appendix C).

use array_core::Result;
use array_core::internal::{bail, error};

use crate::{Address, Decoder, Encoder, Sizes, checksum};

const MASK_SIZE: usize = 4;
/// The widest length that a superblock can choose. Version 5 of the layout gives stored sizes that width.
const MAX_SIZE_WIDTH: usize = 32;

/// Where a chunk is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChunkEntry {
    pub address: Address,
    /// The chunk's size after filters. An index of unfiltered chunks does not hold it, and decodes it as zero.
    pub size: u64,
    pub filter_mask: u32,
}

/// The fields of the entries of one index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryFormat {
    pub sizes: Sizes,
    /// The width of a chunk's stored size. It is zero if chunks are unfiltered, and entries are bare addresses.
    size_width: u8,
}

impl EntryFormat {
    /// The format that libhdf5 expects for chunks of `chunk_bytes` before filters. It derives the width of the size
    /// field in this way, whatever the index's header says.
    pub fn for_chunks(chunk_bytes: u64, filtered: bool, sizes: Sizes) -> Self {
        let size_width = if filtered { (crate::bytes_to_hold(chunk_bytes) + 1).min(8) as u8 } else { 0 };
        Self { sizes, size_width }
    }

    /// The format under version 5 of the layout, in which a stored size is as wide as any length.
    pub fn with_wide_sizes(self) -> Self {
        Self { size_width: if self.is_filtered() { self.sizes.length } else { 0 }, ..self }
    }

    /// The format whose entries take `size` bytes.
    pub fn of_size(size: usize, filtered: bool, sizes: Sizes) -> Result<Self> {
        match size.checked_sub(sizes.addresses(1) + MASK_SIZE) {
            _ if !filtered && size == sizes.addresses(1) => Ok(Self { sizes, size_width: 0 }),
            Some(width @ 1..=MAX_SIZE_WIDTH) if filtered => Ok(Self { sizes, size_width: width as u8 }),
            _ => bail!(Corrupt, "a chunk's index entry cannot have {size} bytes"),
        }
    }

    pub fn is_filtered(self) -> bool {
        self.size_width > 0
    }

    pub fn size(self) -> usize {
        self.sizes.addresses(1) + if self.is_filtered() { usize::from(self.size_width) + MASK_SIZE } else { 0 }
    }

    /// The largest stored size that an entry can state.
    pub fn max_stored_size(self) -> u64 {
        if (1..8).contains(&self.size_width) { (1 << (8 * self.size_width)) - 1 } else { u64::MAX }
    }

    /// `None` is a chunk that was never written.
    #[inline]
    pub fn decode(self, d: &mut Decoder<'_>) -> Result<Option<ChunkEntry>> {
        let address = d.address()?;
        let (size, filter_mask) = if self.is_filtered() { (d.uint(self.size_width.into())?, d.u32()?) } else { (0, 0) };
        Ok(address.map(|address| ChunkEntry { address, size, filter_mask }))
    }

    #[inline]
    pub fn encode(self, entry: Option<ChunkEntry>, e: &mut Encoder<'_>) {
        e.address(entry.map(|entry| entry.address));
        if self.is_filtered() {
            let (size, filter_mask) = entry.map_or((0, 0), |entry| (entry.size, entry.filter_mask));
            e.uint(size, self.size_width.into()).u32(filter_mask);
        }
    }

    /// The bytes of a page of a fixed or an extensible array.
    pub fn page_size(self, entries: u64) -> u64 {
        entries.saturating_mul(self.size() as u64).saturating_add(checksum::SIZE as u64)
    }
}

/// A run of entries from a fixed or an extensible array, decoded on demand.
#[derive(Clone, Debug)]
pub struct Entries {
    bytes: Vec<u8>,
    format: EntryFormat,
}

impl Entries {
    pub fn decode(d: &mut Decoder<'_>, count: u64, format: EntryFormat) -> Result<Self> {
        let size = usize::try_from(count).unwrap_or(usize::MAX).saturating_mul(format.size());
        Ok(Self { bytes: d.bytes(size)?.to_vec(), format })
    }

    /// A page is entries and their checksum, and `bytes` is exactly one.
    pub fn decode_page(mut bytes: Vec<u8>, format: EntryFormat) -> Result<Self> {
        let (covered, stored) = bytes.split_last_chunk().ok_or_else(|| error!(Corrupt, "a page is empty"))?;
        checksum::verify(covered, u32::from_le_bytes(*stored))?;
        bytes.truncate(covered.len());
        Ok(Self { bytes, format })
    }

    pub fn encode_page(entries: impl Iterator<Item = Option<ChunkEntry>>, format: EntryFormat, e: &mut Encoder<'_>) {
        entries.for_each(|entry| format.encode(entry, e));
        e.checksum();
    }

    pub fn count(&self) -> usize {
        self.bytes.len() / self.format.size()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Result<Option<ChunkEntry>> {
        let rest = self.bytes.get(index.saturating_mul(self.format.size())..).unwrap_or_default();
        self.format.decode(&mut Decoder::new(rest, self.format.sizes))
    }

    pub fn to_vec(&self) -> Result<Vec<Option<ChunkEntry>>> {
        (0..self.count()).map(|index| self.get(index)).collect()
    }

    /// Bytes held, for a cache's accounts.
    pub fn weight(&self) -> usize {
        self.bytes.len()
    }
}

/// Tells which pages have been written. The first page is the highest bit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PageBitmap(pub(crate) Vec<u8>);

impl PageBitmap {
    pub fn decode(d: &mut Decoder<'_>, bytes: u64) -> Result<Self> {
        Ok(Self(d.bytes(usize::try_from(bytes).unwrap_or(usize::MAX))?.to_vec()))
    }

    pub fn encode(&self, bytes: u64, e: &mut Encoder<'_>) {
        e.bytes(&self.0).zeros(bytes as usize - self.0.len());
    }

    pub fn contains(&self, page: u64) -> bool {
        usize::try_from(page / 8).ok().and_then(|at| self.0.get(at)).is_some_and(|byte| byte & 0x80 >> (page % 8) != 0)
    }

    pub fn insert(&mut self, page: u64) {
        let at = (page / 8) as usize;
        self.0.resize(self.0.len().max(at + 1), 0);
        self.0[at] |= 0x80 >> (page % 8);
    }
}

/// The start of every block of a fixed or an extensible array: signature, version and client.
pub(crate) fn decode_array_prefix(d: &mut Decoder<'_>, signature: &[u8; 4]) -> Result<bool> {
    d.signature(signature)?;
    d.version(0..=0)?;
    match d.u8()? {
        client @ 0..=1 => Ok(client == 1),
        client => bail!(Unsupported, "the array has the unknown client {client}"),
    }
}

/// Ties the blocks of a fixed or an extensible array to their header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Owner {
    pub header: Address,
    pub format: EntryFormat,
}

impl Owner {
    pub fn size(self) -> u64 {
        6 + u64::from(self.format.sizes.offset)
    }

    pub fn decode(self, d: &mut Decoder<'_>, signature: &[u8; 4]) -> Result<()> {
        if decode_array_prefix(d, signature)? != self.format.is_filtered() || d.address()? != Some(self.header) {
            bail!(Corrupt, "the block does not belong to the array at {}", self.header);
        }
        Ok(())
    }

    pub fn encode(self, e: &mut Encoder<'_>, signature: &[u8; 4]) {
        e.bytes(signature).u8(0).u8(self.format.is_filtered().into()).address(self.header);
    }
}
