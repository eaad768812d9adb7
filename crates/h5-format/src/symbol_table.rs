//! Symbol table nodes and their entries: the links of an old-style group (sections III.B and III.C).

use array_core::Result;
use array_core::internal::bail;

use crate::{Address, Decoder, Encoder, Sizes};

const SCRATCH_PAD_SIZE: usize = 16;

/// What an entry's scratch pad holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScratchPad {
    Empty,
    /// A copy of the target's symbol table message. It can be out of date.
    Group {
        btree: Option<Address>,
        heap: Option<Address>,
    },
    /// The entry is a soft link, whose path is in the local heap.
    SoftLink {
        path_offset: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The offset of the name in the group's local heap.
    pub name_offset: u64,
    pub header: Option<Address>,
    pub scratch_pad: ScratchPad,
}

impl Entry {
    /// The name offset is as wide as a length, although the specification calls it an offset.
    pub const fn size(sizes: Sizes) -> usize {
        sizes.addresses(1) + sizes.lengths(1) + 8 + SCRATCH_PAD_SIZE
    }

    pub fn decode(d: &mut Decoder<'_>) -> Result<Self> {
        let name_offset = d.length()?;
        let header = d.address()?;
        let cache_type = d.u32()?;
        d.skip(4)?;
        let mut pad = Decoder::new(d.bytes(SCRATCH_PAD_SIZE)?, d.sizes);
        let scratch_pad = match cache_type {
            0 => ScratchPad::Empty,
            1 => ScratchPad::Group { btree: pad.address()?, heap: pad.address().unwrap_or(None) },
            2 => ScratchPad::SoftLink { path_offset: pad.u32()? },
            _ => bail!(Corrupt, "a symbol table entry has the unknown cache type {cache_type}"),
        };
        Ok(Self { name_offset, header, scratch_pad })
    }

    pub fn encode(&self, e: &mut Encoder<'_>) {
        let end = e.position() + Self::size(e.sizes);
        e.length(self.name_offset).address(self.header);
        match self.scratch_pad {
            ScratchPad::Empty => e.u64(0),
            ScratchPad::Group { btree, heap } => e.u64(1).address(btree).address(heap),
            ScratchPad::SoftLink { path_offset } => e.u64(2).u32(path_offset),
        };
        e.zeros(end - e.position());
    }
}

/// Entries in the order of their names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub entries: Vec<Entry>,
}

impl Node {
    pub const PREFIX_SIZE: usize = 8;

    /// The bytes of a node with that many entries. A file reserves room for twice the superblock's leaf K.
    pub const fn size(entries: usize, sizes: Sizes) -> usize {
        Self::PREFIX_SIZE + entries * Entry::size(sizes)
    }

    /// The number of entries, from the first [`Self::PREFIX_SIZE`] bytes.
    pub fn decode_count(d: &mut Decoder<'_>) -> Result<usize> {
        d.signature(b"SNOD")?;
        d.version(1..=1)?;
        d.skip(1)?;
        Ok(d.u16()?.into())
    }

    pub fn decode(d: &mut Decoder<'_>) -> Result<Self> {
        let count = Self::decode_count(d)?;
        Ok(Self { entries: (0..count).map(|_| Entry::decode(d)).collect::<Result<_>>()? })
    }

    pub fn encode(&self, e: &mut Encoder<'_>) {
        e.bytes(b"SNOD").u8(1).u8(0).u16(self.entries.len() as u16);
        self.entries.iter().for_each(|entry| entry.encode(e));
    }
}
