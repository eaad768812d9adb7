//! What a change of shape does to the chunks along the edges, and to those beyond them.

use std::ops::Range;

use array_core::Result;
use array_core::internal::{Dims, strides};

use super::store::positions_in;
use super::{Chunked, Elements};
use crate::engine::File;
use crate::store::{Disk, unless_damaged};

impl Chunked {
    pub fn resize(&mut self, shape: &[u64], elements: &Elements, file: &mut File) -> Result<()> {
        self.notice_flush(&file.disk);
        let before = self.store.extent.clone();
        let shrinking = || (0..shape.len()).filter(|&axis| shape[axis] < before[axis]);
        for axis in (0..shape.len()).filter(|&axis| shape[axis] > before[axis]) {
            self.complete_edge(axis, elements, file)?;
        }
        // The edges come first, since they can fail for want of a filter.
        for axis in shrinking() {
            file.disk.require_journal();
            self.since_flush.has_overwritten = true;
            self.clear_edge(axis, shape[axis], elements, file)?;
        }
        let rest = shrinking().try_for_each(|axis| self.drop_beyond(axis, shape[axis], elements, file));
        rest.and_then(|()| self.refilter_edges(shape, elements, file)).inspect_err(|error| file.disk.fail(error))?;
        self.store.extent.copy_from_slice(shape);
        Ok(())
    }

    /// Returns to the shape `before` an append that had no effect, unless growing has changed any chunks. Unlike
    /// shrinking, it needs nothing of the storage.
    pub fn take_back_growth(&mut self, before: &[u64]) -> bool {
        let is_untouched = !self.allocates_early && !self.store.chunking.unfiltered_edges;
        if is_untouched {
            self.store.extent.copy_from_slice(before);
        }
        is_untouched
    }

    /// The part of the grid that has elements, cut down to `range` along `axis`.
    fn slab(&self, axis: usize, range: Range<u64>) -> Vec<Range<u64>> {
        let mut bounds: Vec<_> = self
            .store
            .extent
            .iter()
            .zip(&self.store.grid.chunk)
            .map(|(extent, &size)| 0..extent.div_ceil(size))
            .collect();
        bounds[axis] = range.start..range.end.min(bounds[axis].end);
        bounds
    }

    /// The stored and open chunks in such a slab.
    fn chunks_in_slab(&self, axis: usize, range: Range<u64>, disk: &Disk) -> Result<Vec<Dims>> {
        let mut found = self.store.stored_in(&self.slab(axis, range.clone()), disk)?;
        found.extend(self.cache.chunks.keys().filter(|at| range.contains(&at[axis])).cloned());
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }

    /// The chunks that have elements on both sides of `extent` along `axis`.
    fn chunks_across(&self, axis: usize, extent: u64, disk: &Disk) -> Result<Vec<Dims>> {
        let size = self.store.grid.chunk[axis];
        self.chunks_in_slab(axis, extent / size..extent.div_ceil(size), disk)
    }

    /// Some writers leave out the elements beyond the extent. Such chunks are made whole before the extent grows.
    fn complete_edge(&mut self, axis: usize, elements: &Elements, file: &mut File) -> Result<()> {
        if self.unchecked_axes >> axis & 1 == 0 {
            return Ok(());
        }
        for at in self.chunks_across(axis, self.store.extent[axis], &file.disk)? {
            let is_whole = self.cache.chunks.contains_key(&at)
                || self
                    .store
                    .find(&at, &file.disk)?
                    .is_none_or(|entry| !self.is_filtered() && entry.size == self.chunk_bytes() as u64);
            // A dataset can grow although its filter is missing, for chunks that are written as stored.
            if !is_whole
                && let Some(chunk) =
                    unless_damaged(self.load(&at, elements, file))?.filter(|chunk| chunk.unsaved.is_some())
            {
                self.check_encoder()?;
                self.cache.insert_as_latest(&at, chunk);
                self.trim_cache(&mut file.disk)?;
            }
        }
        self.unchecked_axes &= !(1 << axis);
        Ok(())
    }

