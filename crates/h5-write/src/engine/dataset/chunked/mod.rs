//! Chunked storage: gathers elements into chunks, and encodes them on all cores in a fixed order.

mod cache;
mod encoded;
mod encoder;
mod partial;
mod resize;
mod store;
mod write;

use std::collections::BTreeMap;

use array_core::Result;
use array_core::internal::{Dims, ensure};
use h5_filters::{Codec, Pipeline};
use h5_format::chunk_entry::EntryFormat;
use h5_format::message::Dataspace;
use h5_format::message::layout::Chunking;

use self::cache::ChunkCache;
pub use self::encoded::EncodedChunks;
pub use self::encoder::ChunkEncoder;
use self::store::ChunkStore;
pub use self::store::positions_in;
use super::Elements;
use crate::engine::Staging;
use crate::index::ChunkGrid;
use crate::store::{Disk, Epoch, Format};

/// The bytes of chunks that are being encoded or wait for their turn to be written.
const PIPELINE_BYTES: usize = 16 << 20;
/// Below this, filters are not worth waking a thread.
const PARALLEL_BYTES: u64 = 32 << 10;

pub struct Chunked {
    pub pipeline: Pipeline,
    pub store: ChunkStore,
    cache: ChunkCache,
    /// The weight above which the cache is emptied.
    budget: usize,
    /// Incomplete chunks that went to the file with their filters skipped, for a view, or so that a lossy filter
    /// sees each value once. The number is that of the elements still missing.
    parked: BTreeMap<Dims, u64>,
    /// Filters that were taken over from another file may be missing here, or only able to decode.
    pub may_lack_encoder: bool,
    /// Whether chunks are stored as soon as the extent takes them in.
    pub allocates_early: bool,
    /// A bit for each axis at whose end another writer may have left chunks that are stored short.
    unchecked_axes: u32,
    since_flush: SinceFlush,
}

/// What has happened to a dataset since the last flush, as far as readers that follow the file are concerned.
struct SinceFlush {
    epoch: Epoch,
    /// The shape at that flush, or a larger one.
    extent: Dims,
    /// Whether any element within that shape was written.
    has_overwritten: bool,
}

impl Chunked {
    pub fn new(pipeline: Pipeline, space: &Dataspace, format: Format, disk: &Disk) -> Self {
        let chunking = Chunking::new(pipeline.chunk().shape().into(), pipeline.chunk().dtype().size() as u64);
        Self::with(pipeline, chunking, space, Some(format), disk)
    }

    pub fn stored(pipeline: Pipeline, chunking: Chunking, space: &Dataspace, disk: &Disk) -> Self {
        let may_lack_encoder = pipeline.filters().len() > 0;
        Self { may_lack_encoder, unchecked_axes: u32::MAX, ..Self::with(pipeline, chunking, space, None, disk) }
    }

    fn with(pipeline: Pipeline, chunking: Chunking, space: &Dataspace, format: Option<Format>, disk: &Disk) -> Self {
        let chunk_bytes = pipeline.chunk().byte_len();
        let entries = EntryFormat::for_chunks(chunk_bytes as u64, pipeline.filters().len() > 0, disk.sizes());
        let grid = ChunkGrid {
            chunk: chunking.shape.clone(),
            max_shape: space.max_shape().into(),
            element_size: chunking.element_size,
            format: if chunking.has_wide_sizes { entries.with_wide_sizes() } else { entries },
        };
        Self {
            pipeline,
            store: ChunkStore::new(grid, chunking, space.shape.clone(), chunk_bytes as u64, format),
            cache: ChunkCache::new(chunk_bytes),
            budget: disk.budget().chunk_cache(),
            parked: BTreeMap::new(),
            may_lack_encoder: false,
            allocates_early: false,
            unchecked_axes: 0,
            since_flush: SinceFlush { epoch: disk.epoch(), extent: space.shape.clone(), has_overwritten: false },
        }
    }

    /// Comes before each change.
    fn notice_flush(&mut self, disk: &Disk) {
        if self.since_flush.epoch != disk.epoch() {
            self.since_flush =
                SinceFlush { epoch: disk.epoch(), extent: self.store.extent.clone(), has_overwritten: false };
            self.store.replaced = 0;
        }
    }

    /// The mask of a chunk that skips every filter.
    fn all_skipped(&self) -> u32 {
        ((1u64 << self.pipeline.filters().len()) - 1) as u32
    }

