//! A Blosc2 frame: a header in MessagePack with fields of fixed width, the chunks, their index, and a trailer.
//!
//! The HDF5 filter puts one chunk in a frame. Programs that store their own frames directly may use several.

mod blocks;
mod decode;
mod encode;
mod layout;

pub(super) use blocks::open_blocks;
pub(super) use decode::decode;
pub(super) use encode::encode;

const MAGIC: &[u8] = b"\xa8b2frame\0";

/// The bytes of a chunk's offset in the index.
const ENTRY_LEN: usize = 8;

/// Saturates, so that what is too large fails a later bound.
pub(super) fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number: usize, &byte| number.saturating_mul(256).saturating_add(byte.into()))
}
