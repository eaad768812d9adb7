//! The data layout message, versions 1 to 5: where a dataset's elements are (section IV.A.2.i).

use array_core::Result;
use array_core::internal::{Dims, bail, ensure};

use super::MAX_RANK;
use crate::{Address, Decoder, Encoder, bytes_to_hold};

const COMPACT: u8 = 0;
const CONTIGUOUS: u8 = 1;
const CHUNKED: u8 = 2;
const VIRTUAL: u8 = 3;

const UNFILTERED_EDGES: u8 = 0x01;
const SINGLE_IS_FILTERED: u8 = 0x02;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout<'a> {
    Compact(&'a [u8]),
    /// Versions 1 and 2 store no size.
    Contiguous {
        address: Option<Address>,
        size: Option<u64>,
    },
    Chunked(Chunking),
    /// The global heap object that holds the mappings.
    Virtual {
        collection: Option<Address>,
        index: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunking {
    /// The shape of a chunk, without the element size, which the message stores as one more axis.
    pub shape: Dims,
    pub element_size: u64,
    pub index: ChunkIndex,
    /// The address of the index, or of the chunks where there is none. `None` until a chunk is written.
    pub address: Option<Address>,
    /// Chunks that reach past the dataset's extent skip all filters.
    pub unfiltered_edges: bool,
    /// Version 5, which differs from version 4 only in that the index has wider fields for stored sizes.
    pub has_wide_sizes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChunkIndex {
    BTreeV1,
    Single { filtered: Option<FilteredSingle> },
    Implicit,
    FixedArray { page_bits: u8 },
    ExtensibleArray { max_bits: u8, index_elements: u8, min_pointers: u8, min_elements: u8, page_bits: u8 },
    BTreeV2 { node_size: u32, split_percent: u8, merge_percent: u8 },
}

/// What an index would say about the only chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FilteredSingle {
    pub size: u64,
    pub filter_mask: u32,
}

impl<'a> Layout<'a> {
    pub fn decode(d: &mut Decoder<'a>) -> Result<Self> {
        let version = d.version(1..=5)?;
        if version < 3 {
            return Self::decode_old(d);
        }
        Ok(match d.u8()? {
            COMPACT => Self::Compact(d.u16().and_then(|size| d.bytes(size.into()))?),
            CONTIGUOUS => Self::Contiguous { address: d.address()?, size: Some(d.length()?) },
            CHUNKED if version == 3 => {
                let axes = d.u8()?;
                let address = d.address()?;
                Self::Chunked(Chunking { address, ..Chunking::decode_shape(d, axes, 4)? })
            }
            CHUNKED => Self::Chunked(Chunking { has_wide_sizes: version == 5, ..Chunking::decode_indexed(d)? }),
            VIRTUAL if version > 3 => Self::Virtual { collection: d.address()?, index: d.u32()? },
            class => bail!(Corrupt, "version {version} has no layout class {class}"),
        })
    }

    fn decode_old(d: &mut Decoder<'a>) -> Result<Self> {
        let axes = d.u8()?;
        let class = d.u8()?;
        d.skip(5)?;
        Ok(match class {
            COMPACT => {
                d.skip(4 * usize::from(axes))?;
                Self::Compact(d.u32().and_then(|size| d.bytes(size as usize))?)
            }
            CONTIGUOUS => Self::Contiguous { address: d.address()?, size: None },
            CHUNKED => Self::Chunked(Chunking { address: d.address()?, ..Chunking::decode_shape(d, axes, 4)? }),
            _ => bail!(Corrupt, "versions 1 and 2 have no layout class {class}"),
        })
    }

    /// Writes version 3, or a later one for what only that can say.
    pub fn encode(&self, e: &mut Encoder) {
        match self {
            Self::Compact(data) => _ = e.u8(3).u8(COMPACT).u16(data.len() as u16).bytes(data),
            Self::Contiguous { address, size } => {
                _ = e.u8(3).u8(CONTIGUOUS).address(*address).length(size.unwrap_or(0))
            }
            Self::Chunked(chunking) => chunking.encode(e),
            Self::Virtual { collection, index } => _ = e.u8(4).u8(VIRTUAL).address(*collection).u32(*index),
        }
    }
}

impl Chunking {
    /// A layout with the oldest index, and no chunk yet.
    pub fn new(shape: Dims, element_size: u64) -> Self {
        let index = ChunkIndex::BTreeV1;
        let address = None;
        Self { shape, element_size, index, address, unfiltered_edges: false, has_wide_sizes: false }
    }

    fn decode_shape(d: &mut Decoder, axes: u8, width: usize) -> Result<Self> {
        ensure!((2..=MAX_RANK + 1).contains(&axes.into()), Corrupt, "a chunk cannot have {axes} dimensions");
        let shape = (1..axes).map(|_| d.uint(width)).collect::<Result<Dims>>()?;
        let element_size = d.uint(width)?;
        ensure!(!shape.contains(&0) && element_size != 0, Corrupt, "a dimension of the chunk is zero");
        Ok(Self::new(shape, element_size))
    }

    fn decode_indexed(d: &mut Decoder) -> Result<Self> {
        let flags = d.flags(UNFILTERED_EDGES | SINGLE_IS_FILTERED)?;
        let axes = d.u8()?;
        let width = d.u8()?;
        ensure!((1..=8).contains(&width), Corrupt, "chunk dimensions cannot be {width} bytes wide");
        let chunking = Self::decode_shape(d, axes, width.into())?;
        let index = ChunkIndex::decode(d, flags)?;
        Ok(Self { index, address: d.address()?, unfiltered_edges: flags & UNFILTERED_EDGES != 0, ..chunking })
    }

    fn encode(&self, e: &mut Encoder) {
        let dimensions = self.shape.iter().copied().chain([self.element_size]);
        let axes = self.shape.len() as u8 + 1;
        if self.index == ChunkIndex::BTreeV1 {
            e.bytes(&[3, CHUNKED, axes]).address(self.address);
            dimensions.for_each(|extent| _ = e.u32(extent as u32));
            return;
        }
        // libhdf5 2.0 refuses any width but the least.
        let width = bytes_to_hold(dimensions.clone().fold(0, u64::max));
        let single_is_filtered = matches!(self.index, ChunkIndex::Single { filtered: Some(_) });
        let flags =
            (u8::from(self.unfiltered_edges) * UNFILTERED_EDGES) | (u8::from(single_is_filtered) * SINGLE_IS_FILTERED);
        e.bytes(&[if self.has_wide_sizes { 5 } else { 4 }, CHUNKED, flags, axes, width as u8]);
        dimensions.for_each(|extent| _ = e.uint(extent, width));
        self.index.encode(e);
        e.address(self.address);
    }
}

impl ChunkIndex {
    fn decode(d: &mut Decoder, flags: u8) -> Result<Self> {
        Ok(match d.u8()? {
            1 if flags & SINGLE_IS_FILTERED == 0 => Self::Single { filtered: None },
            1 => Self::Single { filtered: Some(FilteredSingle { size: d.length()?, filter_mask: d.u32()? }) },
            2 => Self::Implicit,
            3 => Self::FixedArray { page_bits: d.u8()? },
            4 => Self::ExtensibleArray {
                max_bits: d.u8()?,
                index_elements: d.u8()?,
                min_pointers: d.u8()?,
                min_elements: d.u8()?,
                page_bits: d.u8()?,
            },
            5 => Self::BTreeV2 { node_size: d.u32()?, split_percent: d.u8()?, merge_percent: d.u8()? },
            kind => bail!(Unsupported, "chunk index type {kind} is unknown"),
        })
    }

    fn encode(self, e: &mut Encoder) {
        match self {
            Self::BTreeV1 => e,
            Self::Single { filtered: None } => e.u8(1),
            Self::Single { filtered: Some(chunk) } => e.u8(1).length(chunk.size).u32(chunk.filter_mask),
            Self::Implicit => e.u8(2),
            Self::FixedArray { page_bits } => e.bytes(&[3, page_bits]),
            Self::ExtensibleArray { max_bits, index_elements, min_pointers, min_elements, page_bits } => {
                e.bytes(&[4, max_bits, index_elements, min_pointers, min_elements, page_bits])
            }
            Self::BTreeV2 { node_size, split_percent, merge_percent } => {
                e.u8(5).u32(node_size).bytes(&[split_percent, merge_percent])
            }
        };
    }
}
