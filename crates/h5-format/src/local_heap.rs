//! Local heaps, which hold the names of a symbol-table group (section III.D).

use array_core::Result;
use array_core::internal::error;

use crate::{Address, Decoder, Encoder, Sizes};

/// The free-list offset that stands for "none". The specification says all ones, which libhdf5 refuses.
pub const NO_FREE_BLOCK: u64 = 1;

/// Strings and free blocks start at multiples of this.
pub const ALIGNMENT: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub data_size: u64,
    pub first_free_block: u64,
    pub data: Address,
}

impl Header {
    pub const fn size(sizes: Sizes) -> usize {
        8 + sizes.addresses(1) + sizes.lengths(2)
    }

    /// The header's size with the padding that libhdf5 expects before data that follows at once.
    pub const fn padded_size(sizes: Sizes) -> usize {
        Self::size(sizes).next_multiple_of(ALIGNMENT)
    }

    pub fn decode(d: &mut Decoder<'_>) -> Result<Self> {
        d.signature(b"HEAP")?;
        d.version(0..=0)?;
        d.skip(3)?;
        Ok(Self { data_size: d.length()?, first_free_block: d.length()?, data: d.defined_address("the heap's data")? })
    }

    pub fn encode(&self, e: &mut Encoder<'_>) {
        e.bytes(b"HEAP").zeros(4).length(self.data_size).length(self.first_free_block).address(self.data);
    }
}

/// The string at `offset` of a heap's data, without its NUL.
pub fn string_at(data: &[u8], offset: u64) -> Result<&[u8]> {
    let rest = usize::try_from(offset).ok().and_then(|offset| data.get(offset..));
    let text = rest.and_then(|rest| std::ffi::CStr::from_bytes_until_nul(rest).ok());
    text.map(std::ffi::CStr::to_bytes)
        .ok_or_else(|| error!(Corrupt, "no string at offset {offset} of a local heap of {} bytes", data.len()))
}

/// The start of a free block. They form a list, in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FreeBlock {
    /// The offset of the next one, or [`NO_FREE_BLOCK`].
    pub next: u64,
    /// The size of the free block, including these two fields.
    pub size: u64,
}

impl FreeBlock {
    /// Less room than this cannot be listed as free.
    pub const fn min_size(sizes: Sizes) -> usize {
        sizes.lengths(2).next_multiple_of(ALIGNMENT)
    }

    pub fn decode(d: &mut Decoder<'_>) -> Result<Self> {
        Ok(Self { next: d.length()?, size: d.length()? })
    }

    pub fn encode(&self, e: &mut Encoder<'_>) {
        e.length(self.next).length(self.size);
    }
}
