//! The chunks of a dataset that are in the file, and their index.

use std::collections::BTreeMap;
use std::ops::Range;

use array_core::Result;
use array_core::internal::{Dims, ensure, zeroed_bytes};
use h5_format::chunk_entry::ChunkEntry;
use h5_format::message::Dataspace;
use h5_format::message::layout::{self, Chunking, FilteredSingle};

use crate::Format;
use crate::file::{Disk, Epoch, Extent};
use crate::index::{Alternating, ChunkGrid, ChunkIndex};

#[derive(Clone, Copy)]
struct Stored {
    entry: ChunkEntry,
    epoch: Epoch,
}

impl Stored {
    fn release(self, disk: &mut Disk) {
        let extent = Extent { address: self.entry.address, size: self.entry.size };
        if self.epoch == disk.epoch() { disk.space.free(extent) } else { disk.space.retire(extent) }
    }
}

pub struct ChunkStore {
    pub grid: ChunkGrid,
    /// By position in the grid.
    chunks: BTreeMap<Dims, Stored>,
    index: Option<Box<Alternating<ChunkIndex>>>,
    /// The chunks that `index` does not have in their present place.
    moved: Vec<Dims>,
}

impl ChunkStore {
    pub fn new(grid: ChunkGrid) -> Self {
        Self { grid, chunks: BTreeMap::new(), index: None, moved: Vec::new() }
    }

    pub fn positions(&self) -> impl Iterator<Item = &Dims> {
        self.chunks.keys()
    }

    pub fn masks(&self) -> impl Iterator<Item = (&Dims, u32)> {
        self.chunks.iter().map(|(at, stored)| (at, stored.entry.filter_mask))
    }

    /// The chunk as stored, and its filter mask.
    pub fn read(&self, at: &[u64], disk: &mut Disk) -> Result<Option<(Vec<u8>, u32)>> {
        let Some(Stored { entry, .. }) = self.chunks.get(at) else { return Ok(None) };
        let mut bytes = zeroed_bytes(entry.size)?;
        disk.read(entry.address, &mut bytes)?;
        Ok(Some((bytes, entry.filter_mask)))
    }

    /// Writes the `changed` bytes of an unfiltered chunk in place, unless it is new, or is flushed and `must_move`.
    pub fn put_plain(
        &mut self,
        at: &[u64],
        bytes: &[u8],
        changed: Range<usize>,
        must_move: bool,
        disk: &mut Disk,
    ) -> Result<()> {
        match self.chunks.get(at).filter(|stored| !must_move || stored.epoch == disk.epoch()) {
            Some(stored) => disk.write(stored.entry.address.plus(changed.start as u64), &bytes[changed]),
            None => self.put(at.into(), bytes, 0, disk),
        }
    }

    /// Writes a chunk to a new place.
    pub fn put(&mut self, at: Dims, bytes: &[u8], filter_mask: u32, disk: &mut Disk) -> Result<()> {
        let (size, most) = (bytes.len() as u64, self.grid.format.max_stored_size().min(u32::MAX.into()));
        ensure!((1..=most).contains(&size), InvalidInput, "a stored chunk has 1 to {most} bytes here, not {size}");
        let old = self.chunks.get(&at).copied();
        if self.index.is_some() && old.is_none_or(|old| old.epoch != disk.epoch()) {
            self.moved.push(at.clone());
        }
        old.into_iter().for_each(|old| old.release(disk));
        let entry = ChunkEntry { address: disk.store(bytes)?.address, size, filter_mask };
        self.chunks.insert(at, Stored { entry, epoch: disk.epoch() });
        Ok(())
    }

    /// Indexes only grow, so the next commit builds a new one if any chunk goes.
    pub fn retain(&mut self, keep: impl Fn(&[u64]) -> bool, disk: &mut Disk) {
        let count = self.chunks.len();
        self.chunks.retain(|at, stored| {
            if !keep(at) {
                stored.release(disk);
            }
            keep(at)
        });
        if self.chunks.len() < count {
            self.drop_index(disk);
        }
    }

    fn drop_index(&mut self, disk: &mut Disk) {
        self.index.take().into_iter().for_each(|index| index.retire(disk));
        self.moved.clear();
    }

    pub fn commit(&mut self, space: &Dataspace, format: Format, disk: &mut Disk) -> Result<Chunking> {
        let kind = self.grid.choose_index(space, format);
        if self.index.as_ref().is_some_and(|index| index.get().kind != kind) {
            self.drop_index(disk);
        }
        if self.index.is_none() && !self.chunks.is_empty() {
            let mut index = ChunkIndex::new(kind, self.grid.clone());
            index.set(self.chunks.iter().map(|(at, stored)| (at.clone(), stored.entry)));
            self.index = Some(Box::new(Alternating::new(index)));
        }
        let (index, address) = match (&mut self.index, kind) {
            (Some(index), _) => {
                if !self.moved.is_empty() {
                    index.edit().set(self.moved.drain(..).map(|at| (at.clone(), self.chunks[&at].entry)));
                }
                index.commit(disk)?
            }
            (None, layout::ChunkIndex::Single { .. }) if self.grid.format.is_filtered() => {
                (layout::ChunkIndex::Single { filtered: Some(FilteredSingle { size: 0, filter_mask: 0 }) }, None)
            }
            (None, _) => (kind, None),
        };
        let (shape, element_size) = (self.grid.chunk.clone(), self.grid.element_size);
        Ok(Chunking { shape, element_size, index, address, unfiltered_edges: false })
    }

    pub fn catch_up(&mut self, disk: &mut Disk) -> Result<()> {
        self.index.as_mut().map_or(Ok(()), |index| index.catch_up(disk))
    }
}
