//! zlib streams (RFC 1950).

use array_core::Result;
use array_core::internal::bail;
use array_core::internal::deflate::{Encoder, Part, WINDOW_BITS};
use zlib_rs::adler32::adler32;
use zlib_rs::{Inflate, InflateFlush, Status};

const HEADER_LEN: usize = 2;
const CHECKSUM_LEN: usize = 4;

/// A decompressor and a compressor, each made when first needed.
#[derive(Default)]
pub(crate) struct Zlib {
    inflate: Option<Inflate>,
    encoder: Encoder,
}

impl Zlib {
    /// Bytes after the stream's end are ignored, as libhdf5 does.
    pub(crate) fn decompress(&mut self, input: &[u8], output: &mut [u8]) -> Result<usize> {
        let inflate = self.inflate.get_or_insert_with(|| Inflate::new(true, WINDOW_BITS));
        // Without its header, the stream is read without its checksum.
        inflate.reset(!cfg!(fuzzing));
        let input = if cfg!(fuzzing) { input.get(HEADER_LEN..).unwrap_or_default() } else { input };
        // One call takes at most 4 GiB.
        loop {
            let before = (inflate.total_in() as usize, inflate.total_out() as usize);
            let status = inflate.decompress(&input[before.0..], &mut output[before.1..], InflateFlush::Finish);
            let (read, written) = (inflate.total_in() as usize, inflate.total_out() as usize);
            match status {
                Ok(Status::StreamEnd) => return Ok(written),
                Ok(_) if (read, written) != before => {}
                Ok(_) if read == input.len() => bail!(Corrupt, "the zlib stream is cut short"),
                Ok(_) => bail!(Corrupt, "the zlib stream holds more than the {written} bytes that fit"),
                Err(cause) => {
                    bail!(Corrupt, "the zlib stream is damaged: {}", inflate.error_message().unwrap_or(cause.as_str()))
                }
            }
        }
    }

    /// `output` needs the room that `array_core::internal::deflate::bound` gives for `input`.
    pub(crate) fn compress(&mut self, input: &[u8], output: &mut [u8], level: u32) -> Result<usize> {
        output[..HEADER_LEN].copy_from_slice(&header(level));
        let whole = Part { bytes: input, start: 0, is_last: true };
        let end = HEADER_LEN + self.encoder.encode(whole, level, &mut output[HEADER_LEN..])?;
        output[end..][..CHECKSUM_LEN].copy_from_slice(&adler32(1, input).to_be_bytes());
        Ok(end + CHECKSUM_LEN)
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
