//! The file as a store of bytes: where things go, and in what order they become durable.

mod block_list;
mod budget;
mod buffer;
mod contents;
mod copies;
mod disk;
pub mod envelope;
mod extension;
mod format;
mod growth_mark;
pub mod hole_list;
mod image;
mod journal;
mod manager;
mod messages;
pub mod open;
mod opened;
mod overlay;
mod ranges;
mod reservation;
mod saved_space;
mod space;
mod spare_memory;
mod storage;
mod window;
mod write_behind;

use array_core::{ErrorKind, Result};
pub use block_list::BlockList;
pub use budget::Budget;
pub use disk::{Disk, Epoch};
pub use format::Format;
use h5_format::{Encoder, Sizes};
pub use journal::Journal;
pub use manager::Manager;
pub use messages::{Messages, blocks_of, first_message};
pub use ranges::Ranges;
pub use reservation::{Locality, Reservation, Token};
pub use space::{Alignment, Content, Extent, HoleKind};
pub use spare_memory::{LentScratch, SpareMemory};
pub use storage::{Medium, OnDisk, Storage};
pub use window::History;

/// The bytes that `encode` makes.
pub fn encoded(sizes: Sizes, encode: impl FnOnce(&mut Encoder<'_>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(&mut Encoder::new(&mut bytes, sizes));
    bytes
}

pub fn is_zero(bytes: &[u8]) -> bool {
    // Without an early exit, the loop over a part is vectorised.
    bytes.chunks(4096).all(|part| part.iter().fold(0, |bits, byte| bits | byte) == 0)
}

/// `None` for what is damaged or cannot be understood. Such a thing is left where it is, rather than freed.
pub fn unless_damaged<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Unsupported) => Ok(None),
        result => result.map(Some),
    }
}