    fn reaches_beyond(&self, at: &[u64], extent: &[u64]) -> bool {
        at.iter()
            .zip(&self.store.grid.chunk)
            .zip(extent)
            .any(|((at, &size), extent)| extent.saturating_sub(at.saturating_mul(size)) < size)
    }

    /// Whether a chunk skips the filters whatever its mask says, which a dataset can ask for its edges.
    fn is_plain_edge(&self, at: &[u64]) -> bool {
        self.store.chunking.unfiltered_edges && self.reaches_beyond(at, &self.store.extent)
    }

    pub fn is_filtered(&self) -> bool {
        self.store.grid.format.is_filtered()
    }

    pub fn cached_bytes(&self) -> usize {
        self.cache.weight()
    }

    pub fn has_parked_chunks(&self) -> bool {
        !self.parked.is_empty()
    }

    fn chunk_bytes(&self) -> usize {
        self.pipeline.chunk().byte_len()
    }

    /// How many of `count` chunks may be in work at once.
    fn backlog(&self, count: usize) -> usize {
        let is_worthwhile = self.is_filtered() && count as u64 * self.chunk_bytes() as u64 >= PARALLEL_BYTES;
        if is_worthwhile { (PIPELINE_BYTES / self.chunk_bytes()).clamp(2, 4096) } else { 1 }
    }

    /// Drops what is known of a chunk that is about to be replaced as a whole.
    fn forget(&mut self, at: &[u64]) {
        self.cache.chunks.remove(at);
        self.parked.remove(at);
    }

    /// Stores a chunk that has been through the filters already. `origin` is the position of its first element.
    pub fn write_stored(&mut self, origin: &[u64], bytes: &[u8], mask: u32, disk: &mut Disk) -> Result<()> {
        let chunk = &self.store.grid.chunk;
        let shape = &self.store.extent;
        let is_inside = origin.len() == shape.len() && origin.iter().zip(shape).all(|(at, extent)| at < extent);
        ensure!(is_inside, OutOfBounds, "no chunk starts at {origin:?} in shape {shape:?}");
        let is_aligned = origin.iter().zip(chunk).all(|(at, size)| at % size == 0);
        ensure!(is_aligned, InvalidInput, "no chunk of {chunk:?} starts at {origin:?}");
        let len = bytes.len();
        let expected = self.chunk_bytes();
        let at: Dims = origin.iter().zip(chunk).map(|(at, size)| at / size).collect();
        let is_plain = mask & self.all_skipped() == self.all_skipped() || self.is_plain_edge(&at);
        // Only the index of a filtered dataset records sizes. For a short chunk, libhdf5 would show stale memory.
        let may_be_longer = self.is_filtered() && !self.is_plain_edge(&at);
        let fits = !is_plain || len == expected || (may_be_longer && len > expected);
        ensure!(fits, InvalidInput, "an unfiltered chunk has {expected} bytes, not {len}");
        let entry = self.store.write_aside(&at, bytes, if self.is_filtered() { mask } else { 0 }, disk)?;
        disk.report_deferred().inspect_err(|_| _ = self.store.release(entry, disk))?;
        self.notice_flush(disk);
        self.forget(&at);
        self.store.adopt(at, entry, disk)
    }

    /// Brings the stored chunks and their index up to date.
    pub fn stage(&mut self, staging: Staging, disk: &mut Disk) -> Result<()> {
        self.cache.complete.clear();
        let all = self.cache.all();
        let parks = self.parks(disk) || (staging == Staging::View && self.changes_sizes());
        self.save(&all, parks, disk)?;
        // A chunk that has just been written in part is likely to be continued.
        self.cache
            .chunks
            .retain(|_, chunk| (chunk.unsaved.take().is_some() || staging == Staging::View) && chunk.missing > 0);
        self.store.stage(disk)?;
        // Without the journal, a kill could leave some of the chunks old and others new.
        if self.since_flush.has_overwritten && self.store.replaced > 1 {
            disk.require_journal();
        }
        Ok(())
    }

    /// libhdf5 keeps the old mask of a chunk that it rewrites at the same size, so such a one must not skip its filters.
    fn changes_sizes(&self) -> bool {
        self.pipeline.filters().any(|filter| filter.id() != Codec::shuffle().id())
    }
}

/// The elements of a chunk that lie within the maximum shape.
fn capacity(grid: &ChunkGrid, at: &[u64]) -> u64 {
    grid.chunk.iter().zip(&grid.max_shape).zip(at).map(|((&size, max), at)| size.min(max - at * size)).product()
}
