//! Files that libhdf5's family, split or multi driver has spread over several (section II.B).
//!
//! The part with the superblock is opened as any file is. The others are found from its name, as far as
//! [`OtherFiles`](crate::OtherFiles) allows, and all are laid into one range of addresses.

mod family;
mod joined;
mod multi;

use std::path::{Path, PathBuf};

use array_core::Result;
use array_core::internal::{Context, Input, ensure, error};
use h5_format::message::{DriverInfo, MessageType};
use h5_format::superblock::Superblock;

use self::joined::Joined;
use super::damage::SALVAGE_ADVICE;
use super::header::Header;
use super::superblock::{extension_address, is_marked_open, stated_size};
use crate::store::{Part, Place, Store};

/// How the parts after the first are searched for.
pub(crate) struct Search<'a> {
    /// The path of the first part. A `Source` has none.
    pub path: Option<&'a Path>,
    /// Gives the real path behind a name, or `None` if that is allowed but missing.
    pub locate: &'a dyn Fn(&[u8]) -> Result<Option<PathBuf>>,
    /// Whether parts may be missing or too short.
    pub tolerates_gaps: bool,
}

/// The part that has the superblock.
struct First<'a> {
    store: &'a Store,
    superblock: &'a Superblock,
    search: Search<'a>,
}

/// The store of the whole file, from that of its first part.
pub(crate) fn join(store: Store, superblock: &Superblock, search: Search) -> Result<Store> {
    let first = First { store: &store, superblock, search };
    let parts = match driver(&store, superblock)? {
        Some(DriverInfo::Family { member_size }) => family::parts(&first, member_size)?,
        Some(DriverInfo::Multi(members)) => multi::parts(&first, members)?,
        Some(DriverInfo::Other) => Vec::new(),
        None => multi::unstated_parts(&first).unwrap_or_else(|| Ok(family::unstated_parts(&first)))?,
    };
    if parts.len() < 2 {
        return Ok(store);
    }
    let joined = Input::new(Joined::new(store.input().clone(), parts.clone()))?;
    Ok(store.with_parts(joined, parts))
}

pub(crate) fn refuse(store: &Store, superblock: &Superblock) -> Result<()> {
    let is_whole = matches!(driver(store, superblock)?, None | Some(DriverInfo::Other));
    ensure!(
        is_whole,
        Unsupported,
        "a file of the family, split or multi driver cannot be changed; copy it into one file first"
    );
    Ok(())
}

fn driver(store: &Store, superblock: &Superblock) -> Result<Option<DriverInfo>> {
    if let Some(address) = superblock.driver_info {
        let place = Place("driver information", address);
        let size = store.decode(place, DriverInfo::BLOCK_PREFIX_SIZE, DriverInfo::decode_block_size)?;
        return store.decode(place, size, DriverInfo::decode_block).map(Some);
    }
    // The extension can lie in another part. If it is damaged, that shows when the file is opened.
    let Some(Ok(header)) = extension_address(superblock).map(|address| Header::read(store, address)) else {
        return Ok(None);
    };
    header.decode(store, MessageType::DRIVER_INFO, DriverInfo::decode)
}

impl First<'_> {
    fn len(&self) -> u64 {
        self.store.size()
    }

    fn stated_size(&self) -> u64 {
        stated_size(self.store, self.superblock)
    }

    fn path(&self) -> Result<&Path> {
        self.search
            .path
            .ok_or_else(|| error!(Unsupported, "it is one of several parts, and only its path leads to the others"))
    }

    fn file_name(&self) -> Result<&[u8]> {
        Ok(self.path()?.file_name().unwrap_or_default().as_encoded_bytes())
    }

    fn part(&self) -> Result<Part> {
        Ok(Part { range: 0..self.len(), path: self.path()?.into() })
    }

    /// The path and length of another part. `None` if it is allowed but missing.
    fn find(&self, name: &[u8]) -> Result<Option<(PathBuf, u64)>> {
        let path = (self.search.locate)(name)?;
        path.map(|path| path.metadata().context(|| path.display()).map(|metadata| (path, metadata.len()))).transpose()
    }

    /// Checks that a part has the `needed` bytes. `len` is `None` if it is missing.
    fn check_part(&self, name: &[u8], len: Option<u64>, needed: u64) -> Result<()> {
        // A writer raises the stored sizes before it has written that far.
        if len.unwrap_or(0) >= needed || is_marked_open(self.superblock) || self.search.tolerates_gaps {
            return Ok(());
        }
        let name = String::from_utf8_lossy(name);
        Err(match len {
            Some(len) => {
                error!(Corrupt, "truncated: its part {name:?} has {len} of its {needed} bytes; {SALVAGE_ADVICE}")
            }
            None => error!(Corrupt, "its part {name:?} is missing; {SALVAGE_ADVICE}"),
        })
    }
}
