//! The blocks of a bitshuffle chunk, for reads that need only some of them.
//!
//! There is no table: each compressed block follows its length. So finding them takes one pass over the stored bytes.

use std::ops::Range;

use array_core::Result;
use array_core::internal::{Input, ensure, to_usize};

use super::{Compressor, Settings, State, blocked_len};
use crate::blocks::Blocks;
use crate::codecs::cursor::Cursor;
use crate::codecs::lz4;
use crate::states::States;

/// The format's blocks are so small that a read for each would be slow. About this many bytes of them count as one.
/// A fuzzer needs small inputs.
const GROUP_BYTES: usize = if cfg!(fuzzing) { 200 } else { 32 << 10 };

/// The stored bytes that are searched for lengths at a time, few enough to stay in the cache.
const WINDOW_BYTES: u64 = 64 << 10;

struct Groups {
    settings: Settings,
    decoded_len: usize,
    /// Where the first block is stored.
    start: usize,
}

pub(super) fn open(stored: &Input<'_>, chunk_len: usize, values: &[u32]) -> Result<Option<Box<dyn Blocks>>> {
    let first_bytes = stored.read(0, stored.len().min(lz4::HEADER_LEN as u64))?;
    let mut input = Cursor(&first_bytes);
    let (settings, decoded_len) = Settings::read(values, &mut input, to_usize(stored.len())?)?;
    let start = first_bytes.len() - input.0.len();
    Ok((decoded_len == chunk_len).then(|| Box::new(Groups { settings, decoded_len, start }) as _))
}

impl Blocks for Groups {
    fn decoded_len(&self) -> usize {
        self.decoded_len
    }

    fn block_len(&self) -> usize {
        GROUP_BYTES.next_multiple_of(self.settings.block_len)
    }

    fn locate(&self, stored: &Input<'_>) -> Result<Vec<Range<usize>>> {
        let Settings { size, block_len, compressor } = self.settings;
        let mut window = Window { stored, start: 0, bytes: Vec::new() };
        let mut ranges = Vec::new();
        let mut end = self.start as u64;
        for first in (0..self.decoded_len).step_by(self.block_len()) {
            let start = end;
            let len = self.block_len().min(self.decoded_len - first);
            let compressed_len = if compressor == Compressor::None { 0 } else { blocked_len(len, size) };
            for _ in 0..compressed_len.div_ceil(block_len) {
                end += 4 + u64::from(u32::from_be_bytes(window.at(end)?.array()?));
            }
            end += (len - compressed_len) as u64;
            ranges.push(start as usize..end as usize);
        }
        ensure!(end == stored.len(), Corrupt, "the blocks end at byte {end} of {}", stored.len());
        Ok(ranges)
    }

    fn decode(&self, stored: &[u8], output: &mut [u8], states: &mut States) -> Result<()> {
        states.get::<State>().decode(Cursor(stored), output, self.settings)
    }
}

/// Moves forwards over a stored chunk.
struct Window<'a> {
    stored: &'a Input<'a>,
    start: u64,
    bytes: Vec<u8>,
}

impl Window<'_> {
    /// The bytes from `offset` on: at least those of a length, unless the chunk ends before.
    fn at(&mut self, offset: u64) -> Result<Cursor<'_>> {
        if offset + 4 > self.start + self.bytes.len() as u64 {
            self.start = offset;
            self.bytes.resize(self.stored.len().saturating_sub(offset).min(WINDOW_BYTES) as usize, 0);
            self.stored.read_exact(offset, &mut self.bytes)?;
        }
        Ok(Cursor(&self.bytes[(offset - self.start) as usize..]))
    }
}
