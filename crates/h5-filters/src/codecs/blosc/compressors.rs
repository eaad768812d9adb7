//! The compressors within Blosc.

use array_core::Result;
use array_core::internal::error;

use crate::BloscCompressor;
use crate::codecs::deflate::Zlib;
use crate::codecs::{lz4, lzf, zstd};

/// In the order of their numbers in a chunk's flags, which differ from those in the client values.
pub(super) const FORMATS: [BloscCompressor; 5] = [
    BloscCompressor::BloscLz,
    BloscCompressor::Lz4,
    BloscCompressor::Snappy,
    BloscCompressor::Zlib,
    BloscCompressor::Zstd,
];

#[derive(Default)]
pub(super) struct Compressors {
    lzf: lzf::Compressor,
    snappy: Option<Box<snap::raw::Encoder>>,
    pub(super) zlib: Zlib,
    zstd: zstd::Contexts,
}

impl Compressors {
    /// Fills `output`.
    pub(super) fn decompress(&mut self, which: BloscCompressor, input: &[u8], output: &mut [u8]) -> Result<()> {
        let written = match which {
            BloscCompressor::BloscLz => lzf::decompress::<true>(input, output),
            BloscCompressor::Lz4 => lz4::decompress(input, output),
            BloscCompressor::Snappy => {
                snap::raw::Decoder::new().decompress(input, output).map_err(|cause| error!(Corrupt, "{cause}"))
            }
            BloscCompressor::Zlib => self.zlib.decompress(input, output),
            BloscCompressor::Zstd => self.zstd.decompress(input, output),
        };
        lz4::check_block(written?, output)
    }

    /// Copies `input` if it does not shrink.
    pub(super) fn compress(
        &mut self,
        which: BloscCompressor,
        level: u32,
        input: &[u8],
        output: &mut [u8],
    ) -> Result<usize> {
        let len = match which {
            _ if level == 0 => input.len(),
            BloscCompressor::BloscLz => self.lzf.compress(input, output),
            BloscCompressor::Lz4 => lz4::compress(input, output)?,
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
