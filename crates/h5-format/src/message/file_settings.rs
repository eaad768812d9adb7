//! The messages of the superblock extension, which hold settings of the whole file (sections IV.A.2.p, t, u and x).

use array_core::Result;
use array_core::internal::ensure;

use crate::{Address, Decoder};

/// Half the number of children that the nodes of version 1 B-trees have room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BTreeK {
    pub chunk_internal: u16,
    pub group_internal: u16,
    pub group_leaf: u16,
}

impl BTreeK {
    pub const DEFAULT: Self = Self { chunk_internal: 32, group_internal: 16, group_leaf: 4 };

    pub fn decode(d: &mut Decoder) -> Result<Self> {
        d.version(0..=0)?;
        Ok(Self { chunk_internal: d.u16()?, group_internal: d.u16()?, group_leaf: d.u16()? })
    }
}

/// Where the table of shared message indexes is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedMessageTable {
    pub address: Address,
    pub index_count: u8,
}

impl SharedMessageTable {
    pub fn decode(d: &mut Decoder) -> Result<Self> {
        d.version(0..=0)?;
        Ok(Self { address: d.defined_address("the shared message table")?, index_count: d.u8()? })
    }
}

/// The file driver that spread the file over several, such as `NCSAfami` or `NCSAmult`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DriverInfo {
    pub name: [u8; 8],
}

impl DriverInfo {
    /// The bytes that [`Self::decode_block`] needs.
    pub const BLOCK_PREFIX_SIZE: usize = 16;

    pub fn decode(d: &mut Decoder) -> Result<Self> {
        d.version(0..=0)?;
        Ok(Self { name: d.u64()?.to_le_bytes() })
    }

    /// From the driver information block that superblocks 0 and 1 point to (section II.B).
    pub fn decode_block(d: &mut Decoder) -> Result<Self> {
        d.version(0..=0)?;
        d.skip(7)?;
        Ok(Self { name: d.u64()?.to_le_bytes() })
    }
}

/// How the file's space is managed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileSpaceInfo {
    /// The size of a page, if space is handed out in pages.
    pub page_size: Option<u64>,
    /// The free-space managers that were kept when the file was closed.
    pub managers: Vec<Address>,
}

impl FileSpaceInfo {
    pub fn decode(d: &mut Decoder) -> Result<Self> {
        let (version, strategy) = (d.version(0..=1)?, d.u8()?);
        let (page_size, manager_count) = if version == 0 {
            const ALL_PERSIST: u8 = 1;
            d.length()?;
            (None, if strategy == ALL_PERSIST { 6 } else { 0 })
        } else {
            const PAGED: u8 = 1;
            ensure!(strategy <= 3, Unsupported, "file space strategy {strategy} is unknown");
            let (persists, _threshold, page_size) = (d.u8()? != 0, d.length()?, d.length()?);
            d.skip(2 + d.sizes.of(1, 0))?;
            ((strategy == PAGED).then_some(page_size), if persists { 12 } else { 0 })
        };
        let managers = d.repeat(manager_count, Decoder::address)?.into_iter().flatten().collect();
        Ok(Self { page_size, managers })
    }
}

/// Where libhdf5 saved its metadata cache. The specification leaves this message out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CacheImage {
    pub address: Option<Address>,
    pub size: u64,
}

impl CacheImage {
    pub fn decode(d: &mut Decoder) -> Result<Self> {
        d.version(0..=0)?;
        Ok(Self { address: d.address()?, size: d.length()? })
    }
}
