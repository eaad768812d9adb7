//! The blocks of a Blosc chunk, for reads that need only some of them.

use std::ops::Range;

use array_core::Result;
use array_core::internal::{Input, ensure};
use array_deflate::Backend;

use super::decode::BlockDecoder;
use super::header::{self, Header};
use super::tiles::Tiles;
use super::{state, table};
use crate::blocks::Blocks;
use crate::codecs::cursor::Cursor;
use crate::states::States;

pub(super) struct BloscBlocks {
    /// Where the chunk starts in what is stored, which may be a frame around it.
    start: usize,
    decoder: BlockDecoder,
    /// Only if they put the bytes in another order.
    tiles: Option<Tiles>,
    backend: Backend,
}

impl BloscBlocks {
    /// The chunk that lies `within` the stored bytes, unless it has no blocks or they depend on each other.
    /// `item_size` is that of the frame, if the chunk is in one.
    pub(super) fn open(
        stored: &Input<'_>,
        within: Range<usize>,
        item_size: Option<usize>,
        backend: Backend,
    ) -> Result<Option<Self>> {
        let first_bytes = stored.read(within.start as u64, within.len().min(header::MAX_LEN) as u64)?;
        let header = Header::decode(&mut Cursor(&first_bytes))?;
        ensure!(header.stored_len <= within.len(), Corrupt, "the compressed data is cut short");
        if header.special() != 0 {
            return Ok(None);
        }
        let decoder = BlockDecoder::new(header, item_size)?;
        Ok((!decoder.needs_first_block()).then_some(Self { start: within.start, decoder, tiles: None, backend }))
    }

    /// Says that the chunk is the only one of an array, if that has `tiles`. Returns nothing unless those are its blocks.
    pub(super) fn holding(self, tiles: Option<Tiles>) -> Option<Self> {
        let tiles = tiles.filter(|tiles| !tiles.are_in_order());
        tiles.as_ref().is_none_or(|tiles| tiles.tile_bytes() == self.block_len()).then_some(Self { tiles, ..self })
    }
}

impl Blocks for BloscBlocks {
    fn decoded_len(&self) -> usize {
        self.decoder.header.decoded_len
    }

    fn block_len(&self) -> usize {
        self.decoder.header.block_len
    }

    fn locate(&self, stored: &Input<'_>) -> Result<Vec<Range<usize>>> {
        let header = &self.decoder.header;
        let chunk = stored.window(self.start as u64, header.stored_len as u64)?;
        let ranges = if header.is_copied() {
            chunk.check(header.len() as u64, header.decoded_len as u64)?;
            let end = header.len() + header.decoded_len;
            (header.len()..end)
                .step_by(header.block_len)
                .map(|start| start..end.min(start + header.block_len))
                .collect()
        } else {
            table::ranges(header, &chunk.read(header.len() as u64, table::len(header) as u64)?)?
        };
        Ok(ranges.into_iter().map(|range| self.start + range.start..self.start + range.end).collect())
    }

    fn decode(&self, stored: &[u8], output: &mut [u8], states: &mut States) -> Result<()> {
        if self.decoder.header.is_copied() {
            output.copy_from_slice(stored);
            return Ok(());
        }
        self.decoder.decode(stored, output, &[], &mut state(states, self.backend).workspace)
    }

    fn are_in_order(&self) -> bool {
        self.tiles.is_none()
    }

    fn for_each_place(&self, bytes: Range<usize>, visit: &mut dyn FnMut(Range<usize>)) {
        match &self.tiles {
            Some(tiles) => tiles.for_each_place(bytes, visit),
            None => visit(bytes),
        }
    }

    fn for_each_stretch(&self, block: usize, visit: &mut dyn FnMut(Range<usize>, usize)) {
        match &self.tiles {
            Some(tiles) => tiles.for_each_row(0, block, visit),
            None => visit(self.range_of(block), 0),
        }
    }
}
