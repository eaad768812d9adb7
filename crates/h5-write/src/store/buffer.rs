//! Gathers the small writes at the end of a file into large ones, and holds those that the storage has refused.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use array_core::internal::{BulkWriter, parallel, scratch_bytes};

use super::write_behind::WriteBehind;
use super::{Medium, Storage};

/// The tail goes to the storage in parts that end at a multiple of this, which lets the kernel cache them in large pages.
const CAPACITY: u64 = 1 << 20;
/// A write or a gap of this size is not worth a copy.
const LARGE: u64 = 128 << 10;
/// If another thread stores the tail meanwhile, the copy pays up to this size.
const MAX_COPIED: u64 = 512 << 10;

/// Copies of this many bytes in all are worth a second thread.
const MIN_SHARED_COPIES: u64 = 4 << 20;

/// Bytes that are to be copied, by their offsets in the storage.
pub struct Transfer {
    pub from: u64,
    pub to: u64,
    pub len: u64,
}

pub struct Buffered {
    /// The part before the tail that is on its way to the storage. It has to be dropped before the medium's lock is.
    behind: Option<WriteBehind>,
    pub medium: Medium,
    /// The length of the storage.
    len: u64,
    /// Nothing from here on was ever written to the storage, so gaps in `tail` are rightly zero.
    tail_start: u64,
    tail: Vec<u8>,
    /// The memory of an earlier part that went behind, for the next tail.
    spare: Vec<u8>,
    /// Why such a part is in the backlog, until a write has reported it.
    unreported: Option<io::Error>,
    has_unsynced: bool,
    /// The writes that wait for the storage to work again, oldest first, each with its offset.
    backlog: VecDeque<(u64, Vec<u8>)>,
    /// A write that failed, or the preparation for one, may have made the storage longer than `len`.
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
            behind: None,
            spare: Vec::new(),
            unreported: None,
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
        let written = self.gather_or_store(offset, bytes);
        self.unreported.take().map_or(written, Err)
    }

    fn gather_or_store(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let len = bytes.len() as u64;
        let end = offset + len;
        if end <= self.tail_start {
            return self.write_through(offset, bytes);
        }
        let is_small = len < LARGE || (len <= MAX_COPIED && self.file_to_write_behind().is_some());
        let is_near = (self.tail_start..self.tail_end() + LARGE).contains(&offset);
        let mut pushed = Ok(());
        if !(is_small && is_near) {
            pushed = self.push_tail();
            if !is_small || offset < self.tail_start {
                self.tail_start = self.tail_start.max(end);
                return pushed.and(self.write_through(offset, bytes));
            }
            self.tail_start = offset;
        }
        if end - self.tail_start >= LARGE {
            // Each doubling would copy the tail, and touch new pages for it.
            _ = self.tail.try_reserve((CAPACITY as usize).saturating_sub(self.tail.len()));
        }
        let boundary = (self.tail_start + 1).next_multiple_of(CAPACITY);
        if end <= boundary {
            return pushed.and(self.tail.write_at(bytes, offset - self.tail_start));
        }
        let (before, after) = bytes.split_at(boundary.saturating_sub(offset) as usize);
        self.tail.write_at(before, offset.min(boundary) - self.tail_start)?;
        pushed = pushed.and(self.push_full_tail());
        pushed.and(self.gather_or_store(offset.max(boundary), after))
    }

    fn file_to_write_behind(&self) -> Option<&BulkWriter> {
        self.medium.bulk_writer().filter(|_| !self.has_backlog() && parallel::threads() > 1)
    }

    /// More is likely to follow, so another thread stores this part if one can.
    fn push_full_tail(&mut self) -> io::Result<()> {
        self.await_behind();
        let is_worthwhile = BulkWriter::suits(self.tail.len());
        let Some(file) = is_worthwhile.then(|| self.file_to_write_behind().cloned()).flatten() else {
            return self.push_tail();
        };
        let full = std::mem::replace(&mut self.tail, std::mem::take(&mut self.spare));
        let offset = self.tail_start;
        self.tail_start += full.len() as u64;
        self.behind = Some(WriteBehind::start(file, offset, full));
        Ok(())
    }

    /// Comes before anything else is done to the storage.
    fn await_behind(&mut self) {
        let Some(behind) = self.behind.take() else { return };
        let offset = behind.offset;
        let (mut bytes, outcome) = behind.finish();
        match self.note_write(offset + bytes.len() as u64, outcome) {
            Ok(()) => {
                bytes.clear();
                self.spare = bytes;
            }
            Err(error) => {
                self.backlog.push_back((offset, bytes));
                self.unreported = Some(error);
            }
        }
    }

    fn write_through(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.await_behind();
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
        let end = offset + bytes.len() as u64;
        let is_bulk = end > self.len && BulkWriter::suits(bytes.len());
        let outcome = match is_bulk.then(|| self.medium.bulk_writer()).flatten() {
            Some(file) => file.write_at(bytes, offset),
            None => self.medium.storage_mut().write_at(bytes, offset),
        };
        self.note_write(end, outcome)
    }

    fn note_write(&mut self, end: u64, outcome: io::Result<()>) -> io::Result<()> {
        self.has_unsynced = true;
        outcome.inspect_err(|_| self.may_be_longer = true)?;
        self.len = self.len.max(end);
        Ok(())
    }

    /// Makes the copies in any order, each with one write. None overlaps another or itself.
    pub fn copy_within(&mut self, transfers: &[Transfer]) -> array_core::Result<()> {
        let is_much = transfers.iter().map(|transfer| transfer.len).sum::<u64>() >= MIN_SHARED_COPIES;
        if let Some(file) = is_much.then(|| self.medium.bulk_writer().cloned()).flatten() {
            self.share_up_to(transfers.iter().map(|Transfer { from, to, len }| from.max(to) + len).fold(0, u64::max))?;
            self.has_unsynced = true;
            // Writes to one file take turns in the kernel, so one thread reads while the other writes.
            return parallel::for_each(transfers.iter(), 2, Vec::new, |buffer, transfer| {
                Ok(file.copy_within(transfer.from, transfer.to, scratch_bytes(buffer, transfer.len)?)?)
            });
        }
        let mut buffer = Vec::new();
        transfers.iter().try_for_each(|transfer| {
            let bytes = scratch_bytes(&mut buffer, transfer.len)?;
            self.read(transfer.from, bytes)?;
            Ok(self.write(transfer.to, bytes)?)
        })
    }

    /// See [`Storage::prepare_growth`].
    pub fn prepare_growth(&mut self, len: u64) -> io::Result<()> {
        self.may_be_longer |= matches!(self.medium, Medium::Other(_));
        self.medium.storage_mut().prepare_growth(len)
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
        self.await_behind();
        self.unreported = None;
        while let Some((offset, bytes)) = self.backlog.pop_front() {
            self.store(offset, &bytes).inspect_err(|_| self.backlog.push_front((offset, bytes.clone())))?;
        }
        self.push_tail()
    }

    /// Forgets the writes to `range` that have not reached the storage.
    fn cancel(&mut self, range: &Range<u64>) {
        self.await_behind();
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
        if !self.has_backlog() {
            self.unreported = None;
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

    /// Comes before other processes or threads write below the offset `end`, where no gap may then be filled with zeros.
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
        self.behind.iter().for_each(|part| lay_over(part.offset, part.bytes(), offset, bytes));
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
