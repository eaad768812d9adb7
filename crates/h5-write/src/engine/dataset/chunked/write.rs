//! Writes a selection to all of its chunks, or to none.
//!
//! All that can fail comes first: chunks are loaded into the cache, or written aside in new space. Only then do the new
//! elements take effect.

use array_core::Result;
use array_core::internal::{Axis, Dims, Piece, Plan, Tiling, parallel, scratch_bytes};
use h5_filters::Scratch;
use h5_format::Address;
use h5_format::chunk_entry::ChunkEntry;

use super::partial::{Encoded, encode};
use super::{Chunked, Elements, PIPELINE_BYTES, capacity};
use crate::engine::File;
use crate::store::{Disk, Extent};

/// The chunks that a call has written aside.
#[derive(Default)]
struct Aside {
    /// Those that it covers, in the order of its pieces.
    whole: Vec<ChunkEntry>,
    /// Those that it changes in part, each with the elements that it lacks if it is parked.
    changed: Vec<(Dims, ChunkEntry, Option<u64>)>,
}

impl Chunked {
    pub fn write(&mut self, plan: &Plan, data: &[u8], elements: &Elements, file: &mut File) -> Result<()> {
        self.check_encoder()?;
        self.notice_flush(&file.disk);
        if file.disk.is_followed() {
            self.since_flush.has_overwritten |= reaches_into(plan, &self.since_flush.extent);
        }
        let grid = self.store.grid.clone();
        let tiling = Tiling::new(plan, &grid.chunk)?;
        // A small write leaves its chunks to be encoded together with those of the next ones.
        let encodes_now = !self.is_filtered() || plan.is_whole() || data.len() >= self.budget / 4;
        // The values of old chunks have to be read in order to be freed, and unfiltered edges need a look at each chunk.
        let has_old_values = elements.need_freeing(file) && !(self.store.is_empty() && self.cache.chunks.is_empty());
        let encodes_now = encodes_now && !has_old_values && !self.store.chunking.unfiltered_edges;
        let is_whole = |piece: &Piece<'_>| {
            encodes_now && piece.covers_chunk() && piece.count() == capacity(&grid, piece.coordinates())
        };
        if tiling.len() == 1
            && let piece = tiling.piece(0)
            && !is_whole(&piece)
        {
            let replaces_chunk = piece.covers_chunk() && data.len() == self.chunk_bytes() && !elements.has_pointers();
            match replaces_chunk {
                true => self.replace_in_cache(piece.coordinates(), data, &file.disk),
                false => self.write_to_cache(&piece, data, elements, file),
            }?;
            return self.trim_cache(&mut file.disk);
        }

