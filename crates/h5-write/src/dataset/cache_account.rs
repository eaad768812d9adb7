//! Keeps the open chunks of all datasets within one budget, and sees to those that were stored without their filters.

use std::collections::{BTreeMap, BTreeSet};

use array_core::Result;

use super::Storage;
use crate::Writer;
use crate::object::{Found, ObjectId};

/// What the datasets of one file hold back.
#[derive(Default)]
pub struct CacheAccount {
    bytes: BTreeMap<ObjectId, usize>,
    total: usize,
    with_parked_chunks: BTreeSet<ObjectId>,
}

impl CacheAccount {
    pub fn forget(&mut self, id: ObjectId) {
        self.total -= self.bytes.remove(&id).unwrap_or(0);
        self.with_parked_chunks.remove(&id);
    }
}

impl Writer {
    /// Each dataset keeps within the budget by itself. This makes the others yield to the one that was just written.
    pub(super) fn account_for_cache(&mut self, written: ObjectId) -> Result<()> {
        self.note_cache(written);
        while self.cache.total > self.file.disk.chunk_cache
            && let Some(&other) = self.cache.bytes.keys().find(|&&id| id != written)
        {
            // Without pending changes, its chunks are all stored, and its views can stay valid.
            let is_stored = self.objects.pending(Found::Known(other)).is_none();
            match self.objects.loaded_dataset_mut(other).filter(|_| is_stored) {
                Some(dataset) => dataset.chunked()?.drop_cache(),
                None => {
                    self.objects.change_dataset(other, &mut self.file)?.chunked()?.empty_cache(&mut self.file.disk)?
                }
            }
            self.note_cache(other);
        }
        Ok(())
    }

    pub(crate) fn note_cache(&mut self, id: ObjectId) {
        let storage = self.objects.loaded_dataset(Found::Known(id)).map(|dataset| &dataset.storage);
        let Some(Storage::Chunked(chunked)) = storage else { return };
        let now = chunked.cached_bytes();
        let before = if now > 0 { self.cache.bytes.insert(id, now) } else { self.cache.bytes.remove(&id) };
        self.cache.total = self.cache.total + now - before.unwrap_or(0);
        match chunked.has_parked_chunks() {
            true => self.cache.with_parked_chunks.insert(id),
            false => self.cache.with_parked_chunks.remove(&id),
        };
    }

    /// Comes before a flush. Until the file is finished, chunks stay parked where a lossy filter or a view needs that.
    pub(crate) fn unpark_chunks(&mut self) -> Result<()> {
        let is_finishing = self.file.disk.is_finishing;
        if self.cache.with_parked_chunks.is_empty() || (!is_finishing && self.objects.history.has_views()) {
            return Ok(());
        }
        for id in self.cache.with_parked_chunks.clone() {
            let Some(dataset) = self.objects.loaded_dataset_mut(id) else { continue };
            if is_finishing || !dataset.chunked()?.pipeline.may_be_lossy() {
                self.objects.change_dataset(id, &mut self.file)?.store_chunks(&mut self.file)?;
                self.note_cache(id);
            }
        }
        Ok(())
    }
}
