//! A member's contents from front to back, with their CRC-32 compared at the end.

use std::{fmt, io};

use array_core::Result;
use array_core::internal::{Input, ensure};
use crc32fast::Hasher;

use super::inflater::Inflater;

/// Contents are produced this much at a time, so that they are summed while they are in the cache.
const STEP_BYTES: usize = 256 << 10;

/// A member's bytes in the archive, and what the directory says they hold.
#[derive(Clone, Debug)]
pub(super) struct Stored {
    pub(super) input: Input<'static>,
    pub(super) is_deflated: bool,
    pub(super) backend: array_deflate::Backend,
    pub(super) size: u64,
    pub(super) crc: u32,
}

/// Never gives more than the directory claims, whatever a deflate stream holds.
pub(super) struct Contents {
    stored: Stored,
    inflater: Option<Inflater>,
    position: u64,
    sum: Hasher,
    has_failed: bool,
}

impl Contents {
    pub(super) fn new(stored: Stored) -> Self {
        Self {
            inflater: stored.is_deflated.then(|| Inflater::new(stored.backend)),
            stored,
            position: 0,
            sum: Hasher::new(),
            has_failed: false,
        }
    }

    pub(super) fn position(&self) -> u64 {
        self.position
    }

    /// `buffer` must not reach past the end.
    pub(super) fn fill(&mut self, buffer: &mut [u8]) -> Result<()> {
        ensure!(!self.has_failed, Io, "an earlier read failed");
        self.has_failed = true;
        for step in buffer.chunks_mut(STEP_BYTES) {
            match &mut self.inflater {
                Some(inflater) => inflater.fill(&self.stored.input, step)?,
                None => self.stored.input.read_exact(self.position, step)?,
            }
            self.pass(step);
        }
        self.has_failed = false;
        self.compare_at_end()
    }

    /// Moves past the next bytes. By itself, this is for a member that is not deflated and was read some other way.
    pub(super) fn pass(&mut self, bytes: &[u8]) {
        self.sum.update(bytes);
        self.position += bytes.len() as u64;
    }

    /// `offset` must lie between the position and the end.
    pub(super) fn skip_to(&mut self, offset: u64) -> Result<()> {
        let step = |position: u64| (offset - position).min(STEP_BYTES as u64) as usize;
        let mut scratch = vec![0; step(self.position)];
        while self.position < offset {
            self.fill(&mut scratch[..step(self.position)])?;
        }
        Ok(())
    }

    /// Reads what is left, and compares the checksum.
    pub(super) fn finish(mut self) -> Result<()> {
        self.announce_rest();
        self.skip_to(self.stored.size)?;
        self.compare_at_end()
    }

    /// Lets a distant source fetch ahead, where it is known what will be read.
    pub(super) fn announce_rest(&self) {
        if self.position == 0 || !self.stored.is_deflated {
            self.stored.input.prefetch(std::iter::once(self.position..self.stored.input.len()));
        }
    }

    fn compare_at_end(&self) -> Result<()> {
        let (found, stated) = (self.sum.clone().finalize(), self.stored.crc);
        let is_right = self.position < self.stored.size || found == stated || cfg!(fuzzing);
        ensure!(is_right, Corrupt, "wrong checksum: the CRC-32 is {found:08x}, but should be {stated:08x}");
        Ok(())
    }
}

impl io::Read for Contents {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (self.stored.size - self.position).min(buffer.len() as u64) as usize;
        self.fill(&mut buffer[..count])?;
        Ok(count)
    }
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Contents(at {} of {})", self.position, self.stored.size)
    }
}
