//! A raw deflate stream (RFC 1951), inflated into the caller's buffers.

use std::ops::Range;

use array_core::Result;
use array_core::internal::deflate::WINDOW_BITS;
use array_core::internal::{Input, bail, ensure, error};
use zlib_rs::{Inflate, InflateFlush, Status};

/// Reads start small, since often only a header is wanted, and grow to a size that stays in the cache.
const READ_BYTES: Range<u64> = 4 << 10..256 << 10;

pub(super) struct Inflater {
    state: Inflate,
    buffer: Vec<u8>,
    unread: Range<usize>,
}

impl Inflater {
    pub(super) fn new() -> Self {
        Self { state: Inflate::new(false, WINDOW_BITS), buffer: Vec::new(), unread: 0..0 }
    }

    /// Fills `output` with what comes next of the stream in `input`.
    pub(super) fn fill(&mut self, input: &Input<'_>, mut output: &mut [u8]) -> Result<()> {
        while !output.is_empty() {
            if self.unread.is_empty() {
                self.refill(input)?;
            }
            let before = (self.state.total_in(), self.state.total_out());
            let status = self.state.decompress(&self.buffer[self.unread.clone()], output, InflateFlush::NoFlush);
            let (read, written) = (self.state.total_in() - before.0, self.state.total_out() - before.1);
            let status = status.map_err(|cause| {
                let (why, offset) =
                    (self.state.error_message().unwrap_or(cause.as_str()), input.start() + before.0 + read);
                error!(Corrupt, "the deflate stream is damaged before offset {offset}: {why}")
            })?;
            self.unread.start += read as usize;
            output = &mut output[written as usize..];
            if status == Status::StreamEnd && !output.is_empty() {
                bail!(Corrupt, "it inflates to {} bytes, fewer than the directory claims", self.state.total_out());
            }
            ensure!(read > 0 || written > 0, Corrupt, "the deflate stream is cut short");
        }
        Ok(())
    }

    fn refill(&mut self, input: &Input<'_>) -> Result<()> {
        let offset = self.state.total_in();
        let most = READ_BYTES.end.max(input.merge_gap().saturating_mul(4));
        let count = offset.saturating_mul(4).clamp(READ_BYTES.start, most).min(input.len() - offset) as usize;
        self.buffer.resize(count, 0);
        input.read_exact(offset, &mut self.buffer)?;
        self.unread = 0..count;
        Ok(())
    }
}
