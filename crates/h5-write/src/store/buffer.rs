//! Gathers the small writes at the end of a file into large ones, and holds those that the storage has refused.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use super::{Medium, Storage};

const CAPACITY: u64 = 512 << 10;
/// A write or a gap of this size is not worth a copy.
const LARGE: u64 = 128 << 10;

pub struct Buffered {
    pub medium: Medium,
    /// The length of the storage.
    len: u64,
    /// Nothing from here on was ever written to the storage, so gaps in `tail` are rightly zero.
    tail_start: u64,
    tail: Vec<u8>,
    has_unsynced: bool,
    /// The writes that wait for the storage to work again, oldest first, each with its offset.
    backlog: VecDeque<(u64, Vec<u8>)>,
    /// A write that failed may have made the storage longer than `len`.
    may_be_longer: bool,
}

/// Copies what `part`, which belongs at `part_start`, has for `buffer`, which was read from `offset`.
fn lay_over(part_start: u64, part: &[u8], offset: u64, buffer: &mut [u8]) {
    let from = part.get(offset.saturating_sub(part_start) as usize..).unwrap_or_default();
    let to = buffer.get_mut(part_start.saturating_sub(offset) as usize..).unwrap_or_default();
    let common = from.len().min(to.len());
    to[..common].copy_from_slice(&from[..common]);
}

impl Buffered {
    pub fn new(medium: Medium, len: u64) -> Self {
        Self {
            medium,
            len,
            tail_start: len,
            tail: Vec::new(),
            has_unsynced: false,
            backlog: VecDeque::new(),
            may_be_longer: false,
        }
    }

    pub fn in_memory() -> Self {
        Self::new(Medium::Memory(Vec::new()), 0)
    }

    pub fn stored_len(&self) -> u64 {
        self.len
    }

    fn tail_end(&self) -> u64 {
        self.tail_start + self.tail.len() as u64
    }

    pub fn backlog_bytes(&self) -> usize {
        self.backlog.iter().map(|(_, bytes)| bytes.len()).sum()
    }

