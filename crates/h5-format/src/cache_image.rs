//! The block in which libhdf5 can save its metadata cache. The specification leaves it out; see `H5Cimage.c`.
//!
//! The structures in it may never have been written to their own addresses.

use array_core::Result;

use crate::{Address, Decoder, Sizes, checksum};

/// The address and the bytes of each structure.
pub fn decode(block: &[u8], sizes: Sizes) -> Result<Vec<(Address, &[u8])>> {
    let d = &mut Decoder::new(checksum::strip(block)?, sizes);
    d.signature(b"MDCI")?;
    d.version(0..=0)?;
    d.flags(0)?;
    let (_size, count) = (d.length()?, d.u32()?);
    d.repeat(count.into(), |d| {
        // The rest of an entry is what the cache needs to flush and evict in the right order.
        d.skip(8)?;
        let (parents, _rank) = (d.u16()?, d.u32()?);
        let (address, size) = (d.defined_address("an entry")?, d.length()?);
        d.skip(sizes.of(parents.into(), 0))?;
        Ok((address, d.bytes(size.try_into().unwrap_or(usize::MAX))?))
    })
}
