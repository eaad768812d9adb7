//! Extensible arrays, which index the chunks of a dataset with one unlimited axis (appendix C.4).
//!
//! Slots are numbered in C order over the chunk grid of the *maximum* shape, with the unlimited axis moved to the
//! front. The first few are in the index block. The rest are in data blocks, in *levels* that double in size. The
//! index block points to the data blocks of the low levels, and to one super block for each higher level.

mod blocks;
mod geometry;

use array_core::Result;
pub use blocks::{DataBlock, IndexBlock, SuperBlock};
pub use geometry::{Level, Parameters, Parent, Place};

use crate::chunk_entry::{EntryFormat, Owner, decode_array_prefix};
use crate::{Address, Decoder, Encoder, Sizes};

/// Counts that libhdf5 keeps up to date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    pub super_blocks: u64,
    pub super_block_bytes: u64,
    pub data_blocks: u64,
    pub data_block_bytes: u64,
    /// One past the highest slot that was ever set. Slots from here on are empty, whatever the blocks hold.
    pub slots_used: u64,
    pub slots_allocated: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The address of this header, which its blocks repeat.
    pub address: Address,
    pub format: EntryFormat,
    pub parameters: Parameters,
    pub statistics: Statistics,
    pub index_block: Option<Address>,
}

impl Header {
    pub const fn size(sizes: Sizes) -> usize {
        16 + sizes.addresses(1) + sizes.lengths(6)
    }

    pub fn decode(d: &mut Decoder<'_>, address: Address) -> Result<Self> {
        let filtered = decode_array_prefix(d, b"EAHD")?;
        let entry_size = d.u8()?;
        let parameters = Parameters {
            slot_bits: d.u8()?,
            index_block_slots: d.u8()?,
            min_data_block_slots: d.u8()?,
            min_super_block_pointers: d.u8()?,
            page_bits: d.u8()?,
        };
        let statistics = Statistics {
            super_blocks: d.length()?,
            super_block_bytes: d.length()?,
            data_blocks: d.length()?,
            data_block_bytes: d.length()?,
            slots_used: d.length()?,
            slots_allocated: d.length()?,
        };
        let index_block = d.address()?;
        d.checksum()?;
        parameters.validate()?;
        let format = EntryFormat::of_size(entry_size.into(), filtered, d.sizes)?;
        Ok(Self { address, format, parameters, statistics, index_block })
    }

    pub fn encode(&self, e: &mut Encoder<'_>) {
        let p = &self.parameters;
        let s = &self.statistics;
        e.bytes(b"EAHD").u8(0).u8(self.format.is_filtered().into()).u8(self.format.size() as u8);
        e.bytes(&[p.slot_bits, p.index_block_slots, p.min_data_block_slots, p.min_super_block_pointers, p.page_bits]);
        e.length(s.super_blocks).length(s.super_block_bytes).length(s.data_blocks).length(s.data_block_bytes);
        e.length(s.slots_used).length(s.slots_allocated).address(self.index_block).checksum();
    }

    fn owner(&self) -> Owner {
        Owner { header: self.address, format: self.format }
    }

    /// The width of the field in which a block states its first slot.
    fn block_offset_width(&self) -> usize {
        self.parameters.slot_bits.div_ceil(8).into()
    }
}
