//! Finds and reads the superblock and its extension (sections II.A and II.C).

use array_core::Result;
use array_core::internal::{Context, ensure, error};
use h5_format::Address;
use h5_format::message::{CacheImage, MessageType};
use h5_format::superblock::{self, SIGNATURE, Superblock};

use crate::store::Store;
use crate::structure::{Damage, Header};

/// Whether a writer has set the status. Version 3 is the first whose writers keep the status up to date.
pub(crate) fn is_marked_open(superblock: &Superblock) -> bool {
    superblock.version >= 3 && superblock.status != 0
}

pub(crate) fn find_superblock(store: &Store) -> Result<Option<u64>> {
    let size = SIGNATURE.len() as u64;
    for offset in superblock::possible_offsets().take_while(|offset| offset + size <= store.size()) {
        if store.with_bytes(Address(offset), size, |bytes| Ok(bytes == SIGNATURE))? {
            return Ok(Some(offset));
        }
    }
    Ok(None)
}

/// Finds and decodes the superblock, and sets the store's base and sizes from it.
pub(crate) fn read_superblock(store: &mut Store) -> Result<Superblock> {
    let offset = find_superblock(store)?.ok_or_else(|| error!(Corrupt, "not an HDF5 file: it has no signature"))?;
    let superblock = store.with_up_to(Address(offset), Superblock::MAX_SIZE, Superblock::decode);
    let superblock = superblock.context(|| format!("superblock at offset {offset}"))?;
    // A user block can have been added or removed since, so the stored base only tells the size.
    store.set_addressing(offset, superblock.sizes);
    Ok(superblock)
}

/// The size that the file should have, with its user block.
pub(crate) fn stated_size(store: &Store, superblock: &Superblock) -> u64 {
    superblock.end_of_file.saturating_sub(superblock.base).saturating_add(store.base())
}

/// Before version 2, the field for this address means something else.
pub(crate) fn extension_address(superblock: &Superblock) -> Option<Address> {
    if superblock.version >= 2 { superblock.extension } else { None }
}

/// Reads the extension's header, and lays any cache image that it names over the store.
pub(crate) fn read_extension(store: &mut Store, address: Address, damage: Damage) -> Result<Header> {
    let header = Header::read_intact(store, address, damage)?;
    if let Some(CacheImage { address: Some(image), size }) =
        header.decode(store, MessageType::CACHE_IMAGE, CacheImage::decode)?
    {
        store.load_image(image, size)?;
        if store.is_growing() {
            // The space of an image that is done with can already hold the next, which is not committed yet.
            let superblock = store.with_up_to(Address(0), Superblock::MAX_SIZE, Superblock::decode)?;
            ensure!(superblock.extension == Some(address), Corrupt, "it was replaced while it was read");
        }
    }
    Ok(header)
}
