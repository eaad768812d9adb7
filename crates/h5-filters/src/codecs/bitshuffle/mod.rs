//! Filter 32008: bit planes, block by block, each block optionally compressed.
//!
//! The client values are two version numbers, the element size, the elements in a block (0 for the default), the
//! compressor and its level. The elements after the last multiple of eight are stored as they are, at the end.

mod blocks;

use array_core::Result;
use array_core::internal::{Input, bail, ensure};

use super::cursor::Cursor;
use super::{lz4, zstd};
use crate::ChunkInfo;
use crate::blocks::Blocks;
use crate::buffer::Buffer;
use crate::filter::{Call, Filter, claim, usual_encoded_len};
use crate::options::bitshuffle::{LZ4, PLAIN, PREFIX_LEN, ZSTD};
use crate::transpose::bits;

const VERSION: [u32; 2] = [0, 4];

/// Positions in the client values.
const ELEMENT_SIZE_AT: usize = 2;
const BLOCK_ELEMENTS_AT: usize = PREFIX_LEN;
const COMPRESSOR_AT: usize = PREFIX_LEN + 1;
const LEVEL_AT: usize = PREFIX_LEN + 2;

/// By default a block has about this many bytes, and at least this many elements.
const DEFAULT_BLOCK_BYTES: usize = 8192;
const MIN_DEFAULT_ELEMENTS: usize = 128;

/// About the bytes that a thread decodes at a time.
const PART_BYTES: usize = 64 << 10;

pub(super) struct Bitshuffle;

#[derive(Default)]
struct State {
    planes: Buffer,
    spare: Buffer,
    zstd: zstd::Contexts,
}

impl State {
    /// Fills `output`, which starts with a block, and ends with one or with the chunk's tail.
    fn decode(&mut self, mut input: Cursor<'_>, output: &mut [u8], settings: Settings) -> Result<()> {
        let Self { planes, spare, zstd } = self;
        let (blocks, tail) = output.split_at_mut(blocked_len(output.len(), settings.size));
        for block in blocks.chunks_mut(settings.block_len) {
            let stored = settings.take_block(&mut input, block.len())?;
            let planes = planes.room(block.len())?;
            let shuffled = match settings.compressor {
                Compressor::None => stored,
                Compressor::Lz4 => filled(lz4::decompress(stored, planes)?, planes)?,
                Compressor::Zstd => filled(zstd.decompress(stored, planes)?, planes)?,
            };
            bits::unshuffle(shuffled, settings.size, block, spare.room(block.len())?);
        }
        tail.copy_from_slice(input.take(tail.len())?);
        Ok(())
    }
}

