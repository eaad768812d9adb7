//! Reads chunks while a writer moves them and gives their space to others.
//!
//! Where the writer counts its changes, a chunk was read rightly if the snapshot still holds afterwards. Only what is
//! not sure is read again, so a long read ends however often the writer commits.
//!
//! Without that count, a chunk is taken as right if the index has it in the same place afterwards. That fails for a chunk
//! which is being appended to: it moves at each flush, perhaps back to where it was. It is taken as right when two reads
//! give the same elements.

use std::hash::{BuildHasher, Hasher};
use std::ops::ControlFlow;
use std::sync::Arc;

use array_core::internal::parallel::{self, WORTHWHILE_BYTES};
use array_core::internal::{Context, Dims, Tile, Tiles};
use array_core::{Error, Result};
use foldhash::quality::FixedState;
use h5_format::chunk_entry::ChunkEntry;

use super::Follower;
use crate::objects::{Chunked, Dataset, Follow, decode_chunk};
use crate::store::{State, Store};
use crate::structure::{Cursor, is_marked_open};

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
    /// Whether the elements are sure without another look at the index.
    is_sure: bool,
    error: Option<Error>,
}

/// Breaks off if the dataset no longer has chunks of the tiles' shape.
pub(super) fn copy(follower: &Arc<Follower>, dataset: &Dataset, tiles: &Tiles) -> Result<ControlFlow<()>> {
    for window in tiles.batches(WINDOW) {
        let mut pending: Vec<_> = window.map(Pending::new).collect();
        while !pending.is_empty() {
            let mut has_other_layout = false;
            follower.clone().retry(&mut |snapshot| {
                let now = dataset.in_snapshot(snapshot)?;
                let chunked = now.chunked()?.filter(|chunked| Some(chunked.shape()) == dataset.chunk_shape());
                has_other_layout = chunked.is_none();
                match (chunked, snapshot.state()) {
                    (None, _) => Ok(!snapshot.has_counting_writer()),
                    (Some(chunked), Some(state)) if state.has_counting_writer() => {
                        read_while_state_holds(&now, chunked, state, &mut pending)
                    }
                    (Some(chunked), _) => read_and_confirm(&now, chunked, &mut pending),
                }
            })?;
            if has_other_layout {
                return Ok(ControlFlow::Break(()));
            }
        }
    }
    Ok(ControlFlow::Continue(()))
}

fn workers_for(chunked: &Chunked, chunks: usize) -> usize {
    if chunked.chunk_bytes().saturating_mul(chunks as u64) >= WORTHWHILE_BYTES { chunks } else { 1 }
}

/// Reads and drops tiles until the writer commits, and returns whether there were any.
fn read_while_state_holds(
    dataset: &Dataset,
    chunked: &Chunked,
    state: &State,
    pending: &mut Vec<Pending>,
) -> Result<bool> {
    let store = dataset.store();
    let fill = &dataset.stored()?.fill;
    let count = pending.len();
    let items = pending.iter_mut().take_while(|_| !state.is_outdated());
    let scratch = || (Cursor::default(), Vec::new());
    parallel::for_each(items, workers_for(chunked, count), scratch, |(cursor, scratch), item| {
        item.is_filled = false;
        item.look_up(store, chunked, true, cursor);
        let outcome = item.error.take().map_or_else(|| item.read(store, chunked, fill, Some(state), scratch), Err);
        if outcome.is_err() {
            item.is_sure = false;
            if state.check() || state.vouches_for(&outcome) {
                return outcome;
            }
        }
        Ok(())
    })?;
    pending.retain(|item| !item.is_sure);
    Ok(pending.len() < count)
}