    /// Gives the fill value to the elements from `extent` on along `axis`, in the chunks that lie across that border.
    fn clear_edge(&mut self, axis: usize, extent: u64, elements: &Elements, file: &mut File) -> Result<()> {
        let shape = self.store.grid.chunk.clone();
        for at in self.chunks_across(axis, extent, &file.disk)? {
            let chunk = self.open(&at, elements, file)?;
            clear_from(extent % shape[axis], axis, &shape, &mut chunk.bytes, elements, file)?;
            chunk.note_change(0..chunk.bytes.len());
            self.trim_cache(&mut file.disk)?;
        }
        Ok(())
    }

    /// Frees the chunks that lie wholly beyond `extent` along `axis`.
    fn drop_beyond(&mut self, axis: usize, extent: u64, elements: &Elements, file: &mut File) -> Result<()> {
        for at in self.chunks_in_slab(axis, extent.div_ceil(self.store.grid.chunk[axis])..u64::MAX, &file.disk)? {
            if elements.need_freeing(file) {
                let open = self.cache.chunks.remove(&at);
                if let Some(mut chunk) =
                    open.map_or_else(|| unless_damaged(self.load(&at, elements, file)), |open| Ok(Some(open)))?
                {
                    elements.free_replaced(&mut chunk.bytes, &[], file)?;
                }
            }
            self.forget(&at);
            self.store.remove(at, &mut file.disk)?;
        }
        Ok(())
    }

    /// Where chunks that reach beyond the extent skip the filters, stores those anew that start or cease to do so.
    fn refilter_edges(&mut self, shape: &[u64], elements: &Elements, file: &mut File) -> Result<()> {
        if !self.store.chunking.unfiltered_edges || !self.is_filtered() {
            return Ok(());
        }
        let before = self.store.extent.clone();
        let mut affected = Vec::new();
        for axis in (0..shape.len()).filter(|&axis| shape[axis] != before[axis]) {
            affected.extend(self.chunks_across(axis, before[axis].min(shape[axis]), &file.disk)?);
        }
        affected.sort_unstable();
        affected.dedup();
        affected.retain(|at| self.reaches_beyond(at, &before) != self.reaches_beyond(at, shape));
        for at in affected {
            let chunk = self.open(&at, elements, file)?;
            chunk.note_change(0..chunk.bytes.len());
            self.store.extent.copy_from_slice(shape);
            self.close(&[at], &mut file.disk)?;
            self.store.extent.copy_from_slice(&before);
        }
        Ok(())
    }

    /// Stores the chunks that the dataset has gained since it had the shape `before`, for programs that expect them all.
    pub fn allocate_beyond(&mut self, before: &[u64], elements: &Elements, file: &mut File) -> Result<()> {
        for (axis, extent) in before.iter().enumerate() {
            let bounds = self.slab(axis, extent.div_ceil(self.store.grid.chunk[axis])..u64::MAX);
            for at in positions_in(&bounds) {
                if !self.cache.chunks.contains_key(&at) && self.store.find(&at, &file.disk)?.is_none() {
                    let chunk = self.open(&at, elements, file)?;
                    chunk.note_change(0..chunk.bytes.len());
                    self.trim_cache(&mut file.disk)?;
                    file.disk.report_deferred()?;
                }
            }
        }
        Ok(())
    }
}

/// Gives the fill value to the elements of a chunk of `shape` from index `first` on along `axis`.
pub fn clear_from(
    first: u64,
    axis: usize,
    shape: &[u64],
    chunk: &mut [u8],
    elements: &Elements,
    file: &mut File,
) -> Result<()> {
    let step = strides(shape)[axis] as usize * elements.size;
    chunk
        .chunks_mut(shape[axis] as usize * step)
        .try_for_each(|run| elements.clear(&mut run[first as usize * step..], file))
}
