//! Filter 32004: LZ4 blocks. The client value, if there is one and it is not 0, is the block size.
//!
//! A chunk is its decoded length, the block size, and the blocks, each after its stored length; all big-endian. A block
//! whose length did not change is not compressed. Bitshuffle borrows this framing.

// Outside WebAssembly, Blosc and bitshuffle need a C compiler for Zstandard anyway.
#[cfg_attr(all(any(feature = "bitshuffle", feature = "blosc"), not(target_family = "wasm")), path = "c_library.rs")]
#[cfg_attr(any(not(any(feature = "bitshuffle", feature = "blosc")), target_family = "wasm"), path = "rust_library.rs")]
mod library;

use array_core::Result;
use array_core::internal::ensure;

use super::cursor::Cursor;
use crate::filter::{Call, Filter, claim, usual_encoded_len};
pub(super) use library::{compress, decompress};

pub(super) const HEADER_LEN: usize = 12;
const MAX_BLOCK_LEN: usize = 1 << 30;

pub(super) struct Lz4;

/// How hard the compressor searches. Only Blosc offers a choice.
#[derive(Clone, Copy)]
#[cfg_attr(any(not(feature = "blosc"), target_family = "wasm"), allow(dead_code))]
pub(super) enum Mode {
    Fast {
        acceleration: u32,
    },
    /// LZ4HC.
    High {
        level: u32,
    },
}

impl Mode {
    pub(super) const USUAL: Self = Self::Fast { acceleration: 1 };
}

impl Filter for Lz4 {
    fn decode(&self, input: &[u8], output: &mut [u8], _: &mut Call<'_>) -> Result<usize> {
        let mut input = Cursor(input);
        let (len, block_len) = read_header(&mut input)?;
        let output = claim(output, len)?;
        ensure!(block_len > 0, Corrupt, "the block size is 0");
        for block in output.chunks_mut(block_len) {
            match read_block(&mut input)? {
                stored if stored.len() == block.len() => block.copy_from_slice(stored),
                stored => check_block(decompress(stored, block)?, block)?,
            }
        }
        Ok(output.len())
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let block_len = block_len(call.client_values()).min(input.len()).max(1);
        let mut len = write_header(input.len(), block_len, output);
        for block in input.chunks(block_len) {
            len +=
                write_block(&mut output[len..], |room| Ok(or_plain(compress(block, room, Mode::USUAL)?, block, room)))?;
        }
        Ok(Some(len))
    }

    fn max_encoded_len(&self, len: usize, values: &[u32]) -> usize {
        usual_encoded_len(len).saturating_add((len / block_len(values)).saturating_mul(4))
    }
}

fn block_len(values: &[u32]) -> usize {
    values.first().filter(|&&len| len > 0).map_or(MAX_BLOCK_LEN, |&len| MAX_BLOCK_LEN.min(len as usize))
}

/// The chunk's decoded length, and the block size.
pub(super) fn read_header(input: &mut Cursor<'_>) -> Result<(usize, usize)> {
    let len = u64::from_be_bytes(input.array()?).try_into().unwrap_or(usize::MAX);
    Ok((len, u32::from_be_bytes(input.array()?) as usize))
}

pub(super) fn read_block<'a>(input: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let len = u32::from_be_bytes(input.array()?);
    input.take(len as usize)
}

/// Checks that a decompressor filled `block`.
pub(super) fn check_block(written: usize, block: &[u8]) -> Result<()> {
    ensure!(written == block.len(), Corrupt, "a block of {} bytes decodes to {written}", block.len());
    Ok(())
}

pub(super) fn write_header(len: usize, block_len: usize, output: &mut [u8]) -> usize {
    output[..8].copy_from_slice(&(len as u64).to_be_bytes());
    output[8..HEADER_LEN].copy_from_slice(&(block_len as u32).to_be_bytes());
    HEADER_LEN
}

pub(super) fn write_block(output: &mut [u8], fill: impl FnOnce(&mut [u8]) -> Result<usize>) -> Result<usize> {
    let len = fill(&mut output[4..])?;
    output[..4].copy_from_slice(&(len as u32).to_be_bytes());
    Ok(4 + len)
}

/// Replaces the `len` compressed bytes in `output` with `block` itself, unless they are fewer.
pub(super) fn or_plain(len: usize, block: &[u8], output: &mut [u8]) -> usize {
    if len >= block.len() {
        output[..block.len()].copy_from_slice(block);
    }
    len.min(block.len())
}