impl Filter for Bitshuffle {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        let stored_len = input.len();
        let mut input = Cursor(input);
        let (settings, len) = Settings::read(call.client_values(), &mut input, stored_len)?;
        let output = claim(output, len)?;
        let len = blocked_len(output.len(), settings.size);
        let workers = call.states.workers;
        let (blocks, tail) = output.split_at_mut(len);
        // A part starts where the blocks before it end, so handing it out steps over its own.
        let parts = blocks.chunks_mut(PART_BYTES.next_multiple_of(settings.block_len)).map(|part| {
            let start = Cursor(input.0);
            part.chunks(settings.block_len)
                .try_for_each(|block| settings.take_block(&mut input, block.len()).map(drop))?;
            Ok((start, part))
        });
        workers.share(len, parts, (call.state(), State::default), |state, part: Result<_>| {
            part.and_then(|(input, output)| state.decode(input, output, settings))
        })?;
        tail.copy_from_slice(input.take(tail.len())?);
        Ok(output.len())
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let Settings { size, block_len, compressor } = Settings::parse(call.client_values())?;
        // The plugin refuses part of an element, which an earlier filter can leave.
        if !input.len().is_multiple_of(size) {
            return Ok(None);
        }
        let level = level(call.client_values())?;
        let State { planes, spare, zstd } = call.state();
        let is_plain = compressor == Compressor::None;
        let mut len = if is_plain { 0 } else { lz4::write_header(input.len(), block_len, output) };
        let (blocks, tail) = input.split_at(blocked_len(input.len(), size));
        for block in blocks.chunks(block_len) {
            let rest = &mut output[len..];
            let spare = spare.room(block.len())?;
            if is_plain {
                bits::shuffle(block, size, &mut rest[..block.len()], spare);
                len += block.len();
            } else {
                let planes = planes.room(block.len())?;
                bits::shuffle(block, size, planes, spare);
                len += lz4::write_block(rest, |room| match compressor {
                    Compressor::Zstd => zstd.compress(planes, room, level),
                    _ => lz4::compress(planes, room, lz4::Mode::USUAL),
                })?;
            }
        }
        output[len..][..tail.len()].copy_from_slice(tail);
        len += tail.len();
        Ok(Some(len))
    }

    fn configure(&self, given: &[u32], chunk: &ChunkInfo) -> Result<Vec<u32>> {
        let size = chunk.dtype().size().try_into().unwrap_or(u32::MAX);
        let values = [&VERSION[..], &[size], given].concat();
        if let Err(cause) = Settings::parse(&values) {
            bail!(InvalidInput, "{cause}");
        }
        level(&values)?;
        Ok(values)
    }

    fn open_blocks(&self, stored: &Input<'_>, chunk_len: usize, values: &[u32]) -> Result<Option<Box<dyn Blocks>>> {
        blocks::open(stored, chunk_len, values)
    }

    fn max_encoded_len(&self, len: usize, values: &[u32]) -> usize {
        let blocks = Settings::parse(values).map_or(0, |settings| len / settings.block_len);
        usual_encoded_len(len).saturating_add(blocks.saturating_mul(32))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Compressor {
    None,
    Lz4,
    Zstd,
}

#[derive(Clone, Copy)]
struct Settings {
    size: usize,
    /// The length of a block in bytes.
    block_len: usize,
    compressor: Compressor,
}

impl Settings {
    fn parse(values: &[u32]) -> Result<Self> {
        let value = |index: usize| values.get(index).copied().unwrap_or(0);
        let size = value(ELEMENT_SIZE_AT) as usize;
        ensure!(size > 0, Corrupt, "the client values give no element size");
        let compressor = match value(COMPRESSOR_AT) {
            PLAIN => Compressor::None,
            LZ4 => Compressor::Lz4,
            ZSTD => Compressor::Zstd,
            other => bail!(Unsupported, "compressor {other} is unknown"),
        };
        Ok(Self { size, block_len: checked_block_len(size, value(BLOCK_ELEMENTS_AT) as usize)?, compressor })
    }

    /// The settings of a chunk of `stored_len` bytes, and its decoded length. If it is compressed, it has a header.
    fn read(values: &[u32], input: &mut Cursor<'_>, stored_len: usize) -> Result<(Self, usize)> {
        let settings = Self::parse(values)?;
        if settings.compressor == Compressor::None {
            return Ok((settings, stored_len));
        }
        let (len, block_len) = lz4::read_header(input)?;
        Ok((Self { block_len: checked_block_len(settings.size, block_len / settings.size)?, ..settings }, len))
    }

    /// What is stored for a block of `len` bytes.
    fn take_block<'a>(&self, input: &mut Cursor<'a>, len: usize) -> Result<&'a [u8]> {
        if self.compressor == Compressor::None { input.take(len) } else { lz4::read_block(input) }
    }
}

fn level(values: &[u32]) -> Result<i32> {
    zstd::level(values.get(LEVEL_AT..).unwrap_or_default())
}

/// The bytes in a block of `count` elements. The default is part of the format.
fn checked_block_len(size: usize, count: usize) -> Result<usize> {
    let count = if count == 0 { (DEFAULT_BLOCK_BYTES / size / 8 * 8).max(MIN_DEFAULT_ELEMENTS) } else { count };
    match count.checked_mul(size) {
        Some(len) if count.is_multiple_of(8) && i32::try_from(len).is_ok() => Ok(len),
        _ => bail!(Corrupt, "a block cannot hold {count} elements of {size} bytes"),
    }
}

/// The bytes before the tail.
fn blocked_len(len: usize, size: usize) -> usize {
    len / size / 8 * 8 * size
}

fn filled(written: usize, planes: &[u8]) -> Result<&[u8]> {
    lz4::check_block(written, planes).map(|()| planes)
}
