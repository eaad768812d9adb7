//! Gathers the small writes at the end of a file into large ones.

use std::io;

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
        Self { medium, len, tail_start: len, tail: Vec::new(), has_unsynced: false }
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

    pub fn write(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let end = offset + bytes.len() as u64;
        if end <= self.tail_start {
            return self.write_through(offset, bytes);
        }
        let is_small = (bytes.len() as u64) < LARGE;
        let is_near = (self.tail_start..self.tail_end() + LARGE).contains(&offset) && end <= self.tail_start + CAPACITY;
        if !(is_small && is_near) {
            self.drain()?;
            if !is_small || offset < self.tail_start {
                self.tail_start = self.tail_start.max(end);
                return self.write_through(offset, bytes);
            }
            self.tail_start = offset;
        }
        self.tail.write_at(bytes, offset - self.tail_start)
    }

    fn write_through(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        self.has_unsynced = true;
        self.len = self.len.max(offset + bytes.len() as u64);
        self.medium.storage_mut().write_at(bytes, offset)
    }

    pub fn drain(&mut self) -> io::Result<()> {
        let mut tail = std::mem::take(&mut self.tail);
        self.write_through(self.tail_start, &tail)?;
        self.tail_start += tail.len() as u64;
        tail.clear();
        self.tail = tail;
        Ok(())
    }

    /// Hands everything to the storage, and gives that the length `len`.
    pub fn set_len(&mut self, len: u64) -> io::Result<()> {
        self.drain()?;
        if len != self.len {
            self.len = len;
            self.has_unsynced = true;
            self.medium.storage_mut().set_len(len)?;
        }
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
        lay_over(self.tail_start, &self.tail, offset, bytes);
        Ok(())
    }

    /// Costs nothing if nothing was written since the last time.
    pub fn sync(&mut self) -> io::Result<()> {
        self.drain()?;
        if std::mem::take(&mut self.has_unsynced) { self.medium.storage_mut().sync() } else { Ok(()) }
    }

    pub fn publish(&mut self, durably: bool) -> io::Result<()> {
        self.drain()?;
        self.has_unsynced &= !durably;
        self.medium.publish(durably)
    }
}
