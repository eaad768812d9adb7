//! Chunked storage: gathers elements into chunks, and encodes them on all cores in a fixed order.

mod cache;
mod partial;
mod store;
mod whole;

use std::collections::BTreeMap;

use array_core::Result;
use array_core::internal::{Dims, Piece, Plan, Tiling, ensure, strides};
use h5_filters::Pipeline;
use h5_format::chunk_entry::EntryFormat;
use h5_format::message::Dataspace;
use h5_format::message::layout::Chunking;

use self::cache::ChunkCache;
use self::store::ChunkStore;
use super::Elements;
use crate::Format;
use crate::file::{Disk, File, SIZES};
use crate::index::ChunkGrid;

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
    /// Incomplete chunks that went to the file with their filters skipped, so that a lossy filter sees each value once.
    /// The number is that of the elements still missing.
    parked: BTreeMap<Dims, u64>,
    /// Filters that were taken over from another file may be missing here, or only able to decode.
    pub may_lack_encoder: bool,
}

impl Chunked {
    pub fn new(pipeline: Pipeline, max_shape: &[u64], budget: usize) -> Self {
        let chunk = pipeline.chunk();
        let format = EntryFormat::for_chunks(chunk.byte_len() as u64, pipeline.filters().len() > 0, SIZES);
        let element_size = chunk.dtype().size() as u64;
        let store = ChunkStore::new(ChunkGrid {
            chunk: chunk.shape().into(),
            max_shape: max_shape.into(),
            element_size,
            format,
        });
        Self {
            cache: ChunkCache::new(chunk.byte_len()),
            pipeline,
            store,
            budget,
            parked: BTreeMap::new(),
            may_lack_encoder: false,
        }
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

    pub fn write(&mut self, plan: &Plan, data: &[u8], elements: &Elements, file: &mut File) -> Result<()> {
        let grid = self.store.grid.clone();
        let tiling = Tiling::new(plan, &grid.chunk)?;
        // A small write leaves its chunks to be encoded together with those of the next ones.
        let encodes_now = !self.is_filtered() || plan.is_whole() || data.len() >= self.budget / 4;
        let is_direct = |piece: &Piece<'_>| {
            encodes_now && piece.covers_chunk() && piece.count() == capacity(&grid, piece.coordinates())
        };
        let mut direct = 0;
        for piece in tiling.pieces() {
            if is_direct(&piece) {
                self.forget(piece.coordinates());
                direct += 1;
            } else {
                self.write_to_cache(&piece, data, elements, file)?;
            }
        }
        self.write_whole(tiling.pieces().filter(is_direct), direct, data, elements, &mut file.disk)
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
    pub fn write_stored(
        &mut self,
        origin: &[u64],
        shape: &[u64],
        bytes: &[u8],
        mask: u32,
        disk: &mut Disk,
    ) -> Result<()> {
        let chunk = &self.store.grid.chunk;
        let is_inside = origin.len() == shape.len() && origin.iter().zip(shape).all(|(at, extent)| at < extent);
        ensure!(is_inside, OutOfBounds, "no chunk starts at {origin:?} in shape {shape:?}");
        let is_aligned = origin.iter().zip(chunk).all(|(at, size)| at % size == 0);
        ensure!(is_aligned, InvalidInput, "no chunk of {chunk:?} starts at {origin:?}");
        let (len, expected) = (bytes.len(), self.chunk_bytes());
        let is_plain = (0..self.pipeline.filters().len()).all(|filter| mask >> filter & 1 == 1);
        ensure!(!is_plain || len == expected, InvalidInput, "an unfiltered chunk has {expected} bytes, not {len}");
        let at: Dims = origin.iter().zip(chunk).map(|(at, size)| at / size).collect();
        self.store.put(at.clone(), bytes, if self.is_filtered() { mask } else { 0 }, disk)?;
        self.forget(&at);
        Ok(())
    }

    /// Gives the fill value to the elements from `extent` on along `axis`, in the chunks that lie across that border.
    pub fn clear_edge(&mut self, axis: usize, extent: u64, elements: &Elements, file: &mut File) -> Result<()> {
        let shape = self.store.grid.chunk.clone();
        let (edge, kept) = (extent / shape[axis], extent % shape[axis]);
        if kept > 0 {
            let mut on_edge: Vec<_> =
                self.store.positions().chain(self.cache.chunks.keys()).filter(|at| at[axis] == edge).cloned().collect();
            on_edge.sort_unstable();
            on_edge.dedup();
            let step = strides(&shape)[axis] as usize * elements.size;
            for at in on_edge {
                let chunk = self.open(&at, elements, file)?;
                for run in chunk.bytes.chunks_mut(shape[axis] as usize * step) {
                    elements.fill.apply(&mut run[kept as usize * step..], file)?;
                }
                chunk.note_change(0..chunk.bytes.len());
                chunk.must_move = true;
                self.trim_cache(&mut file.disk)?;
            }
        }
        Ok(())
    }

    /// Forgets the chunks that lie wholly outside `shape`.
    pub fn drop_outside(&mut self, shape: &[u64], disk: &mut Disk) {
        let chunk = self.store.grid.chunk.clone();
        let stays = |at: &[u64]| (0..at.len()).all(|axis| at[axis] * chunk[axis] < shape[axis]);
        self.cache.chunks.retain(|at, _| stays(at));
        self.parked.retain(|at, _| stays(at));
        self.store.retain(stays, disk);
    }

    pub fn commit(&mut self, space: &Dataspace, format: Format, disk: &mut Disk) -> Result<Chunking> {
        self.cache.complete.clear();
        self.save(&self.cache.all(), disk)?;
        // A chunk that has just been written in part is likely to be continued.
        self.cache.chunks.retain(|_, chunk| chunk.unsaved.take().is_some() && chunk.missing > 0);
        self.store.commit(space, format, disk)
    }
}

/// The elements of a chunk that lie within the maximum shape.
fn capacity(grid: &ChunkGrid, at: &[u64]) -> u64 {
    grid.chunk.iter().zip(&grid.max_shape).zip(at).map(|((&size, max), at)| size.min(max - at * size)).product()
}
