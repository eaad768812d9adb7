//! Chunked storage: gathers elements into chunks, and encodes them on all cores in a fixed order.

use std::borrow::Cow;
use std::collections::BTreeMap;

use array_core::Result;
use array_core::internal::{Dims, Piece, Plan, Tiling, ensure, parallel, scratch_bytes, strides, zeroed_bytes};
use h5_filters::{Pipeline, Scratch};
use h5_format::chunk_entry::EntryFormat;
use h5_format::message::Dataspace;
use h5_format::message::layout::Chunking;

use super::Elements;
use super::chunk_cache::{ChunkCache, OpenChunk};
use super::chunk_store::ChunkStore;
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
        self.encode_pieces(tiling.pieces().filter(is_direct), direct, data, elements, &mut file.disk)
    }

    /// Stores `count` chunks that `data` covers.
    fn encode_pieces<'a>(
        &mut self,
        pieces: impl Iterator<Item = Piece<'a>> + Send,
        count: usize,
        data: &[u8],
        elements: &Elements,
        disk: &mut Disk,
    ) -> Result<()> {
        let (backlog, Self { pipeline, store, .. }) = (self.backlog(count), self);
        let encode = |(buffer, scratch): &mut (Vec<u8>, Scratch), piece: Piece<'_>| {
            let chunk = gather(&piece, data, elements, pipeline.chunk().byte_len(), buffer)?;
            let (bytes, mask) = pipeline.encode(chunk, scratch)?;
            Ok((Dims::from_slice(piece.coordinates()), bytes.to_vec(), mask))
        };
        if pipeline.filters().len() > 0 {
            let put = |(at, bytes, mask): (Dims, Vec<u8>, u32)| store.put(at, &bytes, mask, disk);
            return parallel::map_in_order(pieces.take(count), backlog, Default::default, encode, put);
        }
        let mut buffer = Vec::new();
        pieces.take(count).try_for_each(|piece| {
            let chunk = gather(&piece, data, elements, pipeline.chunk().byte_len(), &mut buffer)?;
            let is_done = store.update(piece.coordinates(), 0, chunk, false, disk)?;
            if is_done { Ok(()) } else { store.put(piece.coordinates().into(), chunk, 0, disk) }
        })
    }

    /// How many of `count` chunks may be in work at once.
    fn backlog(&self, count: usize) -> usize {
        let is_worthwhile = self.is_filtered() && count as u64 * self.chunk_bytes() as u64 >= PARALLEL_BYTES;
        if is_worthwhile { (PIPELINE_BYTES / self.chunk_bytes()).clamp(2, 4096) } else { 1 }
    }

    fn write_to_cache(&mut self, piece: &Piece<'_>, data: &[u8], elements: &Elements, file: &mut File) -> Result<()> {
        let chunk = self.open(piece.coordinates(), elements, file)?;
        piece.gather(data, &mut chunk.bytes, elements.size)?;
        let span = piece.span();
        chunk.note_change(span.start as usize * elements.size..span.end as usize * elements.size);
        let completes = (1..=piece.count()).contains(&chunk.missing);
        chunk.missing = chunk.missing.saturating_sub(piece.count());
        if completes {
            self.cache.complete.push(piece.coordinates().into());
        }
        self.trim_cache(&mut file.disk)
    }

    fn trim_cache(&mut self, disk: &mut Disk) -> Result<()> {
        let batch = if self.is_filtered() { self.budget / 4 } else { 0 };
        if self.cache.complete_weight() > batch || self.cache.weight() > self.budget {
            let complete = std::mem::take(&mut self.cache.complete);
            self.close(&complete, disk)?;
        }
        if self.cache.weight() > self.budget { self.close(&self.cache.least_used(), disk) } else { Ok(()) }
    }

    /// Brings a chunk into the cache, from the file or newly filled.
    fn open(&mut self, at: &[u64], elements: &Elements, file: &mut File) -> Result<&mut OpenChunk> {
        if self.may_lack_encoder {
            // Found out only at the next flush, it would cost the whole file.
            self.pipeline.encode(&zeroed_bytes(self.chunk_bytes() as u64)?, &mut Scratch::default())?;
            self.may_lack_encoder = false;
        }
        let mut chunk = match self.cache.chunks.remove_entry(at) {
            Some(cached) => cached,
            None => (at.into(), self.load(at, elements, file)?),
        };
        self.cache.clock += 1;
        chunk.1.last_use = self.cache.clock;
        Ok(self.cache.chunks.entry(chunk.0).or_insert(chunk.1))
    }

    fn load(&self, at: &[u64], elements: &Elements, file: &mut File) -> Result<OpenChunk> {
        let bytes = match self.store.read(at, &mut file.disk)? {
            Some((stored, _)) if !self.is_filtered() => stored,
            Some((stored, mask)) => self.pipeline.decode(&stored, mask, &mut Scratch::default())?.to_vec(),
            None => {
                let mut bytes = zeroed_bytes(self.chunk_bytes() as u64)?;
                if !elements.fill.is_zero() {
                    elements.fill.apply(&mut bytes, file)?;
                }
                bytes
            }
        };
        let missing = self.parked.get(at).copied().unwrap_or_else(|| capacity(&self.store.grid, at));
        Ok(OpenChunk { bytes, missing, unsaved: None, must_move: elements.has_pointers, last_use: 0 })
    }

    /// Drops what is known of a chunk that is about to be replaced as a whole.
    fn forget(&mut self, at: &[u64]) {
        self.cache.chunks.remove(at);
        self.parked.remove(at);
    }

    /// Brings the file up to date with those of `positions` that are in the cache.
    fn save(&mut self, positions: &[Dims], disk: &mut Disk) -> Result<()> {
        let (backlog, Self { pipeline, store, cache, parked, .. }) = (self.backlog(positions.len()), self);
        let parks = pipeline.may_be_lossy() && !disk.is_finishing;
        let unsaved =
            positions.iter().filter_map(|at| Some((at, cache.chunks.get(at).filter(|chunk| chunk.unsaved.is_some())?)));
        let encode = |scratch: &mut Scratch, (at, chunk)| {
            let OpenChunk { bytes, missing, .. } = chunk as &OpenChunk;
            if pipeline.filters().len() == 0 || (parks && *missing > 0) {
                return Ok((at, chunk, Cow::Borrowed(&bytes[..]), ((1u64 << pipeline.filters().len()) - 1) as u32));
            }
            pipeline.encode(bytes, scratch).map(|(bytes, mask)| (at, chunk, Cow::Owned(bytes.to_vec()), mask))
        };
        let put = |(at, chunk, bytes, mask): (&Dims, &OpenChunk, Cow<'_, [u8]>, u32)| {
            if parks && chunk.missing > 0 {
                parked.insert(at.clone(), chunk.missing)
            } else {
                parked.remove(at)
            };
            let in_place = chunk.unsaved.clone().filter(|_| pipeline.filters().len() == 0);
            let is_done = in_place
                .map_or(Ok(false), |part| store.update(at, part.start, &bytes[part], !chunk.must_move, disk))?;
            if is_done { Ok(()) } else { store.put(at.clone(), &bytes, mask, disk) }
        };
        parallel::map_in_order(unsaved, backlog, Scratch::default, encode, put)
    }

    /// Saves chunks, and takes them out of the cache.
    fn close(&mut self, positions: &[Dims], disk: &mut Disk) -> Result<()> {
        self.save(positions, disk)?;
        positions.iter().for_each(|at| drop(self.cache.chunks.remove(at)));
        Ok(())
    }

    pub fn empty_cache(&mut self, disk: &mut Disk) -> Result<()> {
        self.cache.complete.clear();
        self.close(&self.cache.all(), disk)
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

    /// Forgets the elements from `extent` on along `axis`, so that they read as the fill value if they come back.
    pub fn cut(&mut self, axis: usize, extent: u64, elements: &Elements, file: &mut File) -> Result<()> {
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
        let stays = |at: &[u64]| at[axis] * shape[axis] < extent;
        self.cache.chunks.retain(|at, _| stays(at));
        self.parked.retain(|at, _| stays(at));
        self.store.retain(stays, &mut file.disk);
        Ok(())
    }

    /// Sends the parked chunks through their filters, as the file is finished.
    pub fn unpark(&mut self, elements: &Elements, file: &mut File) -> Result<()> {
        for at in self.parked.keys().cloned().collect::<Vec<_>>() {
            if self.parked.contains_key(&at) {
                let chunk = self.open(&at, elements, file)?;
                chunk.note_change(0..chunk.bytes.len());
                self.trim_cache(&mut file.disk)?;
            }
        }
        Ok(())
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

/// The whole chunk that `piece` covers: a part of `data` where it lies so there, or else a copy in `buffer`.
fn gather<'a>(
    piece: &Piece<'_>,
    data: &'a [u8],
    elements: &Elements,
    len: usize,
    buffer: &'a mut Vec<u8>,
) -> Result<&'a [u8]> {
    let is_whole = piece.count() as usize * elements.size == len;
    if let Some(run) = piece.single_run().filter(|_| is_whole) {
        return Ok(&data[run.result as usize * elements.size..][..len]);
    }
    let chunk = scratch_bytes(buffer, len as u64)?;
    if !is_whole {
        elements.fill.pad(chunk);
    }
    piece.gather(data, chunk, elements.size)?;
    Ok(chunk)
}
