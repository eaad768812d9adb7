//! Keeps the open chunks of all datasets within one budget, and sees to those that were stored without their filters.

use std::collections::{BTreeMap, BTreeSet};

use array_core::Result;

use super::dataset::Dataset;
use super::objects::{Found, Objects};
use super::{File, SlotId};

/// What the datasets of one file hold back.
#[derive(Default)]
pub struct CacheAccount {
    bytes: BTreeMap<SlotId, usize>,
    total: usize,
    with_parked_chunks: BTreeSet<SlotId>,
}

impl CacheAccount {
    pub fn forget(&mut self, id: SlotId) {
        self.total -= self.bytes.remove(&id).unwrap_or(0);
        self.with_parked_chunks.remove(&id);
    }

    /// Each dataset keeps within the budget by itself. This makes the others yield to the one that was just written.
    pub fn make_room_for(&mut self, written: SlotId, objects: &mut Objects, file: &mut File) -> Result<()> {
        let emptied = self.empty_others(written, objects, file);
        file.disk.defer_io(emptied)
    }

    fn empty_others(&mut self, written: SlotId, objects: &mut Objects, file: &mut File) -> Result<()> {
        self.note(written, objects);
        while self.total > file.disk.budget().chunk_cache()
            && let Some(&other) = self.bytes.keys().find(|&&id| id != written)
        {
            // Without pending changes, its chunks are all stored, and its views can stay valid.
            let is_stored = objects.pending(Found::Known(other)).is_none();
            match objects.loaded_dataset_mut(other) {
                Some(dataset) if is_stored => dataset.chunked()?.drop_cache(),
                _ => objects.change_dataset(other, file)?.chunked()?.empty_cache(&mut file.disk)?,
            }
            self.note(other, objects);
        }
        Ok(())
    }

    pub fn note(&mut self, id: SlotId, objects: &Objects) {
        let Some(chunked) = objects.loaded_dataset(Found::Known(id)).and_then(Dataset::as_chunked) else { return };
        let now = chunked.cached_bytes();
        let before = if now > 0 { self.bytes.insert(id, now) } else { self.bytes.remove(&id) };
        self.total = self.total + now - before.unwrap_or(0);
        match chunked.has_parked_chunks() {
            true => self.with_parked_chunks.insert(id),
            false => self.with_parked_chunks.remove(&id),
        };
    }

    /// Comes before a flush. Until the file is finished, chunks stay parked where a lossy filter or a view needs that.
    pub fn unpark_chunks(&mut self, objects: &mut Objects, file: &mut File) -> Result<()> {
        let is_finishing = file.disk.is_finishing();
        if self.with_parked_chunks.is_empty() || (!is_finishing && objects.has_views()) {
            return Ok(());
        }
        for id in self.with_parked_chunks.clone() {
            let Some(dataset) = objects.loaded_dataset_mut(id) else { continue };
            if is_finishing || !dataset.chunked()?.pipeline.may_be_lossy() {
                objects.change_dataset(id, file)?.store_chunks(file)?;
                self.note(id, objects);
            }
        }
        Ok(())
    }
}
