//! The compressors within Blosc.

use array_core::Result;
use array_core::internal::error;

use crate::BloscCompressor;
use crate::codecs::deflate::Zlib;
use crate::codecs::lz77::{Effort, Matcher};
use crate::codecs::{lz4, lzf, zstd};

#[derive(Default)]
pub(super) struct Compressors {
    matcher: Matcher,
    snappy: Option<Box<snap::raw::Encoder>>,
    pub(super) zlib: Zlib,
    zstd: zstd::Contexts,
}

impl Compressors {
    /// Fills `output`.
    pub(super) fn decompress(&mut self, which: BloscCompressor, input: &[u8], output: &mut [u8]) -> Result<()> {
        let written = match which {
            BloscCompressor::BloscLz => lzf::decompress::<true>(input, output),
            BloscCompressor::Lz4 | BloscCompressor::Lz4Hc => lz4::decompress(input, output),
            BloscCompressor::Snappy => {
                snap::raw::Decoder::new().decompress(input, output).map_err(|cause| error!(Corrupt, "{cause}"))
            }
            BloscCompressor::Zlib => self.zlib.decompress(input, output),
            BloscCompressor::Zstd => self.zstd.decompress(input, output),
        };
        lz4::check_block(written?, output)
    }

    /// Copies `input` if it does not shrink. The `level` is from 1 to 9.
    pub(super) fn compress(
        &mut self,
        which: BloscCompressor,
        level: u32,
        input: &[u8],
        output: &mut [u8],
    ) -> Result<usize> {
        let len = match which {
            BloscCompressor::BloscLz => {
                let effort = Effort { hash_bits: 12 + level / 2, patience: 2 + level * 2 / 3 };
                self.matcher.compress::<lzf::BloscLz>(input, output, effort)
            }
            BloscCompressor::Lz4 => lz4::compress(input, output, lz4::Mode::Fast { acceleration: 10 - level })?,
            BloscCompressor::Lz4Hc => lz4::compress(input, output, lz4::Mode::High { level })?,
            BloscCompressor::Snappy => {
                let encoder = self.snappy.get_or_insert_with(|| Box::new(snap::raw::Encoder::new()));
                encoder.compress(input, output).map_err(|cause| error!(InvalidInput, "{cause}"))?
            }
            BloscCompressor::Zlib => self.zlib.compress(input, output, level),
            // Blosc's nine levels span Zstandard's 22.
            BloscCompressor::Zstd => {
                self.zstd.compress(input, output, if level == 9 { 22 } else { 2 * level as i32 - 1 })?
            }
        };
        Ok(lz4::or_plain(len, input, output))
    }
}
