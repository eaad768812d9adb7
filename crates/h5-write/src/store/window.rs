//! How h5-read sees the writer's file, and learns which objects have changed under it.

use std::io;
use std::sync::{Arc, Mutex};

use array_core::internal::ensure;
use array_core::internal::parallel::lock;
use array_core::{Result, Source};
use foldhash::HashMap;
use h5_format::Address;
use h5_read::editing::{ViewOrigin, Watch};

use super::Disk;
use super::contents::Contents;
use super::opened::Opener;

/// When each object was last changed and freed. The times count views, and so start at 1.
type Changes = Mutex<HashMap<Address, Change>>;

#[derive(Clone, Copy, Default)]
struct Change {
    changed: u64,
    freed: u64,
}

/// What the writer's views need to know of the changes since each was made.
#[derive(Default)]
pub struct History {
    changes: Arc<Changes>,
    now: u64,
    has_entries: bool,
    /// The time of the last view before a rollback.
    rolled_back: u64,
    /// The reader of the latest views, until something changes.
    latest: Option<Opener>,
}

/// A view's place in the [`History`].
pub struct Moment {
    changes: Arc<Changes>,
    writer: u64,
    time: u64,
}

impl History {
    /// Follows a staging.
    pub fn latest_view(&mut self, writer: u64, disk: &Disk) -> Result<&Opener> {
        let latest = match self.latest.take() {
            Some(latest) => latest,
            None => {
                self.now += 1;
                Opener::new(disk.open_reader(Some(Moment { changes: self.changes.clone(), writer, time: self.now }))?)
            }
        };
        Ok(self.latest.insert(latest))
    }

    pub fn forget_latest_view(&mut self) {
        self.latest = None;
    }

    /// No earlier view stands for an object any more.
    pub fn roll_back(&mut self) {
        *self = Self { now: self.now, rolled_back: self.now, ..Self::default() };
    }

    pub fn has_views(&mut self) -> bool {
        self.forget_latest_view();
        Arc::strong_count(&self.changes) > 1
    }

    pub fn note_change(&mut self, object: Address) {
        self.note(object, |change, now| change.changed = now);
    }

    pub fn note_release(&mut self, object: Address) {
        self.note(object, |change, now| *change = Change { changed: now, freed: now });
    }

    /// Without a view, nothing needs to be remembered.
    fn note(&mut self, object: Address, update: impl FnOnce(&mut Change, u64)) {
        if self.has_views() {
            update(lock(&self.changes).entry(object).or_default(), self.now);
            self.has_entries = true;
        } else if std::mem::take(&mut self.has_entries) {
            self.changes = Arc::default();
        }
    }

    pub fn was_freed_since(&self, object: Address, time: u64) -> bool {
        time <= self.rolled_back || lock(&self.changes).get(&object).is_some_and(|change| change.freed >= time)
    }
}

/// The file with the overlay, up to where it ended when this was made.
pub struct Window {
    pub contents: Arc<Contents>,
    pub len: u64,
    /// `None` for the writer's own look-ups, which want the stored state of objects that have changed.
    pub moment: Option<Moment>,
}

impl Source for Window {
    fn len(&self) -> io::Result<u64> {
        Ok(self.len)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = self.len.saturating_sub(offset).min(buffer.len() as u64) as usize;
        match self.moment {
            Some(_) => self.contents.read(offset, &mut buffer[..count]),
            None => self.contents.read_for_writer(offset, &mut buffer[..count]),
        }?;
        Ok(count)
    }
}

impl Watch for Window {
    fn generation(&self) -> u64 {
        self.contents.generation()
    }

    fn check(&self, object: Address) -> Result<()> {
        let Some(Moment { changes, time, .. }) = &self.moment else { return Ok(()) };
        self.contents.check()?;
        let is_current = lock(changes).get(&object).is_none_or(|change| change.changed < *time);
        ensure!(is_current, InvalidInput, "the object has changed since this view was made; call `view` again");
        Ok(())
    }

    fn note_located(&self, dataset: Address) {
        if self.moment.is_some() {
            self.contents.note_located(dataset);
        }
    }

    fn origin(&self) -> Option<ViewOrigin> {
        self.moment.as_ref().map(|moment| ViewOrigin { writer: moment.writer, time: moment.time })
    }
}
