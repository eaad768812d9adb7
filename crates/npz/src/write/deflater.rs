//! One deflate stream (RFC 1951) from many cores.
//!
//! The contents are cut at fixed offsets. Each piece is deflated by itself, with the window before it as dictionary,
//! and ends on a byte boundary, so that the pieces in a row are one stream, whatever the threads and the writes were.
//! In a large member, a piece that starts at a [checkpoint](crate::checkpoint) has no dictionary.

use std::io::Write;

use array_core::Result;
use array_core::internal::{ensure, parallel, reserve};
use array_deflate::{AnyEncoder, Backend, Part, WINDOW, bound};
use crc32fast::Hasher;

use crate::checkpoint::{Checkpoint, END, MIN_MEMBER_BYTES, SEGMENT_BYTES};

const PIECE_BYTES: usize = SEGMENT_BYTES / 2;

/// How many pieces are gathered before they are deflated. The first batch tells whether the member is large.
const BATCH_PIECES: usize = 48;

#[derive(Debug)]
pub(super) struct Deflater<'b> {
    level: u32,
    backend: Backend,
    /// The window of what is already deflated, then what is not.
    buffer: &'b mut Vec<u8>,
    window_len: usize,
    written: Written,
}

/// What has gone to the sink.
#[derive(Debug, Default)]
struct Written {
    /// The size of the contents before deflating.
    size: u64,
    sum: Hasher,
    stream_len: u64,
    checkpoints: Vec<Checkpoint>,
}

struct Piece {
    stream: Vec<u8>,
    size: usize,
    sum: Hasher,
    starts_segment: bool,
}

impl Written {
    fn add(&mut self, piece: &Piece) {
        if piece.starts_segment {
            self.checkpoints.push(Checkpoint { offset: self.stream_len, crc: self.sum.clone().finalize() });
        }
        self.size += piece.size as u64;
        self.sum.combine(&piece.sum);
        self.stream_len += piece.stream.len() as u64;
    }
}

impl<'b> Deflater<'b> {
    pub(super) fn new(level: u32, backend: Backend, buffer: &'b mut Vec<u8>) -> Result<Self> {
        ensure!(level <= 9, InvalidInput, "the deflate level is 0 to 9, not {level}");
        buffer.clear();
        Ok(Self { level, backend, buffer, window_len: 0, written: Written::default() })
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
            self.window_len = WINDOW;
            bytes = later;
        }
    }

    /// Something must have been written. Returns its CRC-32.
    pub(super) fn finish(mut self, sink: &mut (dyn Write + Send)) -> Result<u32> {
        self.deflate_batch(true, sink)?;
        let Written { size, sum, checkpoints, .. } = self.written;
        if !checkpoints.is_empty() {
            for (segment, checkpoint) in (0..).zip(checkpoints).skip(1) {
                sink.write_all(&checkpoint.record(segment, size))?;
            }
            sink.write_all(&END)?;
        }
        Ok(sum.finalize())
    }

    fn deflate_batch(&mut self, is_last: bool, sink: &mut (dyn Write + Send)) -> Result<()> {
        let Self { level, backend, window_len, ref mut written, .. } = *self;
        let buffer = &self.buffer[..];
        let is_large = written.size + buffer.len() as u64 >= MIN_MEMBER_BYTES;
        let deflate = |encoder: &mut AnyEncoder, start: usize| {
            let end = buffer.len().min(start + PIECE_BYTES);
            let starts_segment = is_large && (start - window_len).is_multiple_of(SEGMENT_BYTES);
            let known = if starts_segment { start } else { 0 };
            // The records of a large member follow its last piece.
            let is_last = is_last && !is_large && end == buffer.len();
            let mut stream = vec![0; bound(end - start)];
            let mut sum = Hasher::new();
            let len =
                encoder.encode(Part { bytes: &buffer[known..end], start: start - known, is_last }, level, &mut stream);
            stream.truncate(len);
            sum.update(&buffer[start..end]);
            Ok(Piece { stream, size: end - start, sum, starts_segment })
        };
        let starts = (window_len..buffer.len()).step_by(PIECE_BYTES);
        parallel::map_in_order(
            starts,
            BATCH_PIECES,
            || AnyEncoder::new(backend),
            deflate,
            |piece| {
                written.add(&piece);
                Ok(sink.write_all(&piece.stream)?)
            },
        )
    }
}
