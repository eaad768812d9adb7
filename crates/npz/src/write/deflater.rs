//! One deflate stream (RFC 1951) from many cores.
//!
//! The contents are cut at fixed offsets. Each piece is deflated by itself, with the window before it as dictionary,
//! and ends on a byte boundary, so that the pieces in a row are one stream, whatever the threads and the writes were.

use std::io::Write;

use array_core::Result;
use array_core::internal::{ensure, parallel, reserve};
use array_deflate::{AnyEncoder, Backend, Part, WINDOW, bound};

const PIECE_BYTES: usize = 512 << 10;

/// How many pieces are gathered before they are deflated.
const BATCH_PIECES: usize = 48;

#[derive(Debug)]
pub(super) struct Deflater<'b> {
    level: u32,
    backend: Backend,
    /// The window of what is already deflated, then what is not.
    buffer: &'b mut Vec<u8>,
    window_len: usize,
}

impl<'b> Deflater<'b> {
    pub(super) fn new(level: u32, backend: Backend, buffer: &'b mut Vec<u8>) -> Result<Self> {
        ensure!(level <= 9, InvalidInput, "the deflate level is 0 to 9, not {level}");
        buffer.clear();
        Ok(Self { level, backend, buffer, window_len: 0 })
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
            self.deflate_batch(false, sink)?;
            self.buffer.drain(..self.buffer.len() - WINDOW);
            (self.window_len, bytes) = (WINDOW, later);
        }
    }

    /// Something must have been written.
    pub(super) fn finish(self, sink: &mut (dyn Write + Send)) -> Result<()> {
        self.deflate_batch(true, sink)
    }

    fn deflate_batch(&self, ends_stream: bool, sink: &mut (dyn Write + Send)) -> Result<()> {
        let buffer = &self.buffer[..];
        let deflate = |encoder: &mut AnyEncoder, start: usize| {
            let end = buffer.len().min(start + PIECE_BYTES);
            let piece = Part { bytes: &buffer[..end], start, is_last: ends_stream && end == buffer.len() };
            let mut output = vec![0; bound(end - start)];
            let len = encoder.encode(piece, self.level, &mut output);
            output.truncate(len);
            Ok(output)
        };
        let starts = (self.window_len..buffer.len()).step_by(PIECE_BYTES);
        let encoder = || AnyEncoder::new(self.backend);
        parallel::map_in_order(starts, BATCH_PIECES, encoder, deflate, |piece| Ok(sink.write_all(&piece)?))
    }
}
