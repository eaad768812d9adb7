//! Chunks that are written in parts: into the cache, and from there to the file.

use std::borrow::Cow;

use array_core::Result;
use array_core::internal::{Context, Dims, Piece, parallel, zeroed_bytes};
use h5_filters::{Pipeline, Scratch};
use h5_format::chunk_entry::ChunkEntry;
use h5_read::editing::decode_chunk;

use super::cache::OpenChunk;
use super::resize::clear_from;
use super::{Chunked, Elements, capacity};
use crate::engine::File;
use crate::store::{Disk, Extent, LentScratch, SpareMemory};

/// A parked chunk goes again, so it gets a gap of this fraction of its size before it, for what stays.
const PARKED_GAP_DIVISOR: u64 = 16;

/// An open chunk, and what is to be stored for it.
pub(super) struct Encoded<'a> {
    pub at: &'a Dims,
    chunk: &'a OpenChunk,
    pub bytes: Cow<'a, [u8]>,
    pub mask: u32,
    is_plain: bool,
}

/// `skips` is the mask of a chunk that is to skip the filters.
pub(super) fn encode<'a>(
    at: &'a Dims,
    chunk: &'a OpenChunk,
    skips: Option<u32>,
    pipeline: &Pipeline,
    scratch: &mut Scratch,
    memory: &SpareMemory,
) -> Result<Encoded<'a>> {
    if let Some(mask) = skips {
        return Ok(Encoded { at, chunk, bytes: Cow::Borrowed(&chunk.bytes), mask, is_plain: true });
    }
    let (bytes, mask) = pipeline.encode_at(at, &chunk.bytes, scratch)?;
    Ok(Encoded { at, chunk, bytes: Cow::Owned(memory.copy_of(bytes)?), mask, is_plain: false })
}

impl Encoded<'_> {
    pub fn give_back(self, memory: &SpareMemory) {
        if let Cow::Owned(bytes) = self.bytes {
            memory.keep(bytes);
        }
    }

    /// How many elements it lacks, if it is stored without its filters only for the time being.
    pub fn parked(&self) -> Option<u64> {
        (self.is_plain && self.mask != 0).then_some(self.chunk.missing)
    }
}

impl Chunked {
    pub(super) fn write_to_cache(
        &mut self,
        piece: &Piece<'_>,
        data: &[u8],
        elements: &Elements,
        file: &mut File,
    ) -> Result<()> {
        let chunk = self.open(piece.coordinates(), elements, file)?;
        if chunk.write(piece, data, elements, file)? {
            self.cache.complete.push(piece.coordinates().into());
        }
        Ok(())
    }

    /// Takes all elements of a chunk, so that the old ones need not be read.
    pub(super) fn replace_in_cache(&mut self, at: &[u64], data: &[u8], disk: &Disk) -> Result<()> {
        let bytes = disk.spare_memory().copy_of(data)?;
        if self.cache.chunks.remove(at).is_none_or(|old| old.missing > 0) {
            self.cache.complete.push(at.into());
        }
        self.cache.insert_as_latest(at, OpenChunk { unsaved: Some(0..bytes.len()), bytes, missing: 0, last_use: 0 });
        Ok(())
    }

    /// The mask with which a chunk skips the filters, if it does. `parks` says that incomplete ones do.
    pub(super) fn skips(&self, at: &[u64], chunk: &OpenChunk, parks: bool) -> Option<u32> {
        if !self.is_filtered() || self.is_plain_edge(at) {
            return Some(0);
        }
        (parks && chunk.missing > 0).then(|| self.all_skipped())
    }

    pub(super) fn trim_cache(&mut self, disk: &mut Disk) -> Result<()> {
        let trimmed = self.close_surplus(disk);
        disk.defer_io(trimmed)
    }

    fn close_surplus(&mut self, disk: &mut Disk) -> Result<()> {
        let batch = if self.is_filtered() { self.budget / 4 } else { 0 };
        if self.cache.complete_weight() > batch || self.cache.weight() > self.budget {
            let complete = std::mem::take(&mut self.cache.complete);
            self.close(&complete, disk)?;
        }
        if self.cache.weight() > self.budget { self.close(&self.cache.least_used(), disk) } else { Ok(()) }
    }

    /// Found out only at the next flush, a missing encoder would cost the whole file.
    pub fn check_encoder(&mut self) -> Result<()> {
        if self.may_lack_encoder {
            self.pipeline.encode(&zeroed_bytes(self.chunk_bytes() as u64)?, &mut Scratch::default())?;
            self.may_lack_encoder = false;
        }
        Ok(())
    }

    /// Brings a chunk into the cache, from the file or newly filled.
    pub(super) fn open(&mut self, at: &[u64], elements: &Elements, file: &mut File) -> Result<&mut OpenChunk> {
        self.check_encoder()?;
        let chunk = self.cache.chunks.remove(at).map_or_else(|| self.load(at, elements, file), Ok)?;
        Ok(self.cache.insert_as_latest(at, chunk))
    }

    /// The elements of a stored chunk, and whether it was stored short.
    pub fn decode(&self, at: &[u64], entry: ChunkEntry, disk: &Disk) -> Result<(Vec<u8>, bool)> {
        let mask = if self.is_plain_edge(at) { self.all_skipped() } else { entry.filter_mask & self.all_skipped() };
        let decoded = disk.read(Extent::new(entry.address, entry.size)).and_then(|stored| {
            let is_ready = mask == self.all_skipped() && stored.len() == self.chunk_bytes();
            if is_ready {
                Ok((stored, false))
            } else {
                decode_chunk(&self.pipeline, &self.store.extent, at, &stored, mask)
            }
        });
        decoded.context(|| format!("chunk at address {}", entry.address))
    }

