//! A member's contents from front to back, with their CRC-32 compared at the end. With
//! [checkpoints](crate::checkpoint), they can start in the middle, and be inflated on all cores.

use std::sync::Mutex;
use std::{fmt, io, iter, mem};

use array_core::Result;
use array_core::internal::parallel::{self, lock};
use array_core::internal::{Input, ensure};
use crc32fast::Hasher;

use super::inflater::Inflater;
use crate::checkpoint::{Checkpoint, SEGMENT_BYTES};

/// Contents are produced this much at a time, so that they are summed while they are in the cache.
const STEP_BYTES: usize = 256 << 10;

/// Reading this much more for the sake of a checksum takes a few milliseconds.
pub(super) const CHEAP_BYTES: u64 = 4 << 20;

/// A member's bytes in the archive, and what the directory says they hold.
#[derive(Clone, Debug)]
pub(super) struct Stored {
    pub(super) input: Input<'static>,
    pub(super) is_deflated: bool,
    pub(super) backend: array_deflate::Backend,
    pub(super) size: u64,
    pub(super) crc: u32,
}

/// A position in the contents, and the CRC-32 that those before it must have.
pub(super) struct ExpectedSum {
    pub(super) position: u64,
    pub(super) crc: u32,
}

/// A member's contents. They end where the directory claims, whatever a deflate stream holds.
pub(super) struct Contents {
    stored: Stored,
    inflater: Option<Inflater>,
    position: u64,
    sum: Hasher,
    has_failed: bool,
    /// Whether checkpoints have been looked for in vain.
    lacks_checkpoints: bool,
}

impl Contents {
    pub(super) fn new(stored: Stored) -> Self {
        Self::at(stored, 0, Checkpoint::default())
    }

    fn at(stored: Stored, segment: u64, Checkpoint { offset, crc }: Checkpoint) -> Self {
        let position = segment * SEGMENT_BYTES as u64;
        Self {
            inflater: stored.is_deflated.then(|| Inflater::new(stored.backend, offset, position)),
            stored,
            position,
            sum: Hasher::new_with_initial(crc),
            has_failed: false,
            lacks_checkpoints: false,
        }
    }

    pub(super) fn position(&self) -> u64 {
        self.position
    }

    pub(super) fn size(&self) -> u64 {
        self.stored.size
    }

    /// The sum at the first checkpoint that is not behind. The member's end counts as one if it is
    /// in the same segment.
    pub(super) fn next_checkpoint(&mut self) -> Result<Option<ExpectedSum>> {
        let segment = self.position.div_ceil(SEGMENT_BYTES as u64).max(1);
        match segment * SEGMENT_BYTES as u64 {
            position if position >= self.stored.size => {
                Ok(Some(ExpectedSum { position: self.stored.size, crc: self.stored.crc }))
            }
            position => {
                Ok(self.checkpoints(segment, segment)?.map(|found| ExpectedSum { position, crc: found[0].crc }))
            }
        }
    }

    /// `buffer` must not reach past the end.
    pub(super) fn fill(&mut self, buffer: &mut [u8]) -> Result<()> {
        ensure!(!self.has_failed, Io, "an earlier read failed");
        self.has_failed = true;
        // A distant source is read best from front to back.
        let may_share = buffer.len() >= 2 * SEGMENT_BYTES && !self.stored.input.is_distant() && parallel::threads() > 1;
        let next = segment_of(self.position) + 1;
        let checkpoints = match may_share {
            true => self.checkpoints(next, segment_of(self.position + buffer.len() as u64 - 1))?,
            false => None,
        };
        match checkpoints {
            Some(checkpoints) => self.fill_segments(buffer, next, &checkpoints)?,
            None => self.fill_in_order(buffer)?,
        }
        self.has_failed = false;
        self.compare_at_end()
    }

    fn fill_in_order(&mut self, buffer: &mut [u8]) -> Result<()> {
        for step in buffer.chunks_mut(STEP_BYTES) {
            match &mut self.inflater {
                Some(inflater) => inflater.fill(&self.stored.input, step)?,
                None => self.stored.input.read_exact(self.position, step)?,
            }
            self.pass(step);
        }
        Ok(())
    }

    /// `checkpoints` are those within `buffer`, from that of the segment `next` on. Each segment must arrive at the CRC
    /// with which the following one starts, so together they check as much as one pass would.
    fn fill_segments(&mut self, buffer: &mut [u8], next: u64, checkpoints: &[Checkpoint]) -> Result<()> {
        let stored = self.stored.clone();
        let (rest_of_own, later) = buffer.split_at_mut((next * SEGMENT_BYTES as u64 - self.position) as usize);
        let own = mem::replace(self, Self { has_failed: true, ..Self::new(stored.clone()) });
        let starts = (next..).zip(checkpoints).map(|(segment, &start)| Self::at(stored.clone(), segment, start));
        let parts = iter::once((own, rest_of_own)).chain(starts.zip(later.chunks_mut(SEGMENT_BYTES)));
        let last = Mutex::new(self);
        parallel::for_each(
            parts.enumerate(),
            checkpoints.len() + 1,
            || (),
            |(), (index, (mut contents, part))| {
                contents.fill_in_order(part)?;
                match checkpoints.get(index) {
                    Some(end) => contents.compare(end.crc)?,
                    None => **lock(&last) = Self { has_failed: true, ..contents },
                }
                Ok(())
            },
        )
    }

    fn checkpoints(&mut self, first: u64, last: u64) -> Result<Option<Vec<Checkpoint>>> {
        if self.lacks_checkpoints || !self.stored.is_deflated {
            return Ok(None);
        }
        let found = Checkpoint::read(&self.stored.input, self.stored.size, first, last)?;
        self.lacks_checkpoints = found.is_none();
        Ok(found)
    }

    /// Goes to any `offset` up to the end by the shortest way, which can leave the sum so far behind.
    pub(super) fn seek(&mut self, offset: u64) -> Result<()> {
        if offset < self.position {
            *self = Self { lacks_checkpoints: self.lacks_checkpoints, ..Self::new(self.stored.clone()) };
        }
        let segment = segment_of(offset);
        if segment > segment_of(self.position)
            && offset < self.stored.size
            && let Some(found) = self.checkpoints(segment, segment)?
        {
            *self = Self::at(self.stored.clone(), segment, found[0]);
        }
        self.skip_to(offset)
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
            self.stored.input.prefetch(iter::once(self.position..self.stored.input.len()));
        }
    }

    fn compare_at_end(&self) -> Result<()> {
        if self.position < self.stored.size { Ok(()) } else { self.compare(self.stored.crc) }
    }

    pub(super) fn compare(&self, stated: u32) -> Result<()> {
        let found = self.sum.clone().finalize();
        let is_right = found == stated || cfg!(fuzzing);
        ensure!(is_right, Corrupt, "wrong checksum: the CRC-32 is {found:08x}, but should be {stated:08x}");
        Ok(())
    }
}

fn segment_of(position: u64) -> u64 {
    position / SEGMENT_BYTES as u64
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
