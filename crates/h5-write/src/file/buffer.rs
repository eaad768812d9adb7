//! Gathers the small writes at the end of a file into large ones.

use std::io;

use array_core::{Error, Result};

use super::Storage;

const CAPACITY: u64 = 512 << 10;
/// A write or a gap of this size is not worth a copy.
const LARGE: u64 = 128 << 10;

pub struct Buffered {
    storage: Box<dyn Storage>,
    /// The length of the storage.
    len: u64,
    /// Nothing from here on was ever written to the storage, so gaps in `tail` are rightly zero.
    tail_start: u64,
    tail: Vec<u8>,
    has_unsynced: bool,
    /// After a failed write or sync nothing is known of the storage, so it is never touched again.
    failure: Option<Error>,
}

impl Buffered {
    pub fn new(storage: Box<dyn Storage>) -> Self {
        Self { storage, len: 0, tail_start: 0, tail: Vec::new(), has_unsynced: false, failure: None }
    }

    pub fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    pub fn fail(&mut self, error: &Error) {
        self.failure.get_or_insert_with(|| error.clone());
    }

    fn attempt(&mut self, action: impl FnOnce(&mut dyn Storage) -> io::Result<()>) -> Result<()> {
        self.check()?;
        action(&mut *self.storage).map_err(Error::from).inspect_err(|error| self.fail(error))
    }

    fn tail_end(&self) -> u64 {
        self.tail_start + self.tail.len() as u64
    }

    pub fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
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
        Ok(self.tail.write_at(bytes, offset - self.tail_start)?)
    }

    fn write_through(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        self.has_unsynced = true;
        self.len = self.len.max(offset + bytes.len() as u64);
        self.attempt(|storage| storage.write_at(bytes, offset))
    }

    fn drain(&mut self) -> Result<()> {
        let mut tail = std::mem::take(&mut self.tail);
        self.write_through(self.tail_start, &tail)?;
        self.tail_start += tail.len() as u64;
        tail.clear();
        self.tail = tail;
        Ok(())
    }

    /// Hands everything to the storage, and makes that at least `len` long.
    pub fn settle(&mut self, len: u64) -> Result<()> {
        self.drain()?;
        if len > self.len {
            (self.len, self.has_unsynced) = (len, true);
            self.attempt(|storage| storage.extend_to(len))?;
        }
        Ok(())
    }

    /// What was never written reads as zeros.
    pub fn read(&mut self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let end = offset + bytes.len() as u64;
        if end > self.tail_start.min(self.len) {
            self.settle(end)?;
        }
        self.attempt(|storage| storage.read_at(bytes, offset))
    }

    /// Costs nothing if nothing was written since the last time.
    pub fn sync(&mut self) -> Result<()> {
        self.drain()?;
        if std::mem::take(&mut self.has_unsynced) { self.attempt(|storage| storage.sync()) } else { Ok(()) }
    }

    pub fn publish(&mut self, durably: bool) -> Result<()> {
        self.drain()?;
        self.has_unsynced &= !durably;
        self.attempt(|storage| storage.publish(durably))
    }

    pub fn as_vec(&mut self) -> Option<&mut Vec<u8>> {
        self.storage.as_vec()
    }
}
