//! The deflate encoder (RFC 1951) of both `.npz` and HDF5: `zlib-rs`, steered around what it does badly on arrays.

mod noise;
mod short_matches;

use std::ops::Range;

use miniz_oxide::deflate::core::{self as miniz, CompressorOxide, TDEFLFlush, TDEFLStatus};
use zlib_rs::{Deflate, DeflateFlush};

use crate::Result;
use crate::internal::{ensure, error};

/// The logarithm of [`WINDOW`].
pub const WINDOW_BITS: u8 = 15;

/// How far back a match can reach.
pub const WINDOW: usize = 1 << WINDOW_BITS;

/// Data that shrinks by more than this factor consists of long runs. There the middle levels of `zlib-rs` give up to
/// four times the size that zlib's do. [`RUNS_LEVEL`] does not, and such data is quick to deflate twice.
const RUNS_RATIO: usize = 32;
const RUNS_LEVEL: u32 = 7;

/// The room that [`Encoder::encode`] needs for `len` bytes.
pub fn bound(len: usize) -> usize {
    len + len / 8 + 64
}

/// Bytes to deflate, as a part of a stream.
#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    /// What the stream already holds, as far as matches may use it, then the bytes to deflate.
    pub bytes: &'a [u8],
    /// Where in `bytes` the latter start.
    pub start: usize,
    /// Whether the stream ends here.
    pub is_last: bool,
}

impl Part<'_> {
    fn narrowed(self, range: Range<usize>) -> Self {
        let is_last = self.is_last && range.end == self.bytes.len();
        Self { bytes: &self.bytes[..range.end], start: range.start, is_last }
    }

    fn fresh(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

/// Keeps a compressor for each level that it has used.
#[derive(Default)]
#[allow(missing_debug_implementations, reason = "the compressors have none")]
pub struct Encoder([Option<Deflate>; 10]);

impl Encoder {
    /// Writes blocks that end on a byte boundary, and returns their length. The `level` is zlib's, 0 to 9.
    pub fn encode(&mut self, part: Part<'_>, level: u32, output: &mut [u8]) -> Result<usize> {
        // Levels 1 and 2 of `zlib-rs` give up more size for speed than zlib's.
        let level = if level == 0 { 0 } else { level.max(3) };
        if (1..9).contains(&level) && short_matches::matter(part.fresh()) {
            return compress_with_short_matches(part, level, output);
        }
        let (mut done, mut len) = (part.start, 0);
        for noisy in noise::find(part.bytes, part.start) {
            if done < noisy.start {
                len += self.compress(part.narrowed(done..noisy.start), level, &mut output[len..])?;
            }
            done = noisy.end;
            len += store(part.narrowed(noisy), &mut output[len..]);
        }
        if done < part.bytes.len() || len == 0 {
            len += self.compress(part.narrowed(done..part.bytes.len()), level, &mut output[len..])?;
        }
        Ok(len)
    }

    fn compress(&mut self, part: Part<'_>, level: u32, output: &mut [u8]) -> Result<usize> {
        let len = self.compress_once(part, level, output)?;
        if !(4..RUNS_LEVEL).contains(&level) || len > part.fresh().len() / RUNS_RATIO {
            return Ok(len);
        }
        // The first try has left most of the output free.
        let (first, second) = output.split_at_mut(len);
        match self.compress_once(part, RUNS_LEVEL, second) {
            Ok(shorter) if shorter < len => {
                first[..shorter].copy_from_slice(&second[..shorter]);
                Ok(shorter)
            }
            _ => Ok(len),
        }
    }

    fn compress_once(&mut self, part: Part<'_>, level: u32, output: &mut [u8]) -> Result<usize> {
        let failed = |cause: zlib_rs::DeflateError| error!(InvalidInput, "deflate failed: {}", cause.as_str());
        let deflate = self.0[level as usize].get_or_insert_with(|| Deflate::new(level as i32, false, WINDOW_BITS));
        deflate.reset();
        if part.start > 0 {
            deflate.set_dictionary(&part.bytes[part.start.saturating_sub(WINDOW)..part.start]).map_err(failed)?;
        }
        let last_flush = if part.is_last { DeflateFlush::Finish } else { DeflateFlush::SyncFlush };
        let (mut rest, mut len) = (part.fresh(), 0);
        loop {
            // One call takes at most 4 GiB.
            let piece;
            (piece, rest) = rest.split_at(rest.len().min(1 << 30));
            let flush = if rest.is_empty() { last_flush } else { DeflateFlush::NoFlush };
            let before = deflate.total_out();
            deflate.compress(piece, &mut output[len..], flush).map_err(failed)?;
            len += (deflate.total_out() - before) as usize;
            ensure!(len < output.len(), InvalidInput, "deflate's output outgrew its bound");
            if rest.is_empty() {
                return Ok(len);
            }
        }
    }
}

/// `miniz_oxide` is slower than `zlib-rs`, and takes no history.
fn compress_with_short_matches(part: Part<'_>, level: u32, output: &mut [u8]) -> Result<usize> {
    let without_header = -i32::from(WINDOW_BITS);
    let mut state = CompressorOxide::new(miniz::create_comp_flags_from_zip_params(level as i32, without_header, 0));
    let flush = if part.is_last { TDEFLFlush::Finish } else { TDEFLFlush::Sync };
    let (status, read, len) = miniz::compress(&mut state, part.fresh(), output, flush);
    let is_whole = matches!(status, TDEFLStatus::Okay | TDEFLStatus::Done) && read == part.fresh().len();
    ensure!(is_whole && len < output.len(), InvalidInput, "deflate's output outgrew its bound");
    Ok(len)
}

/// Writes stored blocks (RFC 1951, 3.2.4).
fn store(part: Part<'_>, output: &mut [u8]) -> usize {
    let (mut left, mut len) = (part.fresh().len(), 0);
    for block in part.fresh().chunks(u16::MAX.into()) {
        left -= block.len();
        let [low, high] = (block.len() as u16).to_le_bytes();
        for bytes in [&[u8::from(part.is_last && left == 0), low, high, !low, !high], block] {
            output[len..][..bytes.len()].copy_from_slice(bytes);
            len += bytes.len();
        }
    }
    len
}
