//! LZ4 blocks on liblz4. It decodes bit planes, which are mostly long runs, several times as fast as `lz4_flex`.

use array_core::Result;
use array_core::internal::{ensure, error};
use liblz4::block::{CompressionMode, compress_to_buffer, decompress_to_buffer};

use super::Mode;

/// liblz4's limit. Its lengths are signed 32-bit numbers.
const MAX_LEN: usize = 0x7e00_0000;

pub(in crate::codecs) fn decompress(input: &[u8], output: &mut [u8]) -> Result<usize> {
    ensure!(i32::try_from(input.len()).is_ok() && output.len() <= MAX_LEN, Corrupt, "an LZ4 block is too long");
    decompress_to_buffer(input, Some(output.len() as i32), output)
        .map_err(|_| error!(Corrupt, "an LZ4 block is damaged"))
}

pub(in crate::codecs) fn compress(input: &[u8], output: &mut [u8], mode: Mode) -> Result<usize> {
    ensure!(input.len() <= MAX_LEN, InvalidInput, "a block of {} bytes is too long for LZ4", input.len());
    let mode = match mode {
        Mode::Fast { acceleration } => CompressionMode::FAST(acceleration.cast_signed()),
        Mode::High { level } => CompressionMode::HIGHCOMPRESSION(level.cast_signed()),
    };
    let room = output.len().min(i32::MAX as usize);
    compress_to_buffer(input, Some(mode), false, &mut output[..room])
        .map_err(|cause| error!(InvalidInput, "LZ4 failed: {cause}"))
}
