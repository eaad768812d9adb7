//! Chunks that are written in parts: into the cache, and from there to the file.

use std::borrow::Cow;

use array_core::Result;
use array_core::internal::{Dims, Piece, parallel, zeroed_bytes};
use h5_filters::Scratch;

use super::cache::OpenChunk;
use super::{Chunked, Elements, capacity};
use crate::file::{Disk, File};

/// An open chunk, and what is to be stored for it.
struct Encoded<'a> {
    at: &'a Dims,
    chunk: &'a OpenChunk,
    bytes: Cow<'a, [u8]>,
    mask: u32,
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

    pub(super) fn trim_cache(&mut self, disk: &mut Disk) -> Result<()> {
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

    /// Brings the file up to date with those of `positions` that are in the cache.
    pub(super) fn save(&mut self, positions: &[Dims], disk: &mut Disk) -> Result<()> {
        let (backlog, is_filtered) = (self.backlog(positions.len()), self.is_filtered());
        let Self { pipeline, store, cache, parked, .. } = self;
        let may_park = pipeline.may_be_lossy() && !disk.is_finishing;
        let parks = |chunk: &OpenChunk| may_park && chunk.missing > 0;
        let all_skipped = ((1u64 << pipeline.filters().len()) - 1) as u32;
        let encode = |scratch: &mut Scratch, (at, chunk)| {
            if !is_filtered || parks(chunk) {
                return Ok(Encoded { at, chunk, bytes: Cow::Borrowed(&chunk.bytes), mask: all_skipped });
            }
            let (bytes, mask) = pipeline.encode_at(Dims::as_slice(at), &chunk.bytes, scratch)?;
            Ok(Encoded { at, chunk, bytes: Cow::Owned(bytes.to_vec()), mask })
        };
        let put = |Encoded { at, chunk, bytes, mask }| {
            parked.remove(at);
            parked.extend(parks(chunk).then(|| (at.clone(), chunk.missing)));
            match chunk.unsaved.clone().filter(|_| !is_filtered) {
                Some(changed) => store.put_plain(at, &bytes, changed, chunk.must_move, disk),
                None => store.put(at.clone(), &bytes, mask, disk),
            }
        };
        let open = positions.iter().filter_map(|at| cache.chunks.get_key_value(at));
        parallel::map_in_order(
            open.filter(|(_, chunk)| chunk.unsaved.is_some()),
            backlog,
            Scratch::default,
            encode,
            put,
        )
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

    /// How many chunks a filter that rounds has left as they are, or will when the file is finished.
    pub fn count_exact(&mut self, disk: &mut Disk) -> Result<u64> {
        self.empty_cache(disk)?;
        let (mut count, mut scratch) = (0, Scratch::default());
        for (at, mut mask) in self.store.masks() {
            if self.parked.contains_key(at)
                && let Some((plain, _)) = self.store.read(at, disk)?
            {
                mask = self.pipeline.encode_at(at, &plain, &mut scratch)?.1;
            }
            count += u64::from(self.pipeline.skips_rounding(mask));
        }
        Ok(count)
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
}
