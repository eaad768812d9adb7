//! Small reads from a large Blosc, Blosc2 or bitshuffle chunk, which decode only the blocks that they need.
//!
//! From the second read on, the blocks stay in the cache. Copying from them is slower than from a whole chunk, and they are decoded on fewer
//! threads. So once a program walks through a chunk, or has made many reads from it, the rest is decoded too.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use array_core::Result;
use array_core::internal::{Input, Piece, Tile, zeroed_bytes};
use h5_filters::{PartialChunk, Scratch};
use h5_format::chunk_entry::ChunkEntry;

use super::chunked::Chunked;
use crate::store::{Key, Store};

/// A smaller chunk is decoded in less time than it takes to find its blocks and to keep them.
const MIN_CHUNK_BYTES: u64 = 256 << 10;

/// A read that needs more than this share of the blocks decodes all of them.
const MAX_SHARE: f32 = 0.75;

/// The first read from a chunk keeps no blocks if it needs at most this share of them.
const MAX_UNKEPT_SHARE: f32 = 0.125;

/// Finding a stretch of elements among the blocks costs about as much as decoding this many bytes.
const STRETCH_COST: u64 = 64;

/// The rest of a chunk is decoded once the reads' demand is above its size divided by this.
const DEMAND_DIVISOR: u64 = 16;

/// The blocks of a chunk, and what reads have asked of them.
struct Opened {
    chunk: PartialChunk,
    /// The cost of all stretches so far, and the bytes of the reads that went on where the one before had stopped.
    demand: AtomicU64,
    /// The element after the last read. `u64::MAX` is near none.
    last_end: AtomicU64,
}

/// The cache's entry. It is emptied when the whole chunk takes its place.
struct CachedBlocks(Option<Arc<Opened>>);

pub(super) enum Outcome {
    /// The tile is filled.
    Filled,
    /// This is the whole chunk, for the caller to copy from and to keep.
    Whole(Vec<u8>),
    /// The chunk has to be decoded in the usual way.
    Declined,
}

/// The way to one chunk's blocks.
pub(super) struct ChunkBlocks<'a> {
    chunked: &'a Chunked,
    store: &'a Store,
    entry: &'a ChunkEntry,
    key: Key,
}

impl<'a> ChunkBlocks<'a> {
    /// Returns nothing unless `piece` is a small part of a large chunk. From a distant source one request for all of
    /// the chunk is quicker than several, and a writer that is at work could change it between two of them.
    #[inline]
    pub fn of(chunked: &'a Chunked, store: &'a Store, entry: &'a ChunkEntry, piece: &Piece) -> Option<Self> {
        let suits = chunked.chunk_bytes() >= MIN_CHUNK_BYTES
            && piece.count().saturating_mul(chunked.element_size()) <= chunked.chunk_bytes() / 2
            && !store.input().is_distant()
            && !store.is_growing();
        suits.then(|| Self { chunked, store, entry, key: store.key(entry.address, chunked.owner.0) })
    }

    /// Fills `tile` and returns true, if all its blocks are in the cache.
    pub fn copy_cached(&self, tile: &mut Tile) -> Result<bool> {
        match self.cached() {
            Some(opened) if !self.is_in_demand(&opened) => self.copy(&opened, tile),
            _ => Ok(false),
        }
    }

    /// Decodes the blocks that `tile` needs. A chunk that gives an error is declined: decoding all of it tells one that
    /// is stored short from a damaged one, and reports the damage.
    pub fn read(&self, tile: &mut Tile, scratch: &mut Scratch) -> Result<Outcome> {
        let stored = self.store.input().window(self.store.base() + self.entry.address.0, self.entry.size);
        let Ok(stored) = stored else { return Ok(Outcome::Declined) };
        let Some(opened) = self.cached().or_else(|| self.open(&stored)) else { return Ok(Outcome::Declined) };
        let cache = &self.store.resources().data;
        let chunk = &opened.chunk;
        let keep = || cache.insert(self.key, CachedBlocks(Some(opened.clone())), chunk.weight());
        match self.needed_blocks(chunk, tile)?.filter(|_| !self.is_in_demand(&opened)) {
            // Often no other read follows, and keeping the blocks would make this one a third slower.
            Some(needed) if chunk.is_untouched() && share(&needed) <= MAX_UNKEPT_SHARE => {
                let mut stretches = Vec::new();
                self.for_each_stretch(tile, |bytes| stretches.push(bytes))?;
                let Ok(packed) = chunk.read_once(&stored, &stretches, scratch) else { return Ok(Outcome::Declined) };
                keep();
                self.note_read(&opened, tile);
                tile.copy_from_packed(&packed).map(|()| Outcome::Filled)
            }
            Some(needed) if chunk.decode(&stored, &needed, scratch).is_ok() => {
                keep();
                Ok(if self.copy(&opened, tile)? { Outcome::Filled } else { Outcome::Declined })
            }
            None if !chunk.is_untouched() => {
                cache.insert(self.key, CachedBlocks(None), 0);
                Ok(chunk.to_whole(&stored, scratch).map_or(Outcome::Declined, Outcome::Whole))
            }
            _ => Ok(Outcome::Declined),
        }
    }