    pub(super) fn load(&self, at: &[u64], elements: &Elements, file: &mut File) -> Result<OpenChunk> {
        let (mut bytes, is_short) = match self.store.find(at, &file.disk)? {
            Some(entry) => self.decode(at, entry, &file.disk)?,
            None => {
                let mut bytes = file.disk.spare_memory().zeros(self.chunk_bytes())?;
                if !elements.fill.is_zero() {
                    elements.fill.apply(&mut bytes, file)?;
                }
                (bytes, false)
            }
        };
        let shape = &self.store.grid.chunk;
        if is_short {
            for axis in 0..shape.len() {
                let inside = self.store.extent[axis].saturating_sub(at[axis] * shape[axis]).min(shape[axis]);
                clear_from(inside, axis, shape, &mut bytes, elements, file)?;
            }
        }
        let missing = self.parked.get(at).copied().unwrap_or_else(|| capacity(&self.store.grid, at));
        let unsaved = is_short.then_some(0..bytes.len());
        Ok(OpenChunk { bytes, missing, unsaved, last_use: 0 })
    }

    /// Whether incomplete chunks skip the filters when they have to be stored.
    pub(super) fn parks(&self, disk: &Disk) -> bool {
        self.pipeline.may_be_lossy() && !disk.is_finishing()
    }

    /// Brings the file up to date with those of `positions` that are in the cache.
    pub(super) fn save(&mut self, positions: &[Dims], parks: bool, disk: &mut Disk) -> Result<()> {
        let backlog = self.backlog(positions.len());
        let is_filtered = self.is_filtered();
        let is_due = |(at, chunk): &(&Dims, &OpenChunk)| {
            chunk.unsaved.is_some() || (!(parks && chunk.missing > 0) && self.parked.contains_key(*at))
        };
        let open = positions.iter().filter_map(|at| self.cache.chunks.get_key_value(at));
        let due: Vec<_> = open.filter(is_due).map(|(at, chunk)| (at, chunk, self.skips(at, chunk, parks))).collect();
        let only_grows =
            !self.since_flush.has_overwritten && !self.pipeline.chunk().dtype().has_pointers() && !is_filtered;
        let Self { pipeline, store, parked, .. } = self;
        let memory = disk.spare_memory().clone();
        let scratch = || memory.scratch(pipeline.chunk().byte_len());
        let encode =
            |lent: &mut LentScratch, (at, chunk, skips)| encode(at, chunk, skips, pipeline, &mut lent.scratch, &memory);
        let put = |encoded: Encoded<'_>| {
            let Encoded { at, chunk, ref bytes, mask, is_plain } = encoded;
            // Only these are known to lie in the file as they lie in the cache.
            let was_plain = parked.remove(at).is_some() || !is_filtered;
            if let Some(missing) = encoded.parked() {
                parked.insert(at.clone(), missing);
                disk.keep_room_before(bytes.len() as u64, bytes.len() as u64 / PARKED_GAP_DIVISOR);
            }
            match chunk.unsaved.clone() {
                Some(changed) if is_plain && was_plain => store.put_plain(at, bytes, changed, mask, only_grows, disk),
                _ => store.put(at.clone(), bytes, mask, disk),
            }?;
            encoded.give_back(&memory);
            Ok(())
        };
        parallel::map_in_order(due.into_iter(), backlog, scratch, encode, put)
    }

    /// Saves chunks, and takes them out of the cache.
    pub(super) fn close(&mut self, positions: &[Dims], disk: &mut Disk) -> Result<()> {
        self.save(positions, self.parks(disk), disk)?;
        for chunk in positions.iter().filter_map(|at| self.cache.chunks.remove(at)) {
            disk.spare_memory().keep(chunk.bytes);
        }
        Ok(())
    }

    pub fn empty_cache(&mut self, disk: &mut Disk) -> Result<()> {
        self.cache.complete.clear();
        self.close(&self.cache.all(), disk)
    }

    /// For a dataset that has not changed since it was staged.
    pub fn drop_cache(&mut self) {
        self.cache.chunks.clear();
    }

    /// How many chunks a filter that rounds has left as they are, or will when the file is finished.
    pub fn count_exact(&mut self, disk: &mut Disk) -> Result<u64> {
        self.empty_cache(disk)?;
        let mut count = 0;
        let mut scratch = Scratch::default();
        self.store.for_each(disk, |at, entry| {
            let mask = match self.parked.contains_key(at) {
                true => self.pipeline.encode_at(at, &self.decode(at, entry, disk)?.0, &mut scratch)?.1,
                false => entry.filter_mask,
            };
            count += u64::from(self.pipeline.skips_rounding(mask));
            Ok(())
        })?;
        Ok(count)
    }

    /// Sends the open and the parked chunks through their filters.
    pub fn unpark(&mut self, elements: &Elements, file: &mut File) -> Result<()> {
        let closed: Vec<_> = self.parked.keys().filter(|at| !self.cache.chunks.contains_key(*at)).cloned().collect();
        for batch in closed.chunks((self.budget / 4 / self.chunk_bytes()).max(1)) {
            batch.iter().try_for_each(|at| self.open(at, elements, file).map(drop))?;
            self.save(batch, false, &mut file.disk)?;
            batch.iter().for_each(|at| drop(self.cache.chunks.remove(at)));
        }
        self.save(&self.cache.all(), false, &mut file.disk)?;
        self.cache.chunks.values_mut().for_each(|chunk| chunk.unsaved = None);
        Ok(())
    }
}
