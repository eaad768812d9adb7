//! Reads parts of a deflated member, and goes on to the next checksum where that costs little.

use array_core::Result;

use super::contents::{CHEAP_BYTES, Contents, ExpectedSum, Stored};
use crate::checkpoint::SEGMENT_BYTES;

/// The most that is kept of what was inflated only for the sake of a checksum.
const MAX_AHEAD_BYTES: u64 = 32 << 20;

#[derive(Debug)]
pub(super) struct Cursor {
    contents: Contents,
    /// The last bytes before the position of `contents`, which a read that goes on from the last one will want.
    ahead: Vec<u8>,
    /// Whether bytes were handed out since a checksum was last compared.
    owes_check: bool,
    /// How far the present read has gone through the contents.
    travelled: u64,
}

impl Cursor {
    pub(super) fn new(stored: Stored) -> Self {
        Self { contents: Contents::new(stored), ahead: Vec::new(), owes_check: false, travelled: 0 }
    }

    pub(super) fn read(&mut self, mut offset: u64, mut buffer: &mut [u8]) -> Result<()> {
        let end = self.contents.position();
        if offset < end
            && let Some(start) = offset.checked_sub(end - self.ahead.len() as u64)
        {
            let ready = &self.ahead[start as usize..];
            let now;
            (now, buffer) = buffer.split_at_mut(ready.len().min(buffer.len()));
            now.copy_from_slice(&ready[..now.len()]);
            offset += now.len() as u64;
        }
        if buffer.is_empty() {
            return Ok(());
        }
        // A jump to a checkpoint leaves the sum so far behind.
        if offset < end || offset >= end.next_multiple_of(SEGMENT_BYTES as u64) {
            self.check_segment()?;
        }
        self.ahead = Vec::new();
        let position = self.contents.position();
        self.travelled += offset.checked_sub(position).unwrap_or(offset) + buffer.len() as u64;
        self.owes_check = true;
        self.contents.seek(offset)?;
        self.contents.fill(buffer)
    }

    /// Ends a read by comparing the next checksum, if that is near. `is_verified` says whether the member's own checksum
    /// has been compared before. Returns whether this call compared it.
    pub(super) fn settle(&mut self, is_verified: bool) -> Result<bool> {
        self.check_segment()?;
        let travelled = std::mem::take(&mut self.travelled);
        if !self.owes_check {
            return Ok(false);
        }
        let size = self.contents.size();
        let rest = size - self.contents.position();
        let is_near_end = rest <= MAX_AHEAD_BYTES.min(size / 4);
        if rest > CHEAP_BYTES && (is_verified || !(is_near_end || travelled >= size / 2)) {
            return Ok(false);
        }
        if rest <= MAX_AHEAD_BYTES { self.read_ahead(rest) } else { self.contents.skip_to(size) }?;
        self.owes_check = false;
        Ok(true)
    }

    /// Goes on to the next checkpoint and compares the sum there, if the member has one.
    fn check_segment(&mut self) -> Result<()> {
        if self.owes_check
            && let Some(ExpectedSum { position, crc }) = self.contents.next_checkpoint()?
        {
            self.read_ahead(position - self.contents.position())?;
            self.contents.compare(crc)?;
            self.owes_check = false;
        }
        Ok(())
    }

    fn read_ahead(&mut self, len: u64) -> Result<()> {
        self.ahead = vec![0; len as usize];
        self.contents.fill(&mut self.ahead)
    }
}
