//! The records of version 2 B-trees. Each decoder is given exactly one record.

use array_core::Result;

use super::Kind;
use crate::chunk_entry::{ChunkEntry, EntryFormat};
use crate::heap_object::{HugeObject, LINK_ID_SIZE, MESSAGE_ID_SIZE};
use crate::{Decoder, Encoder, Sizes};

/// Types 1 to 4: a huge object of a fractal heap. Ordered by `key` where there is one, else by address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Huge {
    pub object: HugeObject,
    pub key: Option<u64>,
}

impl Huge {
    pub fn size(kind: Kind, sizes: Sizes) -> usize {
        let filtered = if Self::is_filtered(kind) { 4 + sizes.lengths(1) } else { 0 };
        sizes.addresses(1) + sizes.lengths(1 + usize::from(Self::has_key(kind))) + filtered
    }

    fn is_filtered(kind: Kind) -> bool {
        matches!(kind, Kind::FILTERED_HUGE_BY_ID | Kind::FILTERED_HUGE_BY_ADDRESS)
    }

    fn has_key(kind: Kind) -> bool {
        matches!(kind, Kind::HUGE_BY_ID | Kind::FILTERED_HUGE_BY_ID)
    }

    pub fn decode(d: &mut Decoder<'_>, kind: Kind) -> Result<Self> {
        let object = HugeObject::decode(d, Self::is_filtered(kind))?;
        let key = Self::has_key(kind).then(|| d.length()).transpose()?;
        Ok(Self { object, key })
    }

    pub fn encode(&self, e: &mut Encoder<'_>) {
        self.object.encode(e);
        if let Some(key) = self.key {
            e.length(key);
        }
    }
}

/// Type 5. Ordered by the lookup3 hash of the name, then by the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkName<'a> {
    pub hash: u32,
    pub heap_id: &'a [u8],
}

impl<'a> LinkName<'a> {
    pub const SIZE: usize = 4 + LINK_ID_SIZE;

    #[inline]
    pub fn decode(d: &mut Decoder<'a>) -> Result<Self> {
        Ok(Self { hash: d.u32()?, heap_id: d.rest() })
    }

    pub fn encode(&self, e: &mut Encoder<'_>) {
        e.u32(self.hash).bytes(self.heap_id);
    }
}

/// Type 6.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkOrder<'a> {
    pub order: u64,
    pub heap_id: &'a [u8],
}

impl<'a> LinkOrder<'a> {
    pub const SIZE: usize = 8 + LINK_ID_SIZE;

    #[inline]
    pub fn decode(d: &mut Decoder<'a>) -> Result<Self> {
        Ok(Self { order: d.u64()?, heap_id: d.rest() })
    }

    pub fn encode(&self, e: &mut Encoder<'_>) {
        e.u64(self.order).bytes(self.heap_id);
    }
}

/// Type 9, which is also the start of type 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttributeOrder<'a> {
    /// It leads into the shared message heap if `message_flags` says that the attribute is shared.
    pub heap_id: &'a [u8],
    pub message_flags: u8,
    pub order: u32,
}

impl<'a> AttributeOrder<'a> {
    pub const SIZE: usize = MESSAGE_ID_SIZE + 5;

    #[inline]
    pub fn decode(d: &mut Decoder<'a>) -> Result<Self> {
        Ok(Self { heap_id: d.bytes(MESSAGE_ID_SIZE)?, message_flags: d.u8()?, order: d.u32()? })
    }

    pub fn encode(&self, e: &mut Encoder<'_>) {
        e.bytes(self.heap_id).u8(self.message_flags).u32(self.order);
    }
}

/// Type 8. Ordered by the lookup3 hash of the name, then by the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttributeName<'a> {
    pub attribute: AttributeOrder<'a>,
    pub hash: u32,
}

impl<'a> AttributeName<'a> {
    pub const SIZE: usize = AttributeOrder::SIZE + 4;

    #[inline]
    pub fn decode(d: &mut Decoder<'a>) -> Result<Self> {
        Ok(Self { attribute: AttributeOrder::decode(d)?, hash: d.u32()? })
    }

    pub fn encode(&self, e: &mut Encoder<'_>) {
        self.attribute.encode(e);
        e.u32(self.hash);
    }
}

/// Types 10 and 11. Ordered by coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'a> {
    pub entry: Option<ChunkEntry>,
    coordinates: &'a [[u8; 8]],
}

impl<'a> Chunk<'a> {
    pub fn size(format: EntryFormat, rank: usize) -> usize {
        format.size() + 8 * rank
    }

    /// The format of the entries in the tree of a dataset with `rank` axes.
    pub fn format(header: &super::Header, rank: usize, sizes: Sizes) -> Result<EntryFormat> {
        let filtered = header.kind == Kind::FILTERED_CHUNK;
        if !filtered {
            header.expect(Kind::CHUNK)?;
        }
        EntryFormat::of_size(usize::from(header.record_size).saturating_sub(8 * rank), filtered, sizes)
    }

    #[inline]
    pub fn decode(d: &mut Decoder<'a>, format: EntryFormat) -> Result<Self> {
        Ok(Self { entry: format.decode(d)?, coordinates: d.rest().as_chunks().0 })
    }

    /// The chunk's position in the grid of chunks.
    #[inline]
    pub fn coordinates(&self) -> impl ExactSizeIterator<Item = u64> + Clone + use<'a> {
        self.coordinates.iter().map(|word| u64::from_le_bytes(*word))
    }

    pub fn encode(entry: ChunkEntry, coordinates: &[u64], format: EntryFormat, e: &mut Encoder<'_>) {
        format.encode(Some(entry), e);
        for &coordinate in coordinates {
            e.u64(coordinate);
        }
    }
}
