//! A Blosc2 frame: a header in MessagePack with fields of fixed width, the chunks, their index, and a trailer.
//!
//! The HDF5 filter puts exactly one chunk in a frame.

use array_core::Result;
use array_core::internal::{bail, ensure};

use super::tiles::Tiles;
use super::{State, Workspace, decode};
use crate::codecs::cursor::Cursor;
use crate::filter::claim;

const MAGIC: &[u8] = b"\xa8b2frame\0";
/// Where the first bytes of some fields lie.
const HEADER_LEN_AT: usize = 0x0b;
const DECODED_LEN_AT: usize = 0x1e;
const CHUNKS_LEN_AT: usize = 0x27;
const TYPE_SIZE_AT: usize = 0x30;
const LAYER_COUNT_AT: usize = 0x5c;

pub(super) fn decode(input: &[u8], output: &mut [u8], state: &mut State) -> Result<usize> {
    let frame = Frame(input);
    ensure!(frame.at(1).take(MAGIC.len())? == MAGIC, Corrupt, "the data is not a Blosc2 frame");
    let decoded_len = frame.number::<8>(DECODED_LEN_AT)?;
    let Some(layer) = frame.array_layer()? else {
        frame.only_chunk(claim(output, decoded_len)?, &mut state.workspace)?;
        return Ok(decoded_len);
    };
    let tiles = Tiles::decode(layer, frame.number::<4>(TYPE_SIZE_AT)?)?;
    let output = claim(output, tiles.array_len())?;
    ensure!(decoded_len == tiles.padded_len(), Corrupt, "the frame's length {decoded_len} does not suit its shape");
    ensure!(i32::try_from(decoded_len).is_ok(), Corrupt, "a chunk of {decoded_len} bytes is over Blosc's limit");
    let padded = state.tiles.room(decoded_len)?;
    frame.only_chunk(padded, &mut state.workspace)?;
    tiles.assemble(padded, output);
    Ok(output.len())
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

    fn only_chunk(&self, output: &mut [u8], workspace: &mut Workspace) -> Result<()> {
        let mut body = self.at(self.number::<4>(HEADER_LEN_AT)?);
        let chunks = body.take(self.number::<8>(CHUNKS_LEN_AT)?)?;
        let mut entry = [0; 8];
        if decode::chunk(body.0, &mut entry, workspace)? != entry.len() {
            bail!(Corrupt, "the frame's index does not list one chunk");
        }
        if let [.., special @ 0x80..=0xff] = entry {
            return decode::fill_special(special & 7, self.number::<4>(TYPE_SIZE_AT)?, &[], output);
        }
        entry.reverse();
        let written = decode::chunk(chunks.get(big_endian(&entry)..).unwrap_or_default(), output, workspace)?;
        ensure!(written == output.len(), Corrupt, "the frame holds {written} bytes, not {}", output.len());
        Ok(())
    }
}

/// Saturates, so that what is too large fails a later bound.
pub(super) fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number: usize, &byte| number.saturating_mul(256).saturating_add(byte.into()))
}
