//! What a file driver records of how it spread one file over several (sections II.B and IV.A.2.u).

use array_core::Result;
use array_core::internal::ensure;

use crate::Decoder;

/// The multi driver sorts blocks into the superblock, B-trees, raw data, global heaps, local heaps and object headers.
const KINDS_OF_BLOCK: u8 = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DriverInfo {
    /// Numbered files, each with this many bytes of the address space.
    Family { member_size: u64 },
    /// One file for each kind of block, or for several kinds. The split driver is the case of two.
    Multi(Vec<MultiMember>),
    /// A driver that leaves the file in one piece, as far as we know.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MultiMember {
    /// The address of its first byte.
    pub start: u64,
    /// The bytes that are in use.
    pub size: u64,
    /// Its name, with `%s` for the name that the program gave.
    pub template: Vec<u8>,
}

impl DriverInfo {
    /// The bytes that [`Self::decode_block_size`] needs.
    pub const BLOCK_PREFIX_SIZE: u64 = 16;

    /// Decodes the message in a superblock extension.
    pub fn decode(d: &mut Decoder) -> Result<Self> {
        d.version(0..=0)?;
        let name = d.bytes(8)?;
        let _size = d.u16()?;
        Self::decode_settings(name, d)
    }

    /// The size of the block that superblocks 0 and 1 point to.
    pub fn decode_block_size(d: &mut Decoder) -> Result<u64> {
        d.version(0..=0)?;
        d.skip(3)?;
        Ok(Self::BLOCK_PREFIX_SIZE + u64::from(d.u32()?))
    }

    pub fn decode_block(d: &mut Decoder) -> Result<Self> {
        Self::decode_block_size(d)?;
        Self::decode_settings(d.bytes(8)?, d)
    }

    fn decode_settings(name: &[u8], d: &mut Decoder) -> Result<Self> {
        Ok(match name {
            b"NCSAfami" => Self::Family { member_size: d.u64()? },
            b"NCSAmult" => Self::Multi(decode_members(d)?),
            _ => Self::Other,
        })
    }
}

fn decode_members(d: &mut Decoder) -> Result<Vec<MultiMember>> {
    // Each kind names the kind whose file it shares, or has zero for a file of its own.
    let mut owners = Vec::new();
    for kind in 1..=KINDS_OF_BLOCK {
        let owner = Some(d.u8()?).filter(|&owner| owner != 0).unwrap_or(kind);
        ensure!(owner <= KINDS_OF_BLOCK, Corrupt, "there is no kind of block number {owner}");
        if !owners.contains(&owner) {
            owners.push(owner);
        }
    }
    d.skip(2)?;
    let extents = d.repeat(owners.len() as u64, |d| Ok((d.u64()?, d.u64()?)))?;
    let with_name = |(start, size)| {
        let template = d.c_string()?.to_vec();
        let stored = template.len() + 1;
        d.skip(stored.next_multiple_of(8) - stored)?;
        Ok(MultiMember { start, size, template })
    };
    extents.into_iter().map(with_name).collect()
}

impl MultiMember {
    /// The members that libhdf5 makes unless it is told otherwise, with nothing in them.
    pub fn defaults() -> Vec<Self> {
        let room = (u64::MAX - 1) / u64::from(KINDS_OF_BLOCK);
        let member =
            |(number, letter)| Self { start: number * room, size: 0, template: format!("%s-{letter}.h5").into() };
        (0..).zip("sbrglo".chars()).map(member).collect()
    }
}
