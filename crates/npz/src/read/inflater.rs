//! A raw deflate stream (RFC 1951), inflated into the caller's buffers.

use std::ops::Range;

use array_core::Result;
use array_core::internal::{Input, bail, ensure};
use array_deflate::{AnyDecoder, Backend, Damage, MAX_MATCH, Output, Stop, WINDOW};

/// Reads start small, since often only a header is wanted, and grow to a size that stays in the cache.
const READ_BYTES: Range<u64> = 4 << 10..256 << 10;

/// The most that is inflated at a time.
const STEP_BYTES: usize = 128 << 10;

pub(super) struct Inflater {
    decoder: AnyDecoder,
    /// The last bytes that were read of the stream, and how many of them the decoder has used.
    deflated: Vec<u8>,
    used: usize,
    /// The part of the stream that has been read.
    read: Range<u64>,
    /// The window, then the last bytes that were inflated, of which `ready` have not been handed out.
    inflated: Vec<u8>,
    ready: Range<usize>,
    inflated_so_far: u64,
}

impl Inflater {
    /// Starts at `offset` in the stream, which is where the first `position` bytes of the contents end.
    pub(super) fn new(backend: Backend, offset: u64, position: u64) -> Self {
        Self {
            decoder: AnyDecoder::new(backend),
            deflated: Vec::new(),
            used: 0,
            read: offset..offset,
            inflated: Vec::new(),
            ready: 0..0,
            inflated_so_far: position,
        }
    }

    /// Fills `output` with what comes next of the stream in `input`.
    pub(super) fn fill(&mut self, input: &Input<'_>, mut output: &mut [u8]) -> Result<()> {
        while !output.is_empty() {
            if self.ready.is_empty() {
                self.make_room(output.len());
                self.inflate_some(input)?;
            }
            let now;
            (now, output) = output.split_at_mut(self.ready.len().min(output.len()));
            now.copy_from_slice(&self.inflated[self.ready.start..][..now.len()]);
            self.ready.start += now.len();
        }
        Ok(())
    }

    fn make_room(&mut self, wanted: usize) {
        let kept = self.ready.end.min(WINDOW);
        self.inflated.copy_within(self.ready.end - kept..self.ready.end, 0);
        self.ready = kept..kept;
        let len = kept + wanted.clamp(kept, STEP_BYTES) + MAX_MATCH;
        self.inflated.resize(len.max(self.inflated.len()), 0);
    }

    /// What goes wrong after the first byte is left for the next call, since nobody may ask for that much.
    fn inflate_some(&mut self, input: &Input<'_>) -> Result<()> {
        loop {
            let mut unused = &self.deflated[self.used..];
            let mut output = Output { bytes: &mut self.inflated, position: self.ready.end };
            let stop = self.decoder.decode(&mut unused, &mut output);
            self.used = self.deflated.len() - unused.len();
            self.ready.end = output.position;
            self.inflated_so_far += self.ready.len() as u64;
            match stop {
                _ if !self.ready.is_empty() => return Ok(()),
                Ok(Stop::NeedsInput) => self.read_more(input)?,
                Ok(Stop::NeedsRoom) => unreachable!("there is room for the longest match"),
                Ok(Stop::Finished) => {
                    bail!(Corrupt, "it inflates to {} bytes, fewer than the directory claims", self.inflated_so_far)
                }
                Err(Damage(why)) => {
                    let offset = input.start() + self.read.end - unused.len() as u64;
                    bail!(Corrupt, "the deflate stream is damaged at offset {offset}: {why}")
                }
            }
        }
    }

    fn read_more(&mut self, input: &Input<'_>) -> Result<()> {
        let offset = self.read.end;
        let most = READ_BYTES.end.max(input.merge_gap().saturating_mul(4));
        let wanted = (offset - self.read.start).saturating_mul(4).clamp(READ_BYTES.start, most);
        let count = wanted.min(input.len() - offset) as usize;
        ensure!(count > 0, Corrupt, "the deflate stream is cut short");
        self.deflated.copy_within(self.used.., 0);
        let kept = self.deflated.len() - std::mem::take(&mut self.used);
        self.deflated.resize(kept + count, 0);
        self.read.end += count as u64;
        input.read_exact(offset, &mut self.deflated[kept..])
    }
}
