//! What a frame's header and index say about its chunks.

use std::ops::Range;

use array_core::Result;
use array_core::internal::ensure;

use super::{ENTRY_LEN, MAGIC, big_endian};
use crate::buffer::Buffer;
use crate::codecs::blosc::header::Header;
use crate::codecs::blosc::tiles::Tiles;
use crate::codecs::blosc::{Workspace, decode};
use crate::codecs::cursor::Cursor;

/// Where the first bytes of some fields lie.
const HEADER_LEN_AT: usize = 0x0b;
const DECODED_LEN_AT: usize = 0x1e;
const CHUNKS_LEN_AT: usize = 0x27;
const TYPE_SIZE_AT: usize = 0x30;
const CHUNK_LEN_AT: usize = 0x3a;
const LAYER_COUNT_AT: usize = 0x5c;

/// Padding can nearly double each axis. More than this many times the array, and a little, is taken for damage.
const MAX_PADDING: usize = 256;

pub(super) struct Layout {
    /// The bytes that all chunks decode to, with any padding.
    pub(super) decoded_len: usize,
    /// What each chunk but the last decodes to, if the frame is no array and has several.
    pub(super) chunk_len: usize,
    pub(super) item_size: usize,
    pub(super) tiles: Option<Tiles>,
    /// Where the chunks are stored. The index follows them.
    pub(super) chunks: Range<usize>,
}

impl Layout {
    /// `frame` may end after its header.
    pub(super) fn decode(frame: &[u8]) -> Result<Self> {
        let fields = Fields(frame);
        ensure!(fields.at(1).take(MAGIC.len())? == MAGIC, Corrupt, "the data is not a Blosc2 frame");
        let item_size = fields.number::<4>(TYPE_SIZE_AT)?;
        let start = fields.number::<4>(HEADER_LEN_AT)?;
        Ok(Self {
            decoded_len: fields.number::<8>(DECODED_LEN_AT)?,
            chunk_len: fields.number::<4>(CHUNK_LEN_AT)?,
            item_size,
            tiles: fields.array_layer()?.map(|layer| Tiles::decode(layer, item_size)).transpose()?,
            chunks: start..start.saturating_add(fields.number::<8>(CHUNKS_LEN_AT)?),
        })
    }

    /// The bytes that the frame stands for.
    pub(super) fn array_len(&self) -> usize {
        self.tiles.as_ref().map_or(self.decoded_len, Tiles::array_len)
    }

    /// Decodes the `index`, and checks that it has the chunks that the header needs. The caller has bounded
    /// [`Self::array_len`].
    pub(super) fn entries<'a>(
        &self,
        index: &[u8],
        buffer: &'a mut Buffer,
        workspace: &mut Workspace,
    ) -> Result<&'a [[u8; ENTRY_LEN]]> {
        let Self { decoded_len, .. } = *self;
        let array_len = self.array_len();
        let count = Header::decode(&mut Cursor(index))?.decoded_len / ENTRY_LEN;
        ensure!((1..=array_len).contains(&count), Corrupt, "the frame has {count} chunks for {array_len} bytes");
        if let Some(tiles) = &self.tiles {
            let chunk_len = tiles.padded_chunk_len();
            let is_right = count == tiles.chunk_count() && decoded_len == chunk_len.saturating_mul(count);
            ensure!(is_right, Corrupt, "the frame's {decoded_len} bytes in {count} chunks do not suit its shape");
            let is_modest = decoded_len <= array_len.saturating_add(4096).saturating_mul(MAX_PADDING);
            ensure!(
                is_modest && i32::try_from(chunk_len).is_ok(),
                Corrupt,
                "the frame is padded to {decoded_len} bytes"
            );
        }
        let entries = buffer.room(count * ENTRY_LEN)?;
        decode::chunk(index, entries, None, workspace)?;
        Ok(entries.as_chunks().0)
    }
}

struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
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
