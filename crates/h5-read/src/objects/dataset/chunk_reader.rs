//! The read of a chunked dataset: find the chunks, merge the requests for neighbours, and decode into the result.

use std::ops::Range;

use array_core::Result;
use array_core::internal::parallel::{self, WORTHWHILE_BYTES};
use array_core::internal::{Context, Input, Plan, Stretch, Target, Tile, Tiles, scratch_bytes, zeroed_bytes};
use h5_filters::Scratch;
use h5_format::chunk_entry::ChunkEntry;
use smallvec::SmallVec;

use super::chunk_blocks::{ChunkBlocks, Outcome};
use super::chunked::Chunked;
use crate::store::{Key, Store};
use crate::structure::Cursor;

/// The chunks, unfiltered, that one request serves: few enough to stay in a core's cache until they are copied.
const REQUEST_BYTES: u64 = 256 << 10;

/// The chunks that a worker takes at a time.
const BATCH_BYTES: u64 = 1 << 20;
const MAX_BATCH: u64 = 256;

/// The chunks that are looked up and announced before any of them is read.
const WINDOW: u64 = 1 << 15;

/// Undoing filters costs about this many times as much as a copy.
const FILTER_COST: u64 = 4;

/// The elements that a row of a chunk needs for unshuffling it straight into the result to pay.
const MIN_UNSHUFFLED_ROW: u64 = 32;

/// The id of that filter.
const DEFLATE: u16 = 1;

/// A chunk with its filters undone.
struct CachedChunk(Vec<u8>);

/// A tile whose chunk has to be read.
struct Job<'a> {
    tile: Tile<'a>,
    entry: ChunkEntry,
    /// The bytes to read: all of the chunk if it is decoded, else from the first wanted element to the last.
    range: Range<u64>,
    is_decoded: bool,
}

#[derive(Default)]
struct Buffers {
    stored: Vec<u8>,
    decoding: Decoding,
}

impl Buffers {
    /// The buffers of one of the `workers`. If those leave most threads idle, these help to decode a large chunk.
    fn among(workers: usize) -> Self {
        let mut buffers = Self::default();
        buffers.decoding.filters.set_pool_idle(workers == 1 || workers <= parallel::threads() / 2);
        buffers
    }
}

#[derive(Default)]
struct Decoding {
    filters: Scratch,
    unshuffled: Vec<u8>,
}

struct Reader<'a> {
    chunked: &'a Chunked,
    store: &'a Store,
    /// The store's bytes.
    input: &'a Input<'a>,
    fill: &'a [u8],
    element_size: u64,
    gap: u64,
    /// A distant source is asked for whole chunks even without filters, if they are small, and they are kept.
    keeps_unfiltered: bool,
    /// Whether even a chunk that is read whole is kept.
    keeps_whole: bool,
}

impl Chunked {
    pub fn fill(&self, store: &Store, input: &Input, fill: &[u8], plan: &Plan, target: &mut Target) -> Result<()> {
        if self.index.is_empty() {
            return target.fill(fill);
        }
        if self.read_stretch(store, input, plan, target)? {
            return Ok(());
        }
        let gap = store.input().merge_gap();
        let is_distant = store.input().is_distant();
        let element_size = self.element_size();
        let keeps_unfiltered = is_distant && self.chunk_bytes() <= gap;
        let tiles = target.tiles(plan, self.shape())?;
        // Samples that are drawn one by one are drawn again, and inflating one costs many times as much as keeping it.
        let keeps_whole = tiles.tiling().len() == 1
            && !plan.is_whole()
            && self.chunk_bytes() <= REQUEST_BYTES
            && self.pipeline.filters().any(|filter| filter.id() == DEFLATE);
        let reader = Reader { chunked: self, store, input, fill, element_size, gap, keeps_unfiltered, keeps_whole };
        let is_large = plan.len().saturating_mul(element_size) >= WORTHWHILE_BYTES || tiles.tiling().len() > MAX_BATCH;
        if is_large && !is_distant { reader.read_in_batches(&tiles) } else { reader.read_in_windows(&tiles) }
    }

    /// Fills `target` and returns true, if one read from a local chunk does that. Planning would take as long as the read.
    #[inline]
    fn read_stretch(&self, store: &Store, input: &Input, plan: &Plan, target: &mut Target) -> Result<bool> {
        if self.pipeline.filters().len() == 0
            && !input.is_distant()
            && let Some(result) = target.as_stretch()
            && let Some(stretch) = Stretch::of(plan, self.shape())
            && let Some(entry) = self.find(store, &mut Cursor::default(), &stretch.coordinates)?
            && entry.size == self.chunk_bytes()
        {
            let read = stretch.read_from(input, store.base() + entry.address.0, self.element_size(), result);
            return read.context(|| self.place(&stretch.coordinates, &entry)).map(|()| true);
        }
        Ok(false)
    }
}

