//! The client values, which steer only the writer: a version, the block size (in Blosc 1, another version), the sizes
//! of a number and of the chunk, the level, the transform and the compressor. Blosc2 adds the chunk's rank and shape.

use array_core::internal::{bail, ensure};
use array_core::{Kind, Result};

use super::header::{BITSHUFFLE_ID, DELTA_ID, NO_TRANSFORM_ID, SHUFFLE_ID, TRUNCATION_ID};
use crate::BloscCompressor::{BloscLz, Lz4, Lz4Hc, Snappy, Zlib, Zstd};
use crate::options::blosc::{BLOCK_LEN_AT, COMPRESSOR_AT, LEVEL_AT, RANK_AT, TRANSFORM_AT, TYPE_SIZE_AT};
use crate::{BloscCompressor, ChunkInfo};

/// Lengths are signed 32-bit numbers, and include the header.
pub(super) const MAX_LEN: usize = i32::MAX as usize - 32;

/// The level, the transform and the compressor where the client values stop short of them.
const DEFAULTS: [u32; 3] = [5, SHUFFLE_ID as u32, BloscLz as u32];

/// The ranks of the chunks that Blosc2 stores as arrays.
const ARRAY_RANKS: std::ops::RangeInclusive<usize> = 2..=16;

/// For each level, the KiB that are compressed together. They are about c-blosc's.
const STREAM_KIB: [usize; 10] = [16, 16, 32, 64, 128, 128, 256, 256, 256, 512];

/// Blocks are split into at most this many streams, of at least this many bytes.
const MAX_STREAMS: usize = 16;
const MIN_STREAM_LEN: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Generation {
    One,
    Two,
}

pub(super) struct Settings<'a> {
    pub(super) generation: Generation,
    /// The bytes of an element.
    pub(super) item_size: usize,
    pub(super) level: u32,
    pub(super) transform_id: u8,
    pub(super) compressor: BloscCompressor,
    /// The chunk's shape if it is stored as an array, and else empty.
    pub(super) shape: &'a [u32],
    /// 0 leaves it to the level.
    block_len: usize,
}

impl<'a> Settings<'a> {
    pub(super) fn parse(values: &'a [u32], generation: Generation) -> Result<Self> {
        let is_two = generation == Generation::Two;
        let value = |index: usize| values.get(index).copied();
        let option = |index: usize| value(index).unwrap_or(DEFAULTS[index - LEVEL_AT]);
        let level = option(LEVEL_AT);
        ensure!(level <= 9, InvalidInput, "the level must be from 0 to 9, not {level}");
        let transform_id = match u8::try_from(option(TRANSFORM_AT)) {
            Ok(id @ (NO_TRANSFORM_ID | SHUFFLE_ID | BITSHUFFLE_ID)) => id,
            Ok(DELTA_ID) if is_two => DELTA_ID,
            // Readers have nothing to undo, so the numbers can keep all their bits.
            Ok(TRUNCATION_ID) if is_two => NO_TRANSFORM_ID,
            _ => bail!(InvalidInput, "shuffle {} is unknown", option(TRANSFORM_AT)),
        };
        let code = option(COMPRESSOR_AT);
        let compressor = match [BloscLz, Lz4, Lz4Hc, Snappy, Zlib, Zstd].into_iter().find(|&one| one as u32 == code) {
            Some(Snappy) if is_two => bail!(InvalidInput, "Blosc2 has no Snappy"),
            Some(compressor) => compressor,
            None => bail!(InvalidInput, "compressor {code} is unknown"),
        };
        let shape = match values.get(RANK_AT..) {
            Some([rank, shape @ ..]) if is_two && ARRAY_RANKS.contains(&(*rank as usize)) => {
                shape.get(..*rank as usize)
            }
            _ => None,
        };
        let block_len = if is_two { value(BLOCK_LEN_AT).unwrap_or(0) as usize } else { 0 };
        let item_size = value(TYPE_SIZE_AT).unwrap_or(1).max(1) as usize;
        Ok(Self { generation, item_size, level, transform_id, compressor, shape: shape.unwrap_or_default(), block_len })
    }

    /// The size by which a block is shuffled, which the header has one byte for.
    pub(super) fn type_size(&self) -> usize {
        u8::try_from(self.item_size).unwrap_or(1).into()
    }

    /// Whether each byte plane of a block is compressed by itself.
    pub(super) fn splits(&self, block_len: usize) -> bool {
        let gains = match self.generation {
            Generation::One => self.compressor != Zstd,
            Generation::Two => {
                let is_quick = matches!((self.compressor, self.level), (BloscLz | Lz4, _) | (Zstd, ..=5));
                is_quick && self.transform_id == SHUFFLE_ID
            }
        };
        gains && self.type_size() <= MAX_STREAMS && block_len / self.type_size() >= MIN_STREAM_LEN
    }

    pub(super) fn wanted_block_len(&self) -> usize {
        if self.block_len > 0 {
            return self.block_len.max(MIN_STREAM_LEN);
        }
        let streams = if self.splits(usize::MAX) { self.type_size() } else { 1 };
        let is_strong = matches!(self.compressor, Lz4Hc | Zlib | Zstd);
        let stream_len = STREAM_KIB[self.level as usize] << 10;
        (streams * if is_strong { (2 * stream_len).max(128 << 10) } else { stream_len }).clamp(64 << 10, 1 << 20)
    }

    /// The block length for `len` bytes that are no array. If possible it holds whole groups of eight numbers, which
    /// bit planes need.
    pub(super) fn block_len(&self, len: usize) -> usize {
        let wanted = self.wanted_block_len().max(self.type_size()).min(len);
        let size = self.type_size();
        let is_bitwise = self.transform_id == BITSHUFFLE_ID && wanted >= 8 * size;
        let unit = if is_bitwise { 8 * size } else { size.min(wanted).max(1) };
        (wanted / unit * unit).max(1)
    }
}

/// `given` has the places of the client values, of which only the options count.
pub(super) fn client_values(given: &[u32], chunk: &ChunkInfo, generation: Generation) -> Result<Vec<u32>> {
    let len = chunk.byte_len();
    ensure!(len <= MAX_LEN, InvalidInput, "a chunk of {len} bytes is over Blosc's limit of 2 GiB");
    let size = match chunk.dtype().kind() {
        Kind::Array(base, _) => base.size(),
        _ => chunk.dtype().size(),
    };
    let options = given.get(LEVEL_AT..).unwrap_or_default();
    let values = if generation == Generation::One {
        [&[2, 2, u8::try_from(size).unwrap_or(1).into(), len as u32], options].concat()
    } else {
        let mut values = vec![1, given.get(BLOCK_LEN_AT).copied().unwrap_or(0), size as u32, len as u32];
        values.extend(DEFAULTS.iter().enumerate().map(|(index, default)| options.get(index).unwrap_or(default)));
        if ARRAY_RANKS.contains(&chunk.shape().len()) {
            values.push(chunk.shape().len() as u32);
            values.extend(chunk.shape().iter().map(|&len| len as u32));
        }
        values
    };
    Settings::parse(&values, generation)?;
    Ok(values)
}
