//! Fractal heaps, which hold dense links, dense attributes and shared messages (section III.G).
//!
//! An [`Id`] holds a tiny object itself, or leads to a huge object elsewhere in the file, or gives the offset of a
//! managed object. Managed objects are in direct blocks, which a [`DoublingTable`] arranges in one address space.

mod blocks;
mod doubling_table;
mod id;

use array_core::Result;
pub use blocks::{Child, DirectBlock, IndirectBlock};
pub use doubling_table::{DoublingTable, Slot};
pub use id::Id;

pub use crate::heap_object::{Filtered, HugeObject, LINK_ID_SIZE, MESSAGE_ID_SIZE};
use crate::{Address, Decoder, Encoder, Sizes};

const CHECKSUMS_DIRECT_BLOCKS: u8 = 2;

/// Counts that libhdf5 needs to go on editing a heap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    pub last_huge_key: u64,
    pub free_bytes: u64,
    /// The span of the root block.
    pub managed_bytes: u64,
    /// The size of the direct blocks that exist.
    pub allocated_bytes: u64,
    /// The heap offset of the next direct block to make; zero while the root is a direct block.
    pub next_block_offset: u64,
    pub managed_objects: u64,
    pub huge_bytes: u64,
    pub huge_objects: u64,
    pub tiny_bytes: u64,
    pub tiny_objects: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The address of this header, which its blocks repeat.
    pub address: Address,
    pub sizes: Sizes,
    pub id_size: u16,
    pub checksums_direct_blocks: bool,
    pub max_managed_size: u32,
    pub huge_tree: Option<Address>,
    pub free_space_manager: Option<Address>,
    pub statistics: Statistics,
    pub table: DoublingTable,
    pub root: Option<Child>,
    /// Zero if the root is a direct block.
    pub root_rows: u16,
    /// An encoded filter pipeline message; empty if there are no filters.
    pub pipeline: Vec<u8>,
}

impl Header {
    /// The size in a heap without filters, and the least in any.
    pub const fn min_size(sizes: Sizes) -> usize {
        26 + sizes.addresses(3) + sizes.lengths(12)
    }

    /// The size of the header, from its first [`Self::min_size`] bytes.
    pub fn decode_size(d: &mut Decoder<'_>) -> Result<usize> {
        let filters = match Self::decode_prefix(d)? {
            (_, 0) => 0,
            (_, pipeline_size) => d.sizes.lengths(1) + 4 + pipeline_size,
        };
        Ok(Self::min_size(d.sizes) + filters)
    }

    fn decode_prefix(d: &mut Decoder<'_>) -> Result<(u16, usize)> {
        d.signature(b"FRHP")?;
        d.version(0..=0)?;
        Ok((d.u16()?, d.u16()?.into()))
    }

    pub fn decode(d: &mut Decoder<'_>, address: Address) -> Result<Self> {
        let (id_size, pipeline_size) = Self::decode_prefix(d)?;
        let flags = d.u8()?;
        let max_managed_size = d.u32()?;
        let last_huge_key = d.length()?;
        let huge_tree = d.address()?;
        let free_bytes = d.length()?;
        let free_space_manager = d.address()?;
        let statistics = Statistics {
            last_huge_key,
            free_bytes,
            managed_bytes: d.length()?,
            allocated_bytes: d.length()?,
            next_block_offset: d.length()?,
            managed_objects: d.length()?,
            huge_bytes: d.length()?,
            huge_objects: d.length()?,
            tiny_bytes: d.length()?,
            tiny_objects: d.length()?,
        };
        let table = DoublingTable::decode(d)?;
        let root = d.address()?;
        let root_rows = d.u16()?;
        let filtered = (pipeline_size > 0).then(|| Filtered::decode(d)).transpose()?;
        let pipeline = d.bytes(pipeline_size)?.to_vec();
        d.checksum()?;
        table.validate(root_rows)?;
        Ok(Self {
            address,
            sizes: d.sizes,
            id_size,
            checksums_direct_blocks: flags & CHECKSUMS_DIRECT_BLOCKS != 0,
            max_managed_size,
            huge_tree,
            free_space_manager,
            statistics,
            table,
            root: root.map(|address| Child { address, filtered: if root_rows == 0 { filtered } else { None } }),
            root_rows,
            pipeline,
        })
    }

    pub fn encode(&self, e: &mut Encoder<'_>) {
        let s = &self.statistics;
        e.bytes(b"FRHP").u8(0).u16(self.id_size).u16(self.pipeline.len() as u16);
        e.u8(if self.checksums_direct_blocks { CHECKSUMS_DIRECT_BLOCKS } else { 0 }).u32(self.max_managed_size);
        e.length(s.last_huge_key).address(self.huge_tree).length(s.free_bytes).address(self.free_space_manager);
        e.length(s.managed_bytes).length(s.allocated_bytes).length(s.next_block_offset).length(s.managed_objects);
        e.length(s.huge_bytes).length(s.huge_objects).length(s.tiny_bytes).length(s.tiny_objects);
        self.table.encode(e);
        e.address(self.root.map(|root| root.address)).u16(self.root_rows);
        if self.is_filtered() {
            Filtered::encode(self.root.and_then(|root| root.filtered), e);
        }
        e.bytes(&self.pipeline).checksum();
    }

    pub fn is_filtered(&self) -> bool {
        !self.pipeline.is_empty()
    }
}
