//! The messages of the superblock extension, which hold settings of the whole file (sections IV.A.2.p, t and x).

use array_core::Result;
use array_core::internal::ensure;

use crate::{Address, Decoder, Encoder};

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

    pub fn encode(&self, e: &mut Encoder) {
        e.u8(0).u16(self.chunk_internal).u16(self.group_internal).u16(self.group_leaf);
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

/// How the file's space is managed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileSpaceInfo {
    strategy: u8,
    /// Holes below this size are not tracked.
    pub threshold: u64,
    /// The size of a page, and the rest of one that is not tracked. Version 0 has neither.
    pages: Option<(u64, u16)>,
    /// The end of the file when the managers were saved.
    pub end_at_saving: Option<Address>,
    /// The manager for each kind of space. Empty unless managers are kept when the file is closed.
    pub managers: Vec<Option<Address>>,
}

impl FileSpaceInfo {
    /// Positions in [`Self::managers`]. In a paged file, the first two are for blocks under a page.
    pub const METADATA: usize = 0;
    pub const RAW_DATA: usize = 2;
    pub const WHOLE_PAGES: usize = 6;

    const MANAGED: u8 = 0;
    const PAGED: u8 = 1;
    const MANAGER_COUNT: usize = 12;
    const DEFAULT_PAGE_SIZE: u64 = 4096;

    /// The settings of a new file.
    pub fn new(page_size: Option<u64>, persists: bool) -> Self {
        Self {
            strategy: if page_size.is_some() { Self::PAGED } else { Self::MANAGED },
            threshold: 1,
            pages: Some((page_size.unwrap_or(Self::DEFAULT_PAGE_SIZE), 0)),
            end_at_saving: None,
            managers: vec![None; if persists { Self::MANAGER_COUNT } else { 0 }],
        }
    }

    pub fn decode(d: &mut Decoder) -> Result<Self> {
        let version = d.version(0..=1)?;
        let strategy = d.u8()?;
        if version == 0 {
            const ALL_PERSIST: u8 = 1;
            let threshold = d.length()?;
            let managers = d.repeat(if strategy == ALL_PERSIST { 6 } else { 0 }, Decoder::address)?;
            return Ok(Self { strategy, threshold, pages: None, end_at_saving: None, managers });
        }
        ensure!(strategy <= 3, Unsupported, "file space strategy {strategy} is unknown");
        let persists = d.u8()? != 0;
        let threshold = d.length()?;
        let pages = Some((d.length()?, d.u16()?));
        let end_at_saving = d.address()?;
        let managers = d.repeat(if persists { Self::MANAGER_COUNT as u64 } else { 0 }, Decoder::address)?;
        Ok(Self { strategy, threshold, pages, end_at_saving, managers })
    }

    pub fn encode(&self, e: &mut Encoder) {
        match self.pages {
            None => e.u8(0).u8(self.strategy).length(self.threshold),
            Some((size, untracked_rest)) => {
                e.u8(1).u8(self.strategy).u8((!self.managers.is_empty()).into()).length(self.threshold);
                e.length(size).u16(untracked_rest).address(self.end_at_saving)
            }
        };
        for &manager in &self.managers {
            e.address(manager);
        }
    }

    /// The strategy in the numbers of version 1. Version 0 counts from one, and has a persistent one in place of pages.
    pub fn strategy(&self) -> u8 {
        match self.strategy {
            strategy if self.pages.is_some() => strategy,
            0..=2 => Self::MANAGED,
            strategy => strategy - 1,
        }
    }

    /// The size of a page, whether or not the strategy uses it.
    pub fn stated_page_size(&self) -> u64 {
        self.pages.map_or(Self::DEFAULT_PAGE_SIZE, |(size, _)| size)
    }

    /// The size of a page, if space is handed out in pages.
    pub fn page_size(&self) -> Option<u64> {
        if self.strategy == Self::PAGED { self.pages.map(|(size, _)| size) } else { None }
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

    pub fn encode(&self, e: &mut Encoder) {
        e.u8(0).address(self.address).length(self.size);
    }
}
