//! The header and the section list of a file's free-space manager (section III.H).

use std::ops::Range;

use array_core::Result;
use array_core::internal::{ensure, error};

use crate::{Address, Decoder, Sizes, bytes_to_hold, checksum};

/// The client whose sections carry no data of their own. Fractal heaps are the other.
const FILE_CLIENT: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub total_space: u64,
    pub section_count: u64,
    pub sections: Option<Address>,
    pub sections_size: u64,
    address_bits: u16,
    max_section_size: u64,
}

impl Header {
    pub fn size(sizes: Sizes) -> usize {
        18 + sizes.of(1, 7)
    }

    pub fn decode(d: &mut Decoder) -> Result<Self> {
        d.signature(b"FSHD")?;
        d.version(0..=0)?;
        ensure!(d.u8()? == FILE_CLIENT, Corrupt, "the manager is not one of the file's");
        let (total_space, _all_sections, section_count) = (d.length()?, d.length()?, d.length()?);
        d.skip(d.sizes.of(0, 1) + 6)?;
        let (address_bits, max_section_size) = (d.u16()?, d.length()?);
        let (sections, sections_size, _allocated) = (d.address()?, d.length()?, d.length()?);
        d.checksum()?;
        Ok(Self { total_space, section_count, sections, sections_size, address_bits, max_section_size })
    }

    /// The free ranges of addresses, from the list of the manager at `address`.
    pub fn decode_sections(&self, bytes: &[u8], address: Address, sizes: Sizes) -> Result<Vec<Range<u64>>> {
        let d = &mut Decoder::new(checksum::strip(bytes)?, sizes);
        d.signature(b"FSSE")?;
        d.version(0..=0)?;
        ensure!(d.address()? == Some(address), Corrupt, "the list belongs to another manager");
        let mut sections = Vec::new();
        while (sections.len() as u64) < self.section_count {
            let count = d.uint(bytes_to_hold(self.section_count))?;
            let size = d.uint(bytes_to_hold(self.max_section_size))?;
            sections.extend(d.repeat(count, |d| {
                let (start, _class) = (d.uint(self.address_bits.div_ceil(8).into())?, d.u8()?);
                Ok(start..start.checked_add(size).ok_or_else(|| error!(Corrupt, "a section ends beyond 64 bits"))?)
            })?);
        }
        Ok(sections)
    }
}
