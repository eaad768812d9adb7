//! Storage that records its changes, and tells what a power cut might leave of them.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use fastrand::Rng;
use h5_write::Storage;

/// A disk writes this much wholly or not at all.
const SECTOR: u64 = 512;
/// The random outcomes that are tried for the changes between two syncs.
const SHUFFLES: usize = 4;

#[derive(Clone)]
enum Change {
    Write(u64, Vec<u8>),
    SetLen(u64),
}

impl Change {
    fn apply(&self, image: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::Write(offset, bytes) => image.write_at(bytes, *offset),
            Self::SetLen(len) => Storage::set_len(image, *len),
        }
    }

    fn by_sector(&self) -> Vec<Self> {
        let Self::Write(start, bytes) = self else { return vec![self.clone()] };
        let (first, rest) = bytes.split_at(bytes.len().min((SECTOR - start % SECTOR) as usize));
        let offsets = (start + first.len() as u64..).step_by(SECTOR as usize);
        let parts = [(*start, first)].into_iter().chain(offsets.zip(rest.chunks(SECTOR as usize)));
        parts.map(|(offset, part)| Self::Write(offset, part.to_vec())).collect()
    }
}

/// The file at a sync, and the changes up to the next.
struct Interval {
    synced: Vec<u8>,
    changes: Vec<Change>,
}

impl Interval {
    fn after(&self, changes: &[Change]) -> io::Result<Vec<u8>> {
        let mut image = self.synced.clone();
        changes.iter().try_for_each(|change| change.apply(&mut image))?;
        Ok(image)
    }

    /// A cut after each call; then random shares of the sectors, in any order.
    fn outcomes(&self, rng: &mut Rng) -> io::Result<Vec<Vec<u8>>> {
        let mut images = Vec::from_iter((1..=self.changes.len()).map(|count| self.after(&self.changes[..count])));
        for _ in 0..SHUFFLES {
            let mut sectors = Vec::from_iter(self.changes.iter().flat_map(Change::by_sector));
            let share = rng.f64();
            sectors.retain(|_| rng.f64() < share);
            rng.shuffle(&mut sectors);
            images.push(self.after(&sectors));
        }
        images.into_iter().collect()
    }
}

struct Record {
    image: Vec<u8>,
    finished: Vec<Interval>,
    current: Interval,
}

#[derive(Clone)]
pub struct Recorder(Arc<Mutex<Record>>);

impl Recorder {
    pub fn new(image: Vec<u8>) -> Self {
        let current = Interval { synced: image.clone(), changes: Vec::new() };
        Self(Arc::new(Mutex::new(Record { image, finished: Vec::new(), current })))
    }

    /// The distinct files that a crash since the last call might have left.
    pub fn take_outcomes(&self, rng: &mut Rng) -> io::Result<Vec<Vec<u8>>> {
        let record = &mut *self.record();
        let mut images = record.current.outcomes(rng)?;
        for interval in record.finished.drain(..) {
            images.extend(interval.outcomes(rng)?);
        }
        images.sort();
        images.dedup();
        Ok(images)
    }

    /// What survives for certain.
    pub fn synced(&self) -> Vec<u8> {
        self.record().current.synced.clone()
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.0.lock().expect("no thread has panicked")
    }

    fn change(&self, change: Change) -> io::Result<()> {
        let record = &mut *self.record();
        change.apply(&mut record.image)?;
        record.current.changes.push(change);
        Ok(())
    }
}

impl Storage for Recorder {
    fn len(&self) -> io::Result<u64> {
        Storage::len(&self.record().image)
    }

    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        self.record().image.read_at(bytes, offset)
    }

    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.change(Change::Write(offset, bytes.to_vec()))
    }

    fn set_len(&mut self, len: u64) -> io::Result<()> {
        self.change(Change::SetLen(len))
    }

    fn sync(&mut self) -> io::Result<()> {
        let record = &mut *self.record();
        let next = Interval { synced: record.image.clone(), changes: Vec::new() };
        record.finished.push(std::mem::replace(&mut record.current, next));
        Ok(())
    }
}
