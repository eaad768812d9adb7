//! Reading a frame.

use array_core::Result;
use array_core::internal::{ensure, error};

use super::{ENTRY_LEN, MAGIC, big_endian};
use crate::codecs::blosc::header::Header;
use crate::codecs::blosc::tiles::Tiles;
use crate::codecs::blosc::{State, Workspace, decode};
use crate::codecs::cursor::Cursor;
use crate::filter::claim;

/// Where the first bytes of some fields lie.
const HEADER_LEN_AT: usize = 0x0b;
const DECODED_LEN_AT: usize = 0x1e;
const CHUNKS_LEN_AT: usize = 0x27;
const TYPE_SIZE_AT: usize = 0x30;
const CHUNK_LEN_AT: usize = 0x3a;
const LAYER_COUNT_AT: usize = 0x5c;

/// Padding can nearly double each axis. More than this many times the array, and a little, is taken for damage.
const MAX_PADDING: usize = 256;

pub(in crate::codecs::blosc) fn decode(input: &[u8], output: &mut [u8], state: &mut State) -> Result<usize> {
    let frame = Frame(input);
    let State { workspace, tiles: padded, index } = state;
    ensure!(frame.at(1).take(MAGIC.len())? == MAGIC, Corrupt, "the data is not a Blosc2 frame");
    let decoded_len = frame.number::<8>(DECODED_LEN_AT)?;
    let item_size = frame.number::<4>(TYPE_SIZE_AT)?;
    let tiles = frame.array_layer()?.map(|layer| Tiles::decode(layer, item_size)).transpose()?;
    let output = claim(output, tiles.as_ref().map_or(decoded_len, Tiles::array_len))?;

    let mut body = frame.at(frame.number::<4>(HEADER_LEN_AT)?);
    let stored = body.take(frame.number::<8>(CHUNKS_LEN_AT)?)?;
    let count = Header::decode(&mut Cursor(body.0))?.decoded_len / ENTRY_LEN;
    ensure!((1..=output.len()).contains(&count), Corrupt, "the frame has {count} chunks for {} bytes", output.len());
    let index = index.room(count * ENTRY_LEN)?;
    decode::chunk(body.0, index, None, workspace)?;
    let entries = index.as_chunks().0;
    let mut chunks = Chunks { stored, unread: stored.len(), item_size };

    let Some(tiles) = tiles else {
        let chunk_len = if count == 1 { decoded_len } else { frame.number::<4>(CHUNK_LEN_AT)? };
        let mut done = 0;
        for entry in entries {
            done += chunks.decode(*entry, chunk_len, &mut output[done..], workspace)?;
        }
        return check_len(done, decoded_len).map(|()| done);
    };
    let chunk_len = tiles.padded_chunk_len();
    let is_right = count == tiles.chunk_count() && decoded_len == chunk_len.saturating_mul(count);
    ensure!(is_right, Corrupt, "the frame's {decoded_len} bytes in {count} chunks do not suit its shape");
    let is_modest = decoded_len <= output.len().saturating_add(4096).saturating_mul(MAX_PADDING);
    ensure!(is_modest && i32::try_from(chunk_len).is_ok(), Corrupt, "the frame is padded to {decoded_len} bytes");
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

struct Frame<'a>(&'a [u8]);

impl<'a> Frame<'a> {
    fn at(&self, offset: usize) -> Cursor<'a> {
        Cursor(self.0.get(offset..).unwrap_or_default())
    }

    fn number<const WIDTH: usize>(&self, offset: usize) -> Result<usize> {
        Ok(big_endian(&self.at(offset).array::<WIDTH>()?))
    }

    /// The content of the metalayer that makes the frame an array of several axes.
    fn array_layer(&self) -> Result<Option<Cursor<'a>>> {
        let mut entries = self.at(LAYER_COUNT_AT + 2);
        for _ in 0..self.number::<2>(LAYER_COUNT_AT)? {
            let name_len = entries.byte()? & 0x1f;
            let name = entries.take(name_len.into())?;
            let [_, offset @ ..] = entries.array::<5>()?;
            if matches!(name, b"b2nd" | b"caterva") {
                // The content follows a marker and its length.
                return Ok(Some(self.at(big_endian(&offset).saturating_add(5))));
            }
        }
        Ok(None)
    }
}
