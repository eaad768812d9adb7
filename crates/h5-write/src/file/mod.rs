//! The file as a store of bytes: where things go, and in what order they become durable.

mod buffer;
mod contents;
mod disk;
mod extension;
mod global_heap;
mod journal;
mod manager;
mod messages;
mod open;
mod overlay;
mod pointers;
mod ranges;
mod saved_space;
mod space;
mod storage;
mod survey;
mod window;

use std::collections::BTreeSet;
use std::path::PathBuf;

use array_core::{ErrorKind, Result};
pub use disk::{Disk, Epoch};
use foldhash::HashMap;
use global_heap::GlobalHeap;
pub use global_heap::load as load_collection;
use h5_format::{Address, Encoder, Sizes};
use journal::Journal;
pub use manager::Manager;
pub use messages::{Messages, blocks_of};
pub use ranges::Ranges;
pub use space::{Alignment, Content, Extent, SECTOR};
pub use storage::{OnDisk, Storage};
pub use survey::Survey;
pub use window::History;

/// The bytes that `encode` makes.
pub fn encoded(sizes: Sizes, encode: impl FnOnce(&mut Encoder<'_>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(&mut Encoder::new(&mut bytes, sizes));
    bytes
}

/// `None` for what is damaged or cannot be understood. Such a thing is left where it is, rather than freed.
pub fn unless_damaged<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Unsupported) => Ok(None),
        result => result.map(Some),
    }
}

/// The disk, with what belongs to the file as a whole.
pub struct File {
    pub disk: Disk,
    pub heap: GlobalHeap,
    pub journal: Journal,
    /// The objects to which references are known to be valid, with their number of axes.
    referents: HashMap<Address, usize>,
    /// The files of external storage that were written since the last flush.
    pub unsynced_external: BTreeSet<PathBuf>,
}

impl File {
    fn new(journal: Journal, disk: Disk) -> Self {
        let (heap, referents, unsynced_external) = Default::default();
        Self { disk, heap, journal, referents, unsynced_external }
    }
}
