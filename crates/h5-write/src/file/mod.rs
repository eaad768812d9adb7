//! The file as a store of bytes: where things go, and in what order they become durable.

mod buffer;
mod disk;
mod global_heap;
mod space;
mod storage;

use std::collections::HashMap;

use array_core::internal::{Store, ensure, error};
use array_core::{Reference, ReferenceKind, Result};
pub use disk::{Disk, Epoch, Step};
use global_heap::GlobalHeap;
use h5_format::{Address, Encoder, Sizes, reference};
pub use space::{Extent, SECTOR};
pub use storage::Storage;

/// The widths of addresses and lengths in every file that this crate writes.
pub const SIZES: Sizes = Sizes::STANDARD;

/// The bytes that `encode` makes.
pub fn encoded(encode: impl FnOnce(&mut Encoder<'_>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(&mut Encoder::new(&mut bytes, SIZES));
    bytes
}

/// The disk, with what the pointers within elements need.
pub struct File {
    pub disk: Disk,
    heap: GlobalHeap,
    /// The objects for which references were handed out, with their number of axes.
    referents: HashMap<Address, usize>,
}

impl File {
    pub fn new(disk: Disk) -> Self {
        Self { disk, heap: GlobalHeap::default(), referents: HashMap::new() }
    }

    pub fn allow_references_to(&mut self, object: Address, rank: usize) {
        self.referents.insert(object, rank);
    }

    pub fn commit_heap(&mut self) -> Result<()> {
        self.heap.commit(&mut self.disk)
    }
}

impl Store for File {
    fn sequence(&mut self, bytes: &[u8], count: usize, pointer: &mut [u8]) -> Result<()> {
        let count =
            u32::try_from(count).map_err(|_| error!(InvalidInput, "{count} items are too many for one value"))?;
        let id = self.heap.insert(bytes, &mut self.disk)?;
        pointer[..4].copy_from_slice(&count.to_le_bytes());
        pointer[4..12].copy_from_slice(&id.collection.0.to_le_bytes());
        pointer[12..].copy_from_slice(&id.index.to_le_bytes());
        Ok(())
    }

    fn reference(&mut self, reference: &Reference, kind: ReferenceKind, pointer: &mut [u8]) -> Result<()> {
        let Self { disk, heap, referents } = self;
        let is_known =
            reference.referent().is_none_or(|to| to.file.is_some() || referents.contains_key(&Address(to.address)));
        ensure!(is_known, InvalidInput, "a reference was not made by this writer; see `Writer::retarget`");
        let rank_of = |address| Ok(referents.get(&address).copied().unwrap_or(0));
        let store = |bytes: &[u8]| heap.insert(bytes, disk).map(|id| (id.collection, id.index));
        let mut bytes = Vec::new();
        reference::encode(&mut Encoder::new(&mut bytes, SIZES), kind, reference, rank_of, store)?;
        ensure!(bytes.len() == pointer.len(), Unsupported, "a reference cannot take {} bytes", pointer.len());
        pointer.copy_from_slice(&bytes);
        Ok(())
    }
}