    fn cached(&self) -> Option<Arc<Opened>> {
        self.store.resources().data.get::<CachedBlocks>(self.key)?.0.clone()
    }

    fn open(&self, stored: &Input) -> Option<Arc<Opened>> {
        let chunk = self.chunked.pipeline.open_blocks(stored, self.entry.filter_mask).ok()??;
        Some(Arc::new(Opened { chunk, demand: 0.into(), last_end: u64::MAX.into() }))
    }

    fn is_in_demand(&self, opened: &Opened) -> bool {
        opened.demand.load(Relaxed) > self.chunked.chunk_bytes() / DEMAND_DIVISOR
    }

    /// A flag for each block, unless `piece` needs most of them, or has so many stretches that the whole chunk is quicker.
    fn needed_blocks(&self, chunk: &PartialChunk, piece: &Piece) -> Result<Option<Vec<bool>>> {
        if !self.has_few_stretches(piece) {
            return Ok(None);
        }
        let mut flags = vec![false; chunk.block_count()];
        self.for_each_stretch(piece, |bytes| chunk.mark(bytes, &mut flags))?;
        Ok((share(&flags) <= MAX_SHARE).then_some(flags))
    }

    fn has_few_stretches(&self, piece: &Piece) -> bool {
        stretch_count(piece).saturating_mul(STRETCH_COST) <= self.chunked.chunk_bytes() / 2
    }

    /// Returns false if a block is missing.
    fn copy(&self, opened: &Opened, tile: &mut Tile) -> Result<bool> {
        if !self.has_few_stretches(tile) {
            return Ok(false);
        }
        let chunk = &opened.chunk;
        let size = self.chunked.element_size();
        let mut has_all = true;
        if !tile.fill_rows(|first, row| has_all = has_all && chunk.copy_to((first * size) as usize, row))? {
            let mut packed = zeroed_bytes(tile.count() * size)?;
            let mut filled = 0;
            self.for_each_stretch(tile, |bytes| {
                has_all = has_all && chunk.copy_to(bytes.start, &mut packed[filled..][..bytes.len()]);
                filled += bytes.len();
            })?;
            if has_all {
                tile.copy_from_packed(&packed)?;
            }
        }
        if has_all {
            self.note_read(opened, tile);
        }
        Ok(has_all)
    }

    fn note_read(&self, opened: &Opened, piece: &Piece) {
        let span = piece.span();
        let goes_on = opened.last_end.swap(span.end, Relaxed).abs_diff(span.start) < span.end - span.start;
        let walked = if goes_on { piece.count() * self.chunked.element_size() } else { 0 };
        opened.demand.fetch_add(stretch_count(piece) * STRETCH_COST + walked, Relaxed);
    }

    /// Visits the bytes of the chunk that `piece` takes, in the order of its runs.
    fn for_each_stretch(&self, piece: &Piece, mut visit: impl FnMut(Range<usize>)) -> Result<()> {
        let size = self.chunked.element_size();
        piece.for_each_run(|whole| {
            for run in whole.split(if whole.step == 1 { whole.count } else { 1 }) {
                visit((run.stored * size) as usize..(run.stored_end() * size) as usize);
            }
            Ok(())
        })
    }
}

/// The share of the blocks whose flag is set.
fn share(flags: &[bool]) -> f32 {
    flags.iter().filter(|&&is_set| is_set).count() as f32 / flags.len() as f32
}

/// How many stretches of adjacent elements `piece` takes from its chunk.
fn stretch_count(piece: &Piece) -> u64 {
    let (_, run) = piece.inner_run();
    piece.count() / if run.step == 1 { run.count } else { 1 }
}
