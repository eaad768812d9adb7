//! Encoding a chunk in the format of Blosc 1.

use array_core::Result;
use array_core::internal::{bail, ensure};

use super::Workspace;
use super::compressors::FORMATS;
use super::header::{self, Header};
use crate::BloscCompressor;

/// Lengths are signed 32-bit numbers.
pub(super) const MAX_LEN: usize = i32::MAX as usize - header::LEN;

pub(super) struct Settings {
    type_size: usize,
    level: u32,
    flags: u8,
}

impl Settings {
    pub(super) fn parse(values: &[u32]) -> Result<Self> {
        let value = |index: usize, default| values.get(index).copied().unwrap_or(default);
        let level = value(4, 5);
        ensure!(level <= 9, InvalidInput, "the level must be from 0 to 9, not {level}");
        let shuffle = match value(5, 1) {
            0 => 0,
            1 => header::SHUFFLE,
            2 => header::BITSHUFFLE,
            other => bail!(InvalidInput, "shuffle {other} is unknown"),
        };
        // LZ4HC, number 2, is a slower way to LZ4's format.
        let code = if value(6, 0) == 2 { BloscCompressor::Lz4 as u32 } else { value(6, 0) };
        let Some(format) = FORMATS.iter().position(|&compressor| compressor as u32 == code) else {
            bail!(InvalidInput, "compressor {code} is unknown");
        };
        let unsplit = if FORMATS[format] == BloscCompressor::Zstd { header::UNSPLIT } else { 0 };
        let type_size = u8::try_from(value(2, 1)).unwrap_or(1).max(1).into();
        Ok(Self { type_size, level, flags: (format as u8) << 5 | unsplit | shuffle })
    }

    /// About what c-blosc chooses, and if possible whole groups of eight numbers, which bit planes need.
    fn block_len(&self, len: usize) -> usize {
        let wanted = (self.type_size << 17).clamp(1 << 18, 1 << 20).min(len);
        let group = 8 * self.type_size;
        let is_bitwise = self.flags & header::BITSHUFFLE != 0 && wanted >= group;
        let unit = if is_bitwise { group } else { self.type_size.min(wanted).max(1) };
        (wanted / unit * unit).max(1)
    }
}

/// Returns nothing if the chunk is too long for the format.
pub(super) fn chunk(
    input: &[u8],
    output: &mut [u8],
    settings: &Settings,
    workspace: &mut Workspace,
) -> Result<Option<usize>> {
    let mut header = Header {
        version: header::BLOSC1,
        flags: settings.flags,
        type_size: settings.type_size,
        decoded_len: input.len(),
        block_len: settings.block_len(input.len()),
        stored_len: 0,
        extension: None,
    };
    // c-blosc2 reads this format too, but goes by the flag alone.
    if header.streams(header.block_len) == 1 {
        header.flags |= header::UNSPLIT;
    }
    let (compressor, transform) = (header.compressor()?, header.transforms()?.pop());
    let mut len = header::LEN + 4 * input.len().div_ceil(header.block_len);
    for (index, mut block) in input.chunks(header.block_len).enumerate() {
        put_length(&mut output[header::LEN + 4 * index..], len);
        if let Some(transform) = transform {
            let transformed = workspace.block.room(block.len())?;
            transform.apply(block, transformed, workspace.spare.room(block.len())?);
            block = transformed;
        }
        for stream in block.chunks(block.len() / header.streams(block.len())) {
            let written = workspace.compressors.compress(compressor, settings.level, stream, &mut output[len + 4..])?;
            put_length(&mut output[len..], written);
            len += 4 + written;
        }
    }
    header.stored_len = len;
    header.encode(output);
    Ok((input.len().max(len) <= MAX_LEN).then_some(len))
}

fn put_length(output: &mut [u8], len: usize) {
    output[..4].copy_from_slice(&(len as u32).to_le_bytes());
}
