//! Reading a frame.

use array_core::Result;
use array_core::internal::{ensure, error};

use super::layout::Layout;
use super::{ENTRY_LEN, big_endian};
use crate::codecs::blosc::header::Header;
use crate::codecs::blosc::{State, Workspace, decode};
use crate::codecs::cursor::{Cursor, cut_short};
use crate::filter::claim;

pub(in crate::codecs::blosc) fn decode(input: &[u8], output: &mut [u8], state: &mut State) -> Result<usize> {
    let State { workspace, tiles: padded, index } = state;
    let layout = Layout::decode(input)?;
    let Layout { decoded_len, item_size, .. } = layout;
    let output = claim(output, layout.array_len())?;
    let stored = input.get(layout.chunks.clone()).ok_or_else(cut_short)?;
    let entries = layout.entries(&input[layout.chunks.end..], index, workspace)?;
    let mut chunks = Chunks { stored, unread: stored.len(), item_size };

    let Some(tiles) = layout.tiles else {
        let chunk_len = if entries.len() == 1 { decoded_len } else { layout.chunk_len };
        let mut done = 0;
        for entry in entries {
            done += chunks.decode(*entry, chunk_len, &mut output[done..], workspace)?;
        }
        return check_len(done, decoded_len).map(|()| done);
    };
    let chunk_len = tiles.padded_chunk_len();
    for (number, entry) in entries.iter().enumerate() {
        if tiles.are_in_order() {
            check_len(chunks.decode(*entry, chunk_len, output, workspace)?, chunk_len)?;
        } else {
            let padded = padded.room(chunk_len)?;
            check_len(chunks.decode(*entry, chunk_len, padded, workspace)?, chunk_len)?;
            tiles.for_each_piece(number, |in_array, in_chunk| output[in_array].copy_from_slice(&padded[in_chunk]));
        }
    }
    Ok(output.len())
}

fn check_len(len: usize, expected: usize) -> Result<()> {
    ensure!(len == expected, Corrupt, "the frame holds {len} bytes where {expected} belong");
    Ok(())
}

struct Chunks<'a> {
    stored: &'a [u8],
    /// Entries that shared their chunks could take time out of all proportion.
    unread: usize,
    item_size: usize,
}

impl Chunks<'_> {
    /// An entry of the index is a chunk's offset, or names the value that fills a chunk of the `usual_len`.
    fn decode(
        &mut self,
        mut entry: [u8; ENTRY_LEN],
        usual_len: usize,
        output: &mut [u8],
        workspace: &mut Workspace,
    ) -> Result<usize> {
        if let [.., special @ 0x80..=0xff] = entry {
            let len = usual_len.min(output.len());
            return decode::fill_special(special & 7, self.item_size, &[], &mut output[..len]).map(|()| len);
        }
        entry.reverse();
        let chunk = self.stored.get(big_endian(&entry)..).unwrap_or_default();
        let rest = self.unread.checked_sub(Header::decode(&mut Cursor(chunk))?.stored_len);
        self.unread = rest.ok_or_else(|| error!(Corrupt, "the frame's chunks are longer than the frame"))?;
        decode::chunk(chunk, output, Some(self.item_size), workspace)
    }
}
