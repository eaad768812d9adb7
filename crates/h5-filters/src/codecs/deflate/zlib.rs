//! zlib streams on `zlib-rs`, with noise passed through as stored blocks (RFC 1951, 3.2.4).
//!
//! `miniz_oxide`, which is slower, writes the chunks that need matches of three bytes.

use std::ops::Range;

use array_core::Result;
use array_core::internal::{bail, ensure, error};
use zlib_rs::adler32::adler32;
use zlib_rs::{Deflate, DeflateFlush, Inflate, InflateFlush, Status};

use super::noise::{self, WINDOW};
use super::short_matches;

const WINDOW_BITS: u8 = 15;
const HEADER_LEN: usize = 2;

/// A decompressor and a compressor, each made when first needed.
#[derive(Default)]
pub(crate) struct Zlib {
    inflate: Option<Inflate>,
    deflate: Option<(u32, Deflate)>,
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

    /// `output` must be an eighth longer than `input`, and 64 bytes.
    pub(crate) fn compress(&mut self, input: &[u8], output: &mut [u8], level: u32) -> Result<usize> {
        if (1..9).contains(&level) && short_matches::matter(input) {
            let stream = miniz_oxide::deflate::compress_to_vec_zlib(input, effort(level) as u8);
            output[..stream.len()].copy_from_slice(&stream);
            return Ok(stream.len());
        }
        self.deflate.take_if(|(made_for, _)| *made_for != level);
        let (_, deflate) = self.deflate.get_or_insert_with(|| (level, Deflate::new(effort(level), false, WINDOW_BITS)));
        let mut stream = Stream { input, output, len: 0 };
        stream.put(&header(level));
        let mut done = 0;
        for noisy in noise::find(input) {
            if done < noisy.start {
                stream.compress(deflate, done..noisy.start)?;
            }
            done = noisy.end;
            stream.store(noisy);
        }
        if done < input.len() || input.is_empty() {
            stream.compress(deflate, done..input.len())?;
        }
        stream.put(&adler32(1, input).to_be_bytes());
        Ok(stream.len)
    }
}

/// The level that compresses as well as zlib's `level`. Levels 1 and 2 of `zlib-rs` give up more size for speed.
fn effort(level: u32) -> i32 {
    if level == 0 { 0 } else { level.max(3) as i32 }
}

fn header(level: u32) -> [u8; HEADER_LEN] {
    match level {
        0 | 1 => [0x78, 0x01],
        2..=5 => [0x78, 0x5e],
        6 => [0x78, 0x9c],
        _ => [0x78, 0xda],
    }
}

/// A stream under construction. Each part ends on a byte boundary, and the one that reaches the input's end is final.
struct Stream<'a> {
    input: &'a [u8],
    output: &'a mut [u8],
    len: usize,
}

impl Stream<'_> {
    fn put(&mut self, bytes: &[u8]) {
        self.output[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    fn store(&mut self, part: Range<usize>) {
        let mut end = part.start;
        for block in self.input[part].chunks(u16::MAX.into()) {
            end += block.len();
            let [low, high] = (block.len() as u16).to_le_bytes();
            self.put(&[u8::from(end == self.input.len()), low, high, !low, !high]);
            self.put(block);
        }
    }

    fn compress(&mut self, deflate: &mut Deflate, part: Range<usize>) -> Result<()> {
        let failed = |cause: zlib_rs::DeflateError| error!(InvalidInput, "deflate failed: {}", cause.as_str());
        deflate.reset();
        if part.start > 0 {
            // Matches may reach back into what was stored.
            deflate.set_dictionary(&self.input[part.start.saturating_sub(WINDOW)..part.start]).map_err(failed)?;
        }
        let last_flush = if part.end == self.input.len() { DeflateFlush::Finish } else { DeflateFlush::SyncFlush };
        let mut rest = &self.input[part];
        loop {
            // One call takes at most 4 GiB.
            let piece;
            (piece, rest) = rest.split_at(rest.len().min(1 << 30));
            let flush = if rest.is_empty() { last_flush } else { DeflateFlush::NoFlush };
            let before = deflate.total_out();
            deflate.compress(piece, &mut self.output[self.len..], flush).map_err(failed)?;
            self.len += (deflate.total_out() - before) as usize;
            ensure!(self.len < self.output.len(), InvalidInput, "deflate's output outgrew its bound");
            if rest.is_empty() {
                return Ok(());
            }
        }
    }
}
