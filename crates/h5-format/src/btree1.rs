//! Version 1 B-trees, which index the symbol table nodes of a group or the chunks of a dataset (section III.A.1).
//!
//! Child `i` lies between keys `i` and `i + 1`. A group's child holds the names above the left key, up to and
//! including the right one. A dataset's child starts with the chunk that the left key describes.

use array_core::Result;
use array_core::internal::ensure;

use crate::{Address, Decoder, Encoder, Sizes};

/// What a tree indexes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Keys are offsets of names in the local heap, as wide as a length.
    Group,
    /// Keys are [`ChunkKey`]s. `rank` is that of the dataset, without the axis for the element's bytes.
    Chunks { rank: usize },
}

impl Kind {
    fn code(self) -> u8 {
        u8::from(self != Self::Group)
    }

    fn key_size(self, sizes: Sizes) -> usize {
        match self {
            Self::Group => sizes.lengths(1),
            Self::Chunks { rank } => 8 + 8 * (rank + 1),
        }
    }

    /// The bytes of a node with that many children. A file reserves room for twice the superblock's K.
    pub fn node_size(self, children: usize, sizes: Sizes) -> usize {
        Prefix::size(sizes) + sizes.addresses(children) + (children + 1) * self.key_size(sizes)
    }
}

/// The start of a node, which keys and child addresses follow in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prefix {
    /// At level 0 the children are chunks or symbol table nodes.
    pub level: u8,
    pub children: u16,
    pub left: Option<Address>,
    pub right: Option<Address>,
}

impl Prefix {
    pub const fn size(sizes: Sizes) -> usize {
        8 + sizes.addresses(2)
    }

    pub fn decode(d: &mut Decoder<'_>, kind: Kind) -> Result<Self> {
        d.signature(b"TREE")?;
        let code = d.u8()?;
        ensure!(code == kind.code(), Corrupt, "the node has type {code} in a tree of type {}", kind.code());
        Ok(Self { level: d.u8()?, children: d.u16()?, left: d.address()?, right: d.address()? })
    }

    pub fn encode(&self, e: &mut Encoder<'_>, kind: Kind) {
        e.bytes(b"TREE").u8(kind.code()).u8(self.level).u16(self.children).address(self.left).address(self.right);
    }
}

/// A node whose keys and children are decoded on demand, so that a search touches few of them.
#[derive(Debug)]
pub struct Node {
    pub prefix: Prefix,
    bytes: Vec<u8>,
    key_size: usize,
    sizes: Sizes,
}

impl Node {
    /// `bytes` holds at least [`Kind::node_size`] for the number of children in the prefix.
    pub fn decode(bytes: Vec<u8>, kind: Kind, sizes: Sizes) -> Result<Self> {
        let prefix = Prefix::decode(&mut Decoder::new(&bytes, sizes), kind)?;
        let needed = kind.node_size(prefix.children.into(), sizes);
        ensure!(needed <= bytes.len(), Corrupt, "{} children do not fit the node", prefix.children);
        Ok(Self { prefix, bytes, key_size: kind.key_size(sizes), sizes })
    }

    pub fn children(&self) -> usize {
        self.prefix.children.into()
    }

    #[inline]
    fn entry(&self, index: usize) -> Decoder<'_> {
        let start = Prefix::size(self.sizes) + index * (self.key_size + self.sizes.addresses(1));
        Decoder::new(self.bytes.get(start..).unwrap_or_default(), self.sizes)
    }

    #[inline]
    pub fn child(&self, index: usize) -> Result<Address> {
        let mut d = self.entry(index);
        d.skip(self.key_size)?;
        d.defined_address("a child")
    }

    /// Key `index` of a group's tree; there is one more than there are children.
    #[inline]
    pub fn name_offset(&self, index: usize) -> Result<u64> {
        self.entry(index).length()
    }

    /// Key `index` of a dataset's tree.
    #[inline(always)]
    pub fn chunk_key(&self, index: usize) -> Result<ChunkKey<'_>> {
        let mut d = self.entry(index);
        let size = d.u32()?;
        let filter_mask = d.u32()?;
        Ok(ChunkKey { size, filter_mask, origin: d.bytes(self.key_size.saturating_sub(16))?.as_chunks().0 })
    }
}

/// Describes the chunk to its right.
#[derive(Clone, Copy, Debug)]
pub struct ChunkKey<'a> {
    /// The chunk's size as it is stored, after filters.
    pub size: u32,
    pub filter_mask: u32,
    origin: &'a [[u8; 8]],
}

impl ChunkKey<'_> {
    /// The position of the chunk's first element, in elements, on each axis of the dataset.
    #[inline]
    pub fn origin(&self) -> impl ExactSizeIterator<Item = u64> + Clone {
        self.origin.iter().map(|word| u64::from_le_bytes(*word))
    }

    /// `origin` ends with a value for the axis of the element's bytes, which is zero for a real chunk.
    pub fn encode(size: u32, filter_mask: u32, origin: impl IntoIterator<Item = u64>, e: &mut Encoder<'_>) {
        e.u32(size).u32(filter_mask);
        for position in origin {
            e.u64(position);
        }
    }
}
