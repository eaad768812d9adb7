//! One deflate stream (RFC 1951) from many cores.
//!
//! The contents are cut at fixed offsets. Each piece is deflated by itself, with the window before it as dictionary,
//! and ends on a byte boundary, so that the pieces in a row are one stream, whatever the threads and the writes were.

use std::io::Write;

use array_core::Result;
use array_core::internal::{ensure, error, parallel, reserve};
use zlib_rs::{Deflate, DeflateFlush};

use crate::WINDOW_BITS;

const WINDOW_BYTES: usize = 1 << WINDOW_BITS;
const PIECE_BYTES: usize = 512 << 10;

/// How many pieces are gathered before they are deflated.
const BATCH_PIECES: usize = 48;

/// A piece that shrinks by more than this factor consists of long runs.
const RUNS_RATIO: usize = 32;

#[derive(Debug)]
pub(super) struct Deflater<'b> {
    level: i32,
    /// The window of what is already deflated, then what is not.
    buffer: &'b mut Vec<u8>,
    window_len: usize,
}

impl<'b> Deflater<'b> {
    pub(super) fn new(level: u32, buffer: &'b mut Vec<u8>) -> Result<Self> {
        ensure!(level <= 9, InvalidInput, "the deflate level is 0 to 9, not {level}");
        buffer.clear();
        // Level 1 of zlib-rs has fixed Huffman codes only, and compresses far worse than zlib's.
        Ok(Self { level: if level == 1 { 2 } else { level as i32 }, buffer, window_len: 0 })
    }

    pub(super) fn write(&mut self, mut bytes: &[u8], sink: &mut (dyn Write + Send)) -> Result<()> {
        loop {
            let room = self.window_len + BATCH_PIECES * PIECE_BYTES - self.buffer.len();
            let (now, later) = bytes.split_at(room.min(bytes.len()));
            reserve(self.buffer, now.len())?;
            self.buffer.extend_from_slice(now);
            // A full batch waits too, since only what follows tells that it is not the last.
            if later.is_empty() {
                return Ok(());
            }
            self.deflate_batch(DeflateFlush::SyncFlush, sink)?;
            self.buffer.drain(..self.buffer.len() - WINDOW_BYTES);
            (self.window_len, bytes) = (WINDOW_BYTES, later);
        }
    }

    /// Something must have been written.
    pub(super) fn finish(self, sink: &mut (dyn Write + Send)) -> Result<()> {
        self.deflate_batch(DeflateFlush::Finish, sink)
    }

    fn deflate_batch(&self, last_flush: DeflateFlush, sink: &mut (dyn Write + Send)) -> Result<()> {
        let buffer = &self.buffer[..];
        let deflate = |(): &mut (), start: usize| {
            let end = buffer.len().min(start + PIECE_BYTES);
            let flush = if end == buffer.len() { last_flush } else { DeflateFlush::SyncFlush };
            deflate_piece(&buffer[start.saturating_sub(WINDOW_BYTES)..start], &buffer[start..end], self.level, flush)
        };
        let starts = (self.window_len..buffer.len()).step_by(PIECE_BYTES);
        parallel::map_in_order(starts, BATCH_PIECES, || (), deflate, |deflated| Ok(sink.write_all(&deflated)?))
    }
}

/// On long runs, the middle levels of zlib-rs give up to four times the size that zlib's do. Its level 7 does not, and
/// such pieces are quick to deflate twice.
fn deflate_piece(window: &[u8], piece: &[u8], level: i32, flush: DeflateFlush) -> Result<Vec<u8>> {
    let first = deflate_once(window, piece, level, flush)?;
    if !(4..=6).contains(&level) || first.len() > piece.len() / RUNS_RATIO {
        return Ok(first);
    }
    Ok(std::cmp::min_by_key(first, deflate_once(window, piece, 7, flush)?, Vec::len))
}

/// The compressor is a new one, so that nothing of a thread's earlier pieces can show in the output.
fn deflate_once(window: &[u8], piece: &[u8], level: i32, flush: DeflateFlush) -> Result<Vec<u8>> {
    let failed = |cause: zlib_rs::DeflateError| error!(Io, "deflate failed: {}", cause.as_str());
    let mut state = Deflate::new(level, false, WINDOW_BITS);
    if !window.is_empty() {
        state.set_dictionary(window).map_err(failed)?;
    }
    let mut output = vec![0; piece.len() + piece.len() / 8 + 64];
    state.compress(piece, &mut output, flush).map_err(failed)?;
    ensure!(state.total_out() < output.len() as u64, Io, "deflate's output outgrew its bound");
    output.truncate(state.total_out() as usize);
    Ok(output)
}
