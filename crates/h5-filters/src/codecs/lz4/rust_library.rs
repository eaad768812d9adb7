//! LZ4 blocks on `lz4_flex`, for builds without C. It has only the usual mode, which is all that filter 32004 asks for.

use array_core::Result;
use array_core::internal::{ensure, error};
use lz4_flex::block::{compress_into, decompress_into};

use super::Mode;

pub(in crate::codecs) fn decompress(input: &[u8], output: &mut [u8]) -> Result<usize> {
    decompress_into(input, output).map_err(|cause| error!(Corrupt, "an LZ4 block is damaged: {cause}"))
}

pub(in crate::codecs) fn compress(input: &[u8], output: &mut [u8], mode: Mode) -> Result<usize> {
    ensure!(!matches!(mode, Mode::High { .. }), Unsupported, "in WebAssembly, LZ4HC is only decoded");
    compress_into(input, output).map_err(|cause| error!(InvalidInput, "LZ4 failed: {cause}"))
}
