//! Storage that records what it is asked to do, can fail, and tells what a crash might leave.
//! `cargo xtask check crashes` uses it too.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use h5_write::Storage;

const SECTOR: u64 = 512;

#[derive(Clone)]
pub enum Operation {
    /// Within one sector, so all or nothing.
    Write(u64, Vec<u8>),
    SetLen(u64),
    Sync,
}

impl Operation {
    fn end(&self) -> u64 {
        match self {
            Self::Write(offset, bytes) => offset + bytes.len() as u64,
            Self::SetLen(len) => *len,
            Self::Sync => 0,
        }
    }

    fn apply(&self, image: &mut Vec<u8>) {
        match self {
            Self::Write(offset, bytes) => image.write_at(bytes, *offset).unwrap(),
            Self::SetLen(len) => Storage::set_len(image, *len).unwrap(),
            Self::Sync => {}
        }
    }
}

#[derive(Default)]
pub struct Record {
    pub operations: Vec<Operation>,
    /// The numbers of operations after the calls that changed or synced something.
    pub call_ends: Vec<usize>,
    pub image: Vec<u8>,
    pub calls: usize,
    pub bytes_read: usize,
    pub bytes_written: usize,
    /// The number of the call that fails, after doing half of its work.
    pub failing_call: Option<usize>,
    /// Every write fails that reaches beyond this length.
    pub capacity: Option<u64>,
    /// Every call fails.
    pub is_down: bool,
}

#[derive(Clone, Default)]
pub struct Recorder(Arc<Mutex<Record>>);

impl Recorder {
    /// Storage that has a file already.
    pub fn holding(image: Vec<u8>) -> Self {
        let operations = vec![Operation::Write(0, image.clone()), Operation::Sync];
        Self(Arc::new(Mutex::new(Record { operations, image, ..Record::default() })))
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.0.lock().unwrap()
    }

    fn call(&self, mut operations: Vec<Operation>) -> io::Result<()> {
        let record = &mut *self.record();
        let fitting =
            operations.iter().take_while(|operation| operation.end() <= record.capacity.unwrap_or(u64::MAX)).count();
        let is_chosen = record.is_down || record.failing_call == Some(record.calls);
        let fails = is_chosen || fitting < operations.len();
        record.calls += 1;
        operations.truncate(if is_chosen { fitting / 2 } else { fitting });
        operations.iter().for_each(|operation| operation.apply(&mut record.image));
        if !operations.is_empty() {
            record.operations.extend(operations);
            record.call_ends.push(record.operations.len());
        }
        if fails { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }
}

impl Storage for Recorder {
    fn len(&self) -> io::Result<u64> {
        Ok(self.record().image.len() as u64)
    }

    fn write_at(&mut self, mut bytes: &[u8], mut offset: u64) -> io::Result<()> {
        self.record().bytes_written += bytes.len();
        let mut sectors = Vec::new();
        while !bytes.is_empty() {
            let part = bytes.split_off(..bytes.len().min((SECTOR - offset % SECTOR) as usize)).unwrap();
            sectors.push(Operation::Write(offset, part.to_vec()));
            offset += part.len() as u64;
        }
        self.call(sectors)
    }

    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        self.record().bytes_read += bytes.len();
        self.call(Vec::new())?;
        self.record().image.read_at(bytes, offset)
    }

    fn set_len(&mut self, len: u64) -> io::Result<()> {
        self.call(vec![Operation::SetLen(len)])
    }

    fn sync(&mut self) -> io::Result<()> {
        self.call(vec![Operation::Sync])
    }
}

/// The file after a crash that follows `done`, or `None` before the first sync. `damage` may drop and reorder what was
/// not synced.
pub fn after_crash(done: &[Operation], damage: impl FnOnce(&mut Vec<&Operation>)) -> Option<Vec<u8>> {
    let (synced, unsynced) = done.split_at(done.iter().rposition(|operation| matches!(operation, Operation::Sync))?);
    let mut survivors = unsynced.iter().collect();
    damage(&mut survivors);
    let mut image = Vec::new();
    synced.iter().chain(survivors).for_each(|operation| operation.apply(&mut image));
    Some(image)
}
