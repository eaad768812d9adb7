//! The client values: options, and the sizes of a block, a pixel and a line.

use array_core::internal::{bail, ensure};
use array_core::{ByteOrder, Kind, Result};

use super::{Coding, MAX_BLOCK_LEN};
use crate::ChunkInfo;
use crate::codecs::significant_bits::SignificantBits;
use crate::options::szip::{ENTROPY, NEAREST_NEIGHBOUR};

const LITTLE_ENDIAN: u32 = 8;
const BIG_ENDIAN: u32 = 16;
/// Two options that libhdf5 always sets: splits may have 13 low bits, and the stream has no header.
const ALWAYS: u32 = 1 | 128;

const MAX_WRITTEN_BLOCK: u32 = 32;
const MAX_WRITTEN_BLOCKS_PER_LINE: u32 = 128;

pub(super) struct Settings {
    pub(super) coding: Coding,
    pub(super) is_big_endian: bool,
    /// The widest pixels are split into this many byte planes, whose bytes are then the samples.
    pub(super) planes: Option<usize>,
}

impl Settings {
    pub(super) fn parse(values: &[u32]) -> Result<Self> {
        let &[options, block_len @ (2..), bits @ (1..=32 | 64), line_len @ 1..=0x10000] = values else {
            bail!(Corrupt, "the client values {values:?} are not options, and sizes of a block, a pixel and a line");
        };
        let is_possible = block_len % 2 == 0 && block_len as usize <= MAX_BLOCK_LEN;
        ensure!(is_possible, Corrupt, "a block cannot have {block_len} pixels");
        let planes = (bits >= 32).then_some(bits as usize / 8);
        let coding = Coding {
            bits: if planes.is_some() { 8 } else { bits },
            block_len: block_len as usize,
            line_len: line_len as usize,
            blocks_per_line: line_len.div_ceil(block_len) as usize,
            is_predicted: options & NEAREST_NEIGHBOUR != 0,
        };
        Ok(Self { coding, is_big_endian: options & BIG_ENDIAN != 0, planes })
    }
}

/// `given` starts with the options and the pixels in a block.
pub(super) fn client_values(given: &[u32], chunk: &ChunkInfo) -> Result<Vec<u32>> {
    let &[options, block_len, ..] = given else { bail!(InvalidInput, "SZIP needs options and a block length") };
    let is_allowed = (2..=MAX_WRITTEN_BLOCK).contains(&block_len) && block_len % 2 == 0;
    ensure!(
        is_allowed,
        InvalidInput,
        "a block has an even number of pixels up to {MAX_WRITTEN_BLOCK}, not {block_len}"
    );
    let dtype = chunk.dtype();
    let shape = chunk.shape();
    let SignificantBits { bits, order } = match (dtype.kind(), dtype.size()) {
        (Kind::Int(int) | Kind::Bitfield(int) | Kind::Enum(int, _), 1 | 2 | 4 | 8) => SignificantBits::of_int(*int),
        (Kind::Float(float), 1 | 2 | 4 | 8) => SignificantBits::of_float(*float),
        (Kind::Bool, 1) => SignificantBits { bits: 0..8, order: ByteOrder::Little },
        _ => bail!(InvalidInput, "SZIP takes numbers of 1, 2, 4 or 8 bytes, not {dtype}"),
    };
    // Only high bits can be left out, and pixels of more than three bytes are coded as whole byte planes.
    let precision = if bits.start == 0 { bits.end } else { 8 * dtype.size() as u32 };
    let pixel_bits = if precision > 24 { precision.next_multiple_of(32) } else { precision };
    let count = (chunk.byte_len() / dtype.size()) as u64;
    ensure!(count >= block_len.into(), InvalidInput, "a chunk of {count} elements is less than a block of {block_len}");
    // A line is a row of the chunk, unless that is shorter than a block.
    let row = shape.last().copied().filter(|&row| row >= block_len.into()).unwrap_or(count);
    let line_len = row.min((block_len * MAX_WRITTEN_BLOCKS_PER_LINE).into()) as u32;
    let order = if order == ByteOrder::Big { BIG_ENDIAN } else { LITTLE_ENDIAN };
    Ok(vec![options & (ENTROPY | NEAREST_NEIGHBOUR) | ALWAYS | order, block_len, pixel_bits, line_len])
}
