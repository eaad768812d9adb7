//! Marks where a transaction begins to make the file longer.
//!
//! Bytes beyond a file's stated end can be anyone's. After a crash the mark shows that they are ours and were never
//! committed, so that the next writer can cut them off.

use h5_format::Sizes;

use super::encoded;

const SIGNATURE: &[u8; 8] = b"arrayioG";

/// The mark for this offset in the file.
pub fn at(offset: u64) -> Vec<u8> {
    encoded(Sizes::STANDARD, |e| _ = e.bytes(SIGNATURE).u64(offset))
}
