//! The header and the section list of a free-space manager, of a file or of a fractal heap (section III.H).

use std::ops::Range;

use array_core::Result;
use array_core::internal::{ensure, error};

use crate::fractal_heap::DoublingTable;
use crate::{Address, Decoder, Encoder, Sizes, bytes_to_hold, checksum};

/// When libhdf5 moves a list to a smaller block, and how much room it gives a larger one.
const SHRINK_PERCENT: u16 = 80;
const EXPAND_PERCENT: u16 = 120;

/// Whose space is managed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    FractalHeap = 0,
    File = 1,
}

/// What sort of space a section is. The numbers depend on the client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class(pub u8);

impl Class {
    /// Bytes of a direct block, or of a file without pages. A heap's other classes stand for blocks that it has skipped.
    pub const PLAIN: Self = Self(0);
    /// In a paged file, `SMALL` is room within one page, and `LARGE` is room for blocks of a page or more.
    pub const SMALL: Self = Self(1);
    pub const LARGE: Self = Self(2);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub client: Client,
    pub total_space: u64,
    pub section_count: u64,
    pub sections: Option<Address>,
    pub sections_size: u64,
    /// The size of the list's block, which may have room to spare.
    pub sections_room: u64,
    address_bits: u16,
    max_section_size: u64,
}

impl Header {
    pub fn size(sizes: Sizes) -> usize {
        18 + sizes.addresses(1) + sizes.lengths(7)
    }

    /// A manager without sections.
    pub fn of_heap(table: &DoublingTable) -> Self {
        Self::empty(Client::FractalHeap, table.offset_bits, table.max_direct_size)
    }

    /// A manager without sections, for the largest file that these sizes and a signed offset allow.
    pub fn of_file(sizes: Sizes) -> Self {
        let address_bits = (8 * u16::from(sizes.offset)).min(63);
        Self::empty(Client::File, address_bits, ((1 << address_bits) - 1).min(sizes.max_length()))
    }

    fn empty(client: Client, address_bits: u16, max_section_size: u64) -> Self {
        let (total_space, section_count, sections, sections_size, sections_room) = Default::default();
        Self {
            client,
            total_space,
            section_count,
            sections,
            sections_size,
            sections_room,
            address_bits,
            max_section_size,
        }
    }

    pub fn decode(d: &mut Decoder, client: Client) -> Result<Self> {
        d.signature(b"FSHD")?;
        d.version(0..=0)?;
        ensure!(d.u8()? == client as u8, Corrupt, "the manager is for another kind of space");
        let total_space = d.length()?;
        let _all_sections = d.length()?;
        let section_count = d.length()?;
        let _unsaved_sections = d.length()?;
        let _classes = d.u16()?;
        let _shrink = d.u16()?;
        let _expand = d.u16()?;
        let address_bits = d.u16()?;
        let max_section_size = d.length()?;
        let sections = d.address()?;
        let sections_size = d.length()?;
        let sections_room = d.length()?;
        d.checksum()?;
        let empty = Self::empty(client, address_bits, max_section_size);
        Ok(Self { total_space, section_count, sections, sections_size, sections_room, ..empty })
    }

    pub fn encode(&self, e: &mut Encoder) {
        let classes = if self.client == Client::File { 3 } else { 4 };
        e.bytes(b"FSHD").u8(0).u8(self.client as u8);
        e.length(self.total_space).length(self.section_count).length(self.section_count).length(0);
        e.u16(classes).u16(SHRINK_PERCENT).u16(EXPAND_PERCENT).u16(self.address_bits).length(self.max_section_size);
        e.address(self.sections).length(self.sections_size).length(self.sections_room).checksum();
    }

    fn start_width(&self) -> usize {
        self.address_bits.div_ceil(8).into()
    }

    /// The free ranges, from the list of the manager at `address`. Of a heap's, only those within its blocks.
    pub fn decode_sections(&self, bytes: &[u8], address: Address, sizes: Sizes) -> Result<Vec<Range<u64>>> {
        let d = &mut Decoder::new(checksum::strip(bytes)?, sizes);
        d.signature(b"FSSE")?;
        d.version(0..=0)?;
        ensure!(d.address()? == Some(address), Corrupt, "the list belongs to another manager");
        let mut sections = Vec::new();
        while (sections.len() as u64) < self.section_count {
            let count = d.uint(bytes_to_hold(self.section_count))?;
            let size = d.uint(bytes_to_hold(self.max_section_size))?;
            sections.extend(d.repeat(count, |d| self.decode_section(d, size))?);
        }
        Ok(sections.into_iter().flatten().collect())
    }

    fn decode_section(&self, d: &mut Decoder, size: u64) -> Result<Option<Range<u64>>> {
        let start = d.uint(self.start_width())?;
        let class = Class(d.u8()?);
        if self.client == Client::FractalHeap && class != Class::PLAIN {
            let _indirect_block = d.uint(self.start_width())?;
            let _row = d.u16()?;
            let _column = d.u16()?;
            let _blocks = d.u16()?;
            return Ok(None);
        }
        let end = start.checked_add(size).ok_or_else(|| error!(Corrupt, "a section ends beyond 64 bits"))?;
        Ok(Some(start..end))
    }

    /// Encodes the list of the manager at `address`, and counts it into this header. `sections` are in order of size.
    pub fn encode_sections(&mut self, sections: &[Range<u64>], class: Class, address: Address, e: &mut Encoder) {
        let size_of = |section: &Range<u64>| section.end - section.start;
        self.section_count = sections.len() as u64;
        self.total_space = sections.iter().map(size_of).sum();
        e.bytes(b"FSSE").u8(0).address(address);
        for alike in sections.chunk_by(|a, b| size_of(a) == size_of(b)) {
            e.uint(alike.len() as u64, bytes_to_hold(self.section_count));
            e.uint(size_of(&alike[0]), bytes_to_hold(self.max_section_size));
            for section in alike {
                e.uint(section.start, self.start_width()).u8(class.0);
            }
        }
        self.sections_size = e.checksum().position() as u64;
        self.sections_room = self.sections_size;
    }
}
