//! Finding the blocks of a frame without reading all of it.

use array_core::Result;
use array_core::internal::Input;
use array_deflate::Backend;

use super::ENTRY_LEN;
use super::layout::Layout;
use crate::blocks::Blocks;
use crate::buffer::Buffer;
use crate::codecs::blosc::Workspace;
use crate::codecs::blosc::blocks::BloscBlocks;

/// A header with the shapes of 16 axes has under 500 bytes. Only a program's own metadata can make it longer.
const HEADER_ROOM: u64 = 4096;

/// The blocks of a frame that stands for `array_len` bytes, if it has them in one chunk, as the HDF5 filter's frames do.
pub(in crate::codecs::blosc) fn open_blocks(
    stored: &Input<'_>,
    array_len: usize,
    backend: Backend,
) -> Result<Option<BloscBlocks>> {
    let layout = Layout::decode(&stored.read(0, stored.len().min(HEADER_ROOM))?)?;
    if layout.array_len() != array_len {
        return Ok(None);
    }
    let index_at = layout.chunks.end as u64;
    let index = stored.read(index_at, stored.len().saturating_sub(index_at))?;
    if layout.entries(&index, &mut Buffer::default(), &mut Workspace::default())? != [[0; ENTRY_LEN]] {
        return Ok(None);
    }
    let blocks = BloscBlocks::open(stored, layout.chunks, Some(layout.item_size), backend)?;
    Ok(blocks
        .filter(|blocks| blocks.decoded_len() == layout.decoded_len)
        .and_then(|blocks| blocks.holding(layout.tiles)))
}