impl Reader<'_> {
    /// Each worker does its own look-ups, so nothing is serial.
    fn read_in_batches(&self, tiles: &Tiles) -> Result<()> {
        let count = tiles.tiling().len();
        let fair_share = count / (4 * parallel::threads() as u64);
        let size = (BATCH_BYTES / self.chunked.chunk_bytes()).min(fair_share).clamp(1, MAX_BATCH);
        let workers = count.div_ceil(size).try_into().unwrap_or(usize::MAX);
        let scratch = || (Cursor::default(), Buffers::among(workers), Vec::new());
        parallel::for_each(tiles.batches(size), workers, scratch, |(cursor, buffers, jobs), batch| {
            jobs.clear();
            self.locate(batch, cursor, |job| jobs.push(job))?;
            self.requests(jobs).try_for_each(|request| self.serve(request, buffers))
        })
    }

    /// The look-ups come first. They tell whether what is not cached is worth other threads, and what a distant source
    /// should fetch meanwhile.
    fn read_in_windows(&self, tiles: &Tiles) -> Result<()> {
        let mut cursor = Cursor::default();
        for (window, first) in tiles.batches(WINDOW).zip((0..).step_by(WINDOW as usize)) {
            let pieces = (first..tiles.tiling().len()).take(WINDOW as usize).map(|index| tiles.tiling().piece(index));
            self.chunked.index.announce(self.store, pieces.map(|piece| piece.coordinates().into()))?;
            let mut jobs = SmallVec::<[Job; 1]>::new();
            self.locate(window, &mut cursor, |job| jobs.push(job))?;
            if self.store.input().is_distant() {
                self.store.input().prefetch(self.requests(&mut jobs).flat_map(|request| self.ranges_of(request)));
            }
            let cost = |job: &Job| match job.is_decoded {
                true => FILTER_COST * self.chunked.chunk_bytes(),
                false => job.range.end - job.range.start,
            };
            let is_worthwhile = jobs.iter().map(cost).fold(0, u64::saturating_add) >= WORTHWHILE_BYTES;
            let workers = if is_worthwhile { jobs.len() } else { 1 };
            parallel::for_each(
                self.requests(&mut jobs),
                workers,
                || Buffers::among(workers),
                |buffers, request| self.serve(request, buffers),
            )?;
        }
        Ok(())
    }

    /// Finishes the tiles whose chunk is missing or cached, and hands on the others.
    #[inline]
    fn locate<'t>(
        &self,
        tiles: impl Iterator<Item = Tile<'t>>,
        cursor: &mut Cursor,
        mut keep: impl FnMut(Job<'t>),
    ) -> Result<()> {
        for mut tile in tiles {
            let Some(entry) = self.chunked.find(self.store, cursor, tile.coordinates())? else {
                tile.fill(self.fill)?;
                continue;
            };
            let start = self.store.base() + entry.address.0;
            let is_plain = !self.chunked.is_filtered(&entry) && entry.size == self.chunked.chunk_bytes();
            let is_decoded = self.keeps_unfiltered || !is_plain;
            if !is_decoded {
                let span = tile.span();
                let range = start + span.start * self.element_size..start + span.end * self.element_size;
                keep(Job { tile, entry, range, is_decoded });
            } else if let Some(chunk) = self.store.resources().data.get::<CachedChunk>(self.key(&entry)) {
                tile.copy_from(&chunk.0)?;
            } else if !self.blocks(&tile, &entry).map_or(Ok(false), |blocks| blocks.copy_cached(&mut tile))? {
                keep(Job { tile, entry, range: start..start + entry.size, is_decoded });
            }
        }
        Ok(())
    }

    /// Cuts the jobs into groups that lie close enough for one request.
    fn requests<'j, 't>(&self, mut jobs: &'j mut [Job<'t>]) -> impl Iterator<Item = &'j mut [Job<'t>]> + Send {
        if !jobs.is_sorted_by_key(|job| job.range.start) {
            jobs.sort_by_cached_key(|job| job.range.start);
        }
        let gap = self.gap;
        let chunk_bytes = self.chunked.chunk_bytes();
        let most = REQUEST_BYTES.max(gap.saturating_mul(4));
        std::iter::from_fn(move || {
            let Range { start, mut end } = jobs.first()?.range;
            let mut decoded = chunk_bytes;
            let joins = |job: &&Job| {
                decoded += if job.is_decoded { chunk_bytes } else { 0 };
                let is_near = job.range.start <= end.saturating_add(gap);
                end = end.max(job.range.end);
                is_near && end - start <= most && (decoded <= most || !job.is_decoded)
            };
            let count = 1 + jobs[1..].iter().take_while(joins).count();
            jobs.split_off_mut(..count)
        })
    }

    /// What [`Self::serve`] will read.
    fn ranges_of(&self, request: &[Job]) -> Vec<Range<u64>> {
        match request {
            [Job { tile, entry, is_decoded: false, .. }] => {
                tile.stored_ranges(self.store.base() + entry.address.0, self.element_size, self.gap)
            }
            _ => Vec::from_iter(Some(span(request))),
        }
    }

    fn serve(&self, request: &mut [Job], buffers: &mut Buffers) -> Result<()> {
        let input = self.input;
        if let [Job { tile, entry, is_decoded: false, .. }] = request {
            let read = tile.read_from(input, self.store.base() + entry.address.0, &mut buffers.stored);
            return read.context(|| self.chunked.place(tile.coordinates(), entry));
        }
        if let [Job { tile, entry, .. }] = request
            && let Some(blocks) = self.blocks(tile, entry)
        {
            match blocks.read(tile, &mut buffers.decoding.filters)? {
                Outcome::Filled => return Ok(()),
                Outcome::Whole(bytes) => return self.keep_and_copy(bytes, tile, entry),
                Outcome::Declined => {}
            }
        }
        let Range { start, end } = span(request);
        let place = |job: &Job| self.chunked.place(job.tile.coordinates(), &job.entry);
        let bytes = input.read_in(start, end - start, &mut buffers.stored).context(|| place(&request[0]))?;
        request.iter_mut().try_for_each(|job| {
            let own = &bytes[(job.range.start - start) as usize..(job.range.end - start) as usize];
            let done = match job.is_decoded {
                true => self.decode(job, own, &mut buffers.decoding),
                false => job.tile.copy_from_part(job.tile.span().start, own),
            };
            done.context(|| place(job))
        })
    }

    fn decode(&self, job: &mut Job, stored: &[u8], room: &mut Decoding) -> Result<()> {
        // Short chunks are rare, and show only once they are decoded. For any other fault, the first error stands.
        let Err(error) = self.decode_whole(job, stored, room) else { return Ok(()) };
        let Job { tile, entry, .. } = job;
        let short = self.chunked.edges().decode_short(tile.coordinates(), stored, entry.filter_mask, &mut room.filters);
        self.keep_and_copy(short.map_err(|_| error)?, tile, entry)
    }

    fn decode_whole(&self, Job { tile, entry, .. }: &mut Job, stored: &[u8], room: &mut Decoding) -> Result<()> {
        let Decoding { filters: scratch, unshuffled } = room;
        let pipeline = &self.chunked.pipeline;
        let cache = &self.store.resources().data;
        let mask = entry.filter_mask;
        // A chunk that is read whole is seldom read again.
        if cache.is_enabled() && (self.keeps_whole || !tile.covers_chunk()) {
            let mut bytes = zeroed_bytes(self.chunked.chunk_bytes())?;
            pipeline.decode_into(stored, mask, &mut bytes, scratch)?;
            return self.keep_and_copy(bytes, tile, entry);
        }
        if let Some((0, result)) = tile.as_stretch().filter(|(_, result)| result.len() == pipeline.chunk().byte_len()) {
            return pipeline.decode_into(stored, mask, result, scratch);
        }
        let planes = pipeline.decode_planes(stored, mask, scratch)?;
        if let Some(bytes) = planes.as_bytes() {
            return tile.copy_from(bytes);
        }
        // Unshuffling short rows one by one is slower than a second pass.
        let has_long_rows = self.chunked.shape().last().is_some_and(|&length| length >= MIN_UNSHUFFLED_ROW);
        if has_long_rows && tile.fill_rows(|first, row| planes.copy_to(first as usize, row))? {
            return Ok(());
        }
        let bytes = scratch_bytes(unshuffled, self.chunked.chunk_bytes())?;
        planes.copy_to(0, bytes);
        tile.copy_from(bytes)
    }

    fn keep_and_copy(&self, chunk: Vec<u8>, tile: &mut Tile, entry: &ChunkEntry) -> Result<()> {
        let weight = chunk.len();
        tile.copy_from(&self.store.resources().data.insert(self.key(entry), CachedChunk(chunk), weight).0)
    }

    fn blocks<'b>(&'b self, tile: &Tile, entry: &'b ChunkEntry) -> Option<ChunkBlocks<'b>> {
        ChunkBlocks::of(self.chunked, self.store, entry, tile)
    }

    fn key(&self, entry: &ChunkEntry) -> Key {
        self.store.key(entry.address, self.chunked.owner.0)
    }
}

/// The bytes of the file that a group of jobs needs.
fn span(request: &[Job]) -> Range<u64> {
    request[0].range.start..request.iter().map(|job| job.range.end).fold(0, u64::max)
}
