//! Reads chunks while a writer moves them and gives their space to others.
//!
//! A chunk was read rightly if the index has it in the same place afterwards. That fails for a chunk which is being
//! appended to: it moves at each flush, perhaps back to where it was. It is sure when two reads give the same elements.
//! Only what is not sure is read again, so a long read ends however fast the writer is.

use std::hash::{BuildHasher, Hasher};
use std::sync::Arc;

use array_core::internal::parallel::{self, WORTHWHILE_BYTES};
use array_core::internal::{Context, Dims, Tile, Tiles, error};
use array_core::{Error, Result};
use foldhash::quality::FixedState;
use h5_format::chunk_entry::ChunkEntry;

use super::Follower;
use crate::objects::{Chunked, Dataset, Follow, decode_chunk};
use crate::store::Store;
use crate::structure::Cursor;

/// The chunks that are looked up in one snapshot.
const WINDOW: u64 = 4096;

/// Where a snapshot has a chunk.
#[derive(Clone, Default, PartialEq)]
struct Location {
    entry: Option<ChunkEntry>,
    /// The part of it that lies inside the dataset, if the chunk moves when that grows.
    inside: Option<Dims>,
}

/// A tile whose elements are not sure yet.
struct Pending<'t> {
    tile: Tile<'t>,
    location: Location,
    /// Whether the tile holds what was read from there.
    is_filled: bool,
    /// A hash of the elements that the last decoded chunk gave.
    digest: Option<u64>,
    is_repeated: bool,
    error: Option<Error>,
}

pub(super) fn copy(follower: &Arc<Follower>, dataset: &Dataset, tiles: &Tiles) -> Result<()> {
    for window in tiles.batches(WINDOW) {
        let mut pending: Vec<_> = window.map(Pending::new).collect();
        follower.clone().retry(&mut |snapshot| read_round(&dataset.in_snapshot(snapshot)?, &mut pending))?;
    }
    Ok(())
}

/// Drops the tiles that this snapshot confirms, reads the others from it, and returns whether none is left.
fn read_round(dataset: &Dataset, pending: &mut Vec<Pending>) -> Result<bool> {
    let chunked = dataset.chunked()?.ok_or_else(|| error!(Corrupt, "it has no chunks"))?;
    let store = dataset.store();
    let fill = &dataset.stored()?.fill;
    let mut cursor = Cursor::default();
    pending.retain_mut(|item| !item.look_up(store, chunked, &mut cursor));
    let is_worthwhile = chunked.chunk_bytes().saturating_mul(pending.len() as u64) >= WORTHWHILE_BYTES;
    let workers = if is_worthwhile { pending.len() } else { 1 };
    parallel::for_each(pending.iter_mut().filter(|item| item.error.is_none()), workers, Vec::new, |scratch, item| {
        item.error = item.read(store, chunked, fill, scratch).err();
        item.is_filled = item.error.is_none();
        Ok(())
    })?;
    pending.retain(|item| !(item.is_filled && item.is_repeated));
    pending.iter().find_map(|item| item.error.clone()).map_or(Ok(pending.is_empty()), Err)
}

impl<'t> Pending<'t> {
    fn new(tile: Tile<'t>) -> Self {
        Self { tile, location: Location::default(), is_filled: false, digest: None, is_repeated: false, error: None }
    }

    /// Returns whether the chunk is still where the tile was filled from.
    fn look_up(&mut self, store: &Store, chunked: &Chunked, cursor: &mut Cursor) -> bool {
        let found = chunked.find(store, cursor, self.tile.coordinates());
        self.error = found.as_ref().err().cloned();
        let Ok(entry) = found else { return false };
        let can_move = entry.is_some_and(|entry| !is_plain(chunked, &entry));
        let now = Location { entry, inside: can_move.then(|| chunked.edges().shape_inside(self.tile.coordinates())) };
        let before = std::mem::replace(&mut self.location, now);
        self.is_filled && before == self.location
    }

    fn read(&mut self, store: &Store, chunked: &Chunked, fill: &[u8], scratch: &mut Vec<u8>) -> Result<()> {
        let Some(entry) = self.location.entry else { return self.tile.fill(fill) };
        let offset = store.base() + entry.address.0;
        let coordinates = Dims::from_slice(self.tile.coordinates());
        let place = || chunked.place(&coordinates, &entry);
        if is_plain(chunked, &entry) {
            return self.tile.read_from(store.input(), offset, scratch).context(place);
        }
        let stored = store.input().read_in(offset, entry.size, scratch).context(place)?;
        let (bytes, _) =
            decode_chunk(&chunked.pipeline, &chunked.extent, &coordinates, stored, entry.filter_mask).context(place)?;
        self.tile.copy_from(&bytes)?;
        // A chunk that is full, and is read for the first time, will be confirmed by its place.
        if self.location.inside.as_deref() != Some(chunked.shape()) || self.digest.is_some() {
            let digest = Some(self.digest_of(&bytes, chunked.element_size() as usize)?);
            self.is_repeated = std::mem::replace(&mut self.digest, digest) == digest;
        }
        Ok(())
    }

    fn digest_of(&self, chunk: &[u8], element_size: usize) -> Result<u64> {
        let mut hasher = FixedState::default().build_hasher();
        self.tile.for_each_run(|run| {
            for stretch in run.split(if run.step == 1 { run.count } else { 1 }) {
                hasher.write(
                    &chunk[stretch.stored as usize * element_size..stretch.stored_end() as usize * element_size],
                );
            }
            Ok(())
        })?;
        Ok(hasher.finish())
    }
}

/// Whether a chunk is whole, unfiltered and without pointers. Writers change such a chunk where it is.
fn is_plain(chunked: &Chunked, entry: &ChunkEntry) -> bool {
    !chunked.is_filtered(entry)
        && entry.size == chunked.chunk_bytes()
        && !chunked.pipeline.chunk().dtype().has_pointers()
}