    pub fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
    }

    /// Reads see the bytes even after an error, and [`drain`](Self::drain) tries again to store them.
    pub fn write(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let end = offset + bytes.len() as u64;
        if end <= self.tail_start {
            return self.write_through(offset, bytes);
        }
        let is_small = (bytes.len() as u64) < LARGE;
        let is_near = (self.tail_start..self.tail_end() + LARGE).contains(&offset) && end <= self.tail_start + CAPACITY;
        let mut pushed = Ok(());
        if !(is_small && is_near) {
            pushed = self.push_tail();
            if !is_small || offset < self.tail_start {
                self.tail_start = self.tail_start.max(end);
                return pushed.and(self.write_through(offset, bytes));
            }
            self.tail_start = offset;
        }
        pushed.and(self.tail.write_at(bytes, offset - self.tail_start))
    }

    fn write_through(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let is_queued = self.has_backlog();
        let stored = if is_queued { Ok(()) } else { self.store(offset, bytes) };
        if is_queued || stored.is_err() {
            self.backlog.push_back((offset, bytes.to_vec()));
        }
        stored
    }

    fn store(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.has_unsynced = true;
        self.medium.storage_mut().write_at(bytes, offset).inspect_err(|_| self.may_be_longer = true)?;
        self.len = self.len.max(offset + bytes.len() as u64);
        Ok(())
    }

    fn push_tail(&mut self) -> io::Result<()> {
        let mut tail = std::mem::take(&mut self.tail);
        let pushed = self.write_through(self.tail_start, &tail);
        self.tail_start += tail.len() as u64;
        tail.clear();
        self.tail = tail;
        pushed
    }

    /// Hands everything to the storage.
    pub fn drain(&mut self) -> io::Result<()> {
        while let Some((offset, bytes)) = self.backlog.pop_front() {
            self.store(offset, &bytes).inspect_err(|_| self.backlog.push_front((offset, bytes.clone())))?;
        }
        self.push_tail()
    }

    /// Forgets the writes to `range` that have not reached the storage.
    fn cancel(&mut self, range: &Range<u64>) {
        for (offset, mut bytes) in std::mem::take(&mut self.backlog) {
            let position = |bound: u64| bound.saturating_sub(offset).min(bytes.len() as u64) as usize;
            let cancelled = position(range.start)..position(range.end);
            if cancelled.is_empty() {
                self.backlog.push_back((offset, bytes));
                continue;
            }
            let after = (offset + cancelled.end as u64, bytes.split_off(cancelled.end));
            bytes.truncate(cancelled.start);
            self.backlog.extend([(offset, bytes), after].into_iter().filter(|(_, bytes)| !bytes.is_empty()));
        }
        let position = |bound: u64| bound.saturating_sub(self.tail_start).min(self.tail.len() as u64) as usize;
        let cancelled = position(range.start)..position(range.end);
        if cancelled.end == self.tail.len() {
            self.tail.truncate(cancelled.start)
        } else {
            self.tail[cancelled].fill(0)
        }
    }

    fn exact_len(&mut self) -> io::Result<u64> {
        if self.may_be_longer {
            self.len = self.medium.storage().len()?;
            self.may_be_longer = false;
        }
        Ok(self.len)
    }

    /// Makes `range` read as zeros. A failure is not tried again.
    pub fn zero(&mut self, range: Range<u64>) -> io::Result<()> {
        self.cancel(&range);
        let stored = range.start..range.end.min(self.exact_len()?).min(self.tail_start);
        if stored.is_empty() { Ok(()) } else { self.medium.zero(stored) }
    }

    /// Drops all from `len` on.
    pub fn truncate(&mut self, len: u64) -> io::Result<()> {
        self.cancel(&(len..u64::MAX));
        if len < self.exact_len()? {
            self.resize(len)?;
        }
        self.tail_start = self.tail_start.min(len);
        Ok(())
    }

    /// Hands everything to the storage, and gives that at least the length `len`.
    pub fn extend_to(&mut self, len: u64) -> io::Result<()> {
        self.drain()?;
        if len > self.exact_len()? { self.resize(len) } else { Ok(()) }
    }

    /// Comes before other processes write below the offset `end`, where no gap may then be filled with zeros.
    pub fn share_up_to(&mut self, end: u64) -> io::Result<()> {
        self.extend_to(end)?;
        self.tail_start = self.tail_start.max(end);
        Ok(())
    }

    /// Has the next sync cover what another process has written.
    pub fn note_foreign_write(&mut self) {
        self.has_unsynced = true;
    }

    fn resize(&mut self, len: u64) -> io::Result<()> {
        self.has_unsynced |= len > self.len;
        self.medium.storage_mut().set_len(len).inspect_err(|_| self.may_be_longer = true)?;
        self.len = len;
        Ok(())
    }

    /// What was never written reads as zeros.
    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let stored_len = self.len.min(self.tail_start).saturating_sub(offset).min(bytes.len() as u64);
        let (stored, rest) = bytes.split_at_mut(stored_len as usize);
        if !stored.is_empty() {
            self.medium.storage().read_at(stored, offset)?;
        }
        rest.fill(0);
        self.backlog.iter().for_each(|(start, part)| lay_over(*start, part, offset, bytes));
        lay_over(self.tail_start, &self.tail, offset, bytes);
        Ok(())
    }

    /// Costs nothing if nothing was written since the last time.
    pub fn sync(&mut self) -> io::Result<()> {
        self.drain()?;
        if self.has_unsynced {
            self.medium.storage_mut().sync()?;
            self.has_unsynced = false;
        }
        Ok(())
    }

    pub fn publish(&mut self, durably: bool) -> io::Result<()> {
        self.drain()?;
        self.medium.publish(durably)?;
        self.has_unsynced &= !durably;
        Ok(())
    }
}
