//! zlib streams (RFC 1950).

use array_core::Result;
use array_core::internal::{bail, ensure, error};
use array_deflate::{AnyDecoder, AnyEncoder, Backend, Damage, Output, Part, Stop};

const HEADER_LEN: usize = 2;
const CHECKSUM_LEN: usize = 4;

/// A decoder and an encoder, each made when first needed.
#[derive(Default)]
pub(crate) struct Zlib {
    backend: Backend,
    decoder: Option<AnyDecoder>,
    encoder: Option<AnyEncoder>,
}

impl Zlib {
    /// Chooses the back end for the calls that follow. One thread may serve registries that differ.
    pub(crate) fn on(&mut self, backend: Backend) -> &mut Self {
        if self.backend != backend {
            *self = Self { backend, ..Self::default() };
        }
        self
    }

    /// Bytes after the stream's end are ignored, as libhdf5 does.
    pub(crate) fn decompress(&mut self, input: &[u8], output: &mut [u8]) -> Result<usize> {
        let cut_short = || error!(Corrupt, "the zlib stream is cut short");
        let (header, mut rest) = input.split_first_chunk().ok_or_else(cut_short)?;
        ensure!(is_header(*header) || cfg!(fuzzing), Corrupt, "the zlib stream is damaged: its header is wrong");
        let decoder = self.decoder.get_or_insert_with(|| AnyDecoder::new(self.backend));
        let mut output = Output { bytes: output, position: 0 };
        decoder.reset();
        match decoder.decode(&mut rest, &mut output) {
            Ok(Stop::Finished) => {}
            Ok(Stop::NeedsInput) => return Err(cut_short()),
            Ok(Stop::NeedsRoom) => {
                bail!(Corrupt, "the zlib stream holds more than the {} bytes that fit", output.bytes.len())
            }
            Err(Damage(why)) => bail!(Corrupt, "the zlib stream is damaged: {why}"),
        }
        let is_right = *rest.first_chunk().ok_or_else(cut_short)? == checksum(&output.bytes[..output.position]);
        ensure!(is_right || cfg!(fuzzing), Corrupt, "the zlib stream is damaged: its checksum is wrong");
        Ok(output.position)
    }

    /// `output` needs the room that `array_deflate::bound` gives for `input`.
    pub(crate) fn compress(&mut self, input: &[u8], output: &mut [u8], level: u32) -> usize {
        output[..HEADER_LEN].copy_from_slice(&header(level));
        let whole = Part { bytes: input, start: 0, is_last: true };
        let encoder = self.encoder.get_or_insert_with(|| AnyEncoder::new(self.backend));
        let end = HEADER_LEN + encoder.encode(whole, level, &mut output[HEADER_LEN..]);
        output[end..][..CHECKSUM_LEN].copy_from_slice(&checksum(input));
        end + CHECKSUM_LEN
    }
}

fn header(level: u32) -> [u8; HEADER_LEN] {
    match level {
        0 | 1 => [0x78, 0x01],
        2..=5 => [0x78, 0x5e],
        6 => [0x78, 0x9c],
        _ => [0x78, 0xda],
    }
}

/// Whether it names deflate with a window of at most 32 KiB, asks for no dictionary, and passes its own check.
fn is_header([method, flags]: [u8; HEADER_LEN]) -> bool {
    method & 0x8f == 0x08 && flags & 0x20 == 0 && u16::from_be_bytes([method, flags]).is_multiple_of(31)
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_LEN] {
    simd_adler32::adler32(&bytes).to_be_bytes()
}