        let mut aside = Aside::default();
        if let Err(error) = self.prepare(&tiling, &is_whole, data, elements, &mut aside, file) {
            let mut entries = aside.whole.into_iter().chain(aside.changed.into_iter().map(|(_, entry, _)| entry));
            entries.try_for_each(|entry| self.store.release(entry, &mut file.disk))?;
            return Err(error);
        }
        let has_room = aside.changed.is_empty();
        let mut whole = aside.whole.into_iter();
        let applied = tiling.pieces().try_for_each(|piece| {
            if is_whole(&piece)
                && let Some(entry) = whole.next()
            {
                self.forget(piece.coordinates());
                self.store.adopt(piece.coordinates().into(), entry, &mut file.disk)
            } else if has_room || self.cache.chunks.contains_key(piece.coordinates()) {
                self.write_to_cache(&piece, data, elements, file)
            } else {
                Ok(())
            }
        });
        let applied = applied.and_then(|()| {
            aside.changed.into_iter().try_for_each(|(at, entry, missing)| {
                self.forget(&at);
                self.parked.extend(missing.map(|missing| (at.clone(), missing)));
                self.store.adopt(at, entry, &mut file.disk)
            })
        });
        applied.inspect_err(|error| file.disk.fail(error))?;
        self.trim_cache(&mut file.disk)
    }

    fn prepare(
        &mut self,
        tiling: &Tiling,
        is_whole: &(impl Fn(&Piece<'_>) -> bool + Sync),
        data: &[u8],
        elements: &Elements,
        aside: &mut Aside,
        file: &mut File,
    ) -> Result<()> {
        let mut whole = 0;
        let mut closed = 0usize;
        for piece in tiling.pieces() {
            if is_whole(&piece) {
                whole += 1;
            } else if !self.cache.chunks.contains_key(piece.coordinates()) {
                closed += 1;
            }
        }
        let parts = tiling.pieces().filter(|piece| !is_whole(piece));
        if closed > 1 && closed.saturating_mul(self.cache.chunk_weight()) > self.budget {
            let parts = parts.filter(|piece| !self.cache.chunks.contains_key(piece.coordinates()));
            self.change_aside(parts, data, elements, aside, file)?;
        } else if closed > 0 {
            for piece in parts {
                self.open(piece.coordinates(), elements, file)?;
            }
        }
        self.write_whole_aside(tiling.pieces().filter(is_whole), whole, data, elements, aside, &mut file.disk)?;
        file.disk.report_deferred()
    }

    /// For chunks that the cache has no room for: loads, changes and stores them in batches.
    fn change_aside<'a>(
        &self,
        mut pieces: impl Iterator<Item = Piece<'a>>,
        data: &[u8],
        elements: &Elements,
        aside: &mut Aside,
        file: &mut File,
    ) -> Result<()> {
        let parks = self.parks(&file.disk);
        let memory = file.disk.spare_memory().clone();
        loop {
            let mut batch = Vec::new();
            for piece in pieces.by_ref().take((PIPELINE_BYTES / self.cache.chunk_weight()).max(1)) {
                let mut chunk = self.load(piece.coordinates(), elements, file)?;
                chunk.write(&piece, data, elements, file)?;
                batch.push((Dims::from_slice(piece.coordinates()), chunk));
            }
            if batch.is_empty() {
                return Ok(());
            }
            let chunks = batch.iter().map(|(at, chunk)| (at, chunk, self.skips(at, chunk, parks)));
            let encode =
                |scratch: &mut Scratch, (at, chunk, skips)| encode(at, chunk, skips, &self.pipeline, scratch, &memory);
            let put = |encoded: Encoded<'_>| {
                let entry = self.store.write_aside(encoded.at, &encoded.bytes, encoded.mask, &mut file.disk)?;
                aside.changed.push((encoded.at.clone(), entry, encoded.parked()));
                encoded.give_back(&memory);
                file.disk.report_deferred()
            };
            parallel::map_in_order(chunks, self.backlog(batch.len()), Scratch::default, encode, put)?;
        }
    }

    /// Sends the `count` chunks that `pieces` cover from the caller's data through the filters, past the cache.
    fn write_whole_aside<'a>(
        &self,
        pieces: impl Iterator<Item = Piece<'a>> + Send,
        count: usize,
        data: &[u8],
        elements: &Elements,
        aside: &mut Aside,
        disk: &mut Disk,
    ) -> Result<()> {
        let mut pieces = pieces.take(count);
        let len = self.chunk_bytes();
        if !self.is_filtered() {
            disk.announce(Extent::new(Address(disk.space().end()), count as u64 * len as u64))?;
        }
        let memory = disk.spare_memory().clone();
        let mut put = |at: &[u64], bytes: &[u8], mask| {
            aside.whole.push(self.store.write_aside(at, bytes, mask, disk)?);
            disk.report_deferred()
        };
        if !self.is_filtered() {
            let mut buffer = Vec::new();
            return pieces
                .try_for_each(|piece| put(piece.coordinates(), gather(&piece, data, elements, len, &mut buffer)?, 0));
        }
        let encode = |(buffer, scratch): &mut (Vec<u8>, Scratch), piece: Piece<'_>| {
            let (bytes, mask) =
                self.pipeline.encode_at(piece.coordinates(), gather(&piece, data, elements, len, buffer)?, scratch)?;
            Ok((Dims::from_slice(piece.coordinates()), memory.copy_of(bytes)?, mask))
        };
        let put = |(at, bytes, mask): (Dims, Vec<u8>, u32)| put(&at, &bytes, mask).map(|()| memory.keep(bytes));
        parallel::map_in_order(pieces, self.backlog(count), Default::default, encode, put)
    }
}

/// Whether `plan` may select an element within `extent`.
fn reaches_into(plan: &Plan, extent: &[u64]) -> bool {
    let is_beyond =
        |(axis, &extent): (&Axis, &u64)| matches!(*axis, Axis::Stride { start, step: 1, .. } if start >= extent);
    plan.points().is_some() || !plan.axes().iter().zip(extent).any(is_beyond)
}

/// The whole chunk that `piece` covers: a part of `data` where it lies so there, or else a copy in `buffer`.
pub(super) fn gather<'a>(
    piece: &Piece<'_>,
    data: &'a [u8],
    elements: &Elements,
    len: usize,
    buffer: &'a mut Vec<u8>,
) -> Result<&'a [u8]> {
    let is_whole = piece.count() as usize * elements.size == len;
    if is_whole && let Some(run) = piece.single_run() {
        return Ok(&data[run.result as usize * elements.size..][..len]);
    }
    let chunk = scratch_bytes(buffer, len as u64)?;
    if !is_whole {
        elements.fill.pad(chunk);
    }
    piece.gather(data, chunk, elements.size)?;
    Ok(chunk)
}