/// Drops the tiles that this snapshot confirms, reads the others from it, and returns whether none is left.
fn read_and_confirm(dataset: &Dataset, chunked: &Chunked, pending: &mut Vec<Pending>) -> Result<bool> {
    let store = dataset.store();
    let fill = &dataset.stored()?.fill;
    // Only libhdf5 marks a file, and it changes an unfiltered chunk where it is.
    let plain_chunks_stay = is_marked_open(dataset.container().superblock());
    let mut cursor = Cursor::default();
    pending.retain_mut(|item| !item.look_up(store, chunked, plain_chunks_stay, &mut cursor));
    let workers = workers_for(chunked, pending.len());
    parallel::for_each(pending.iter_mut().filter(|item| item.error.is_none()), workers, Vec::new, |scratch, item| {
        item.error = item.read(store, chunked, fill, None, scratch).err();
        item.is_filled = item.error.is_none();
        Ok(())
    })?;
    pending.retain(|item| !item.is_sure);
    let holds = dataset.container().state().is_some_and(|state| state.check());
    pending.retain(|item| !(holds && item.is_filled && item.error.is_none()));
    pending.iter().find_map(|item| item.error.clone()).map_or(Ok(pending.is_empty()), Err)
}

impl<'t> Pending<'t> {
    fn new(tile: Tile<'t>) -> Self {
        Self { tile, location: Location::default(), is_filled: false, digest: None, is_sure: false, error: None }
    }

    /// Returns whether the chunk is still where the tile was filled from.
    fn look_up(&mut self, store: &Store, chunked: &Chunked, plain_chunks_stay: bool, cursor: &mut Cursor) -> bool {
        let found = chunked.find(store, cursor, self.tile.coordinates());
        self.error = found.as_ref().err().cloned();
        let Ok(entry) = found else { return false };
        let can_move = entry.is_some_and(|entry| !(plain_chunks_stay && is_plain(chunked, &entry)));
        let now = Location { entry, inside: can_move.then(|| chunked.edges().shape_inside(self.tile.coordinates())) };
        let before = std::mem::replace(&mut self.location, now);
        self.is_filled && before == self.location
    }

    /// Fills the tile from where the chunk was found. With the `state` of a writer that counts, the tile is sure if that
    /// still holds after the bytes are read.
    fn read(
        &mut self,
        store: &Store,
        chunked: &Chunked,
        fill: &[u8],
        state: Option<&State>,
        scratch: &mut Vec<u8>,
    ) -> Result<()> {
        let holds = || state.is_some_and(State::check);
        let Some(entry) = self.location.entry else { return self.tile.fill(fill).map(|()| self.is_sure = holds()) };
        let offset = store.base() + entry.address.0;
        let coordinates = Dims::from_slice(self.tile.coordinates());
        let place = || chunked.place(&coordinates, &entry);
        if self.location.inside.is_none() {
            return self.tile.read_from(store.input(), offset, scratch).context(place).map(|()| self.is_sure = holds());
        }
        let stored = store.input().read_in(offset, entry.size, scratch).context(place)?;
        // Decoding can take longer than the writer leaves between two commits.
        self.is_sure = holds();
        if state.is_some() && !self.is_sure {
            return Ok(());
        }
        let (bytes, _) =
            decode_chunk(&chunked.pipeline, &chunked.extent, &coordinates, stored, entry.filter_mask).context(place)?;
        self.tile.copy_from(&bytes)?;
        // A chunk that is full, and is read for the first time, will be confirmed by its place.
        if !self.is_sure && (self.location.inside.as_deref() != Some(chunked.shape()) || self.digest.is_some()) {
            let digest = Some(self.digest_of(&bytes, chunked.element_size() as usize)?);
            let is_repeated = std::mem::replace(&mut self.digest, digest) == digest;
            // Space that has been freed reads as zeros each time.
            self.is_sure = is_repeated && stored.iter().any(|&byte| byte != 0);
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

/// Whether a chunk is whole, unfiltered and without pointers.
fn is_plain(chunked: &Chunked, entry: &ChunkEntry) -> bool {
    !chunked.is_filtered(entry)
        && entry.size == chunked.chunk_bytes()
        && !chunked.pipeline.chunk().dtype().has_pointers()
}
