//! The chunks of a dataset that are in the file, and their index.

use std::collections::BTreeMap;
use std::ops::Range;

use array_core::Result;
use array_core::internal::{Dims, ensure};
use h5_format::chunk_entry::ChunkEntry;
use h5_format::message::Dataspace;
use h5_format::message::layout::{ChunkIndex, Chunking, FilteredSingle};
use h5_read::editing::StoredChunks;

use crate::index::{ChunkGrid, list_index};
use crate::store::Format;
use crate::store::{BlockList, Content, Disk, Extent};

/// What a change to the index takes in memory, up to the end of its staging.
const CHANGE_WEIGHT: usize = 256;
/// The chunks of a larger box are found by going through the index, since it may hold far fewer.
const MAX_LOOKED_UP: u64 = 1 << 16;

pub struct ChunkStore {
    pub grid: ChunkGrid,
    pub chunking: Chunking,
    /// The shape of the dataset.
    pub extent: Dims,
    /// How many chunks of the last flush the index has lost, since this was last reset.
    pub replaced: usize,
    chunk_bytes: u64,
    /// Set until a new dataset has chosen its kind of index.
    format: Option<Format>,
    /// What the index does not have yet, by position in the grid. `None` is a chunk that has gone.
    pending: BTreeMap<Dims, Option<ChunkEntry>>,
    /// The chunk that has last grown in place, until the index changes. A log would look it up again for each flush.
    growing: Option<(Dims, ChunkEntry)>,
}

/// The positions in a box of the grid, in C order.
pub fn positions_in(bounds: &[Range<u64>]) -> impl Iterator<Item = Dims> {
    let first = bounds.iter().all(|range| !range.is_empty()).then(|| bounds.iter().map(|range| range.start).collect());
    std::iter::successors(first, move |last: &Dims| {
        let axis = (0..bounds.len()).rfind(|&axis| last[axis] + 1 < bounds[axis].end)?;
        Some(
            last[..axis]
                .iter()
                .copied()
                .chain([last[axis] + 1])
                .chain(bounds[axis + 1..].iter().map(|range| range.start))
                .collect(),
        )
    })
}

impl ChunkStore {
    pub fn new(grid: ChunkGrid, chunking: Chunking, extent: Dims, chunk_bytes: u64, format: Option<Format>) -> Self {
        Self { grid, chunking, extent, replaced: 0, chunk_bytes, format, pending: BTreeMap::new(), growing: None }
    }

    pub fn is_empty(&self) -> bool {
        self.chunking.address.is_none() && self.pending.is_empty()
    }

    fn index(&self, disk: &Disk) -> Result<Option<StoredChunks>> {
        let open = |_| {
            let space =
                Dataspace { shape: self.extent.clone(), max_shape: Some(self.grid.max_shape.clone()), is_null: false };
            disk.indexes()?.chunks(&self.chunking, &space, self.chunk_bytes)
        };
        self.chunking.address.map(open).transpose()
    }

    pub fn find(&self, at: &[u64], disk: &Disk) -> Result<Option<ChunkEntry>> {
        match (self.pending.get(at), &self.growing) {
            (Some(entry), _) => Ok(*entry),
            (None, Some((position, entry))) if position[..] == *at => Ok(Some(*entry)),
            (None, _) => self.index(disk)?.map_or(Ok(None), |index| index.find(at)),
        }
    }

    pub fn for_each(&self, disk: &Disk, mut visit: impl FnMut(&[u64], ChunkEntry) -> Result<()>) -> Result<()> {
        if let Some(index) = self.index(disk)? {
            index.for_each(|at, entry| if self.pending.contains_key(at) { Ok(()) } else { visit(at, entry) })?;
        }
        self.pending.iter().try_for_each(|(at, entry)| entry.map_or(Ok(()), |entry| visit(at, entry)))
    }

    /// The positions of the chunks in a box of the grid.
    pub fn stored_in(&self, bounds: &[Range<u64>], disk: &Disk) -> Result<Vec<Dims>> {
        let mut found = Vec::new();
        if bounds.iter().map(|range| range.end.saturating_sub(range.start)).fold(1, u64::saturating_mul) > MAX_LOOKED_UP
        {
            let is_inside = |at: &[u64]| bounds.iter().zip(at).all(|(range, at)| range.contains(at));
            self.for_each(disk, |at, _| {
                found.extend(is_inside(at).then(|| at.into()));
                Ok(())
            })?;
            return Ok(found);
        }
        if !self.is_empty() {
            for at in positions_in(bounds) {
                found.extend(self.find(&at, disk)?.map(|_| at));
            }
        }
        Ok(found)
    }

    /// Writes a chunk that is stored without its filters, of which only some bytes have `changed`. One that the last
    /// flush shows moves. If it `only_grows` and readers follow the file, it stays, since they keep its old place in use.
    pub fn put_plain(
        &mut self,
        at: &[u64],
        bytes: &[u8],
        changed: Range<usize>,
        mask: u32,
        only_grows: bool,
        disk: &mut Disk,
    ) -> Result<()> {
        let is_alike = |old: &ChunkEntry| {
            old.size == bytes.len() as u64 && (old.filter_mask == mask || !self.grid.format.is_filtered())
        };
        match self.find(at, disk)?.filter(is_alike) {
            Some(old) if disk.space().is_fresh(old.address) => {
                disk.write(old.address.plus(changed.start as u64), &bytes[changed])
            }
            Some(old) if only_grows && disk.is_followed() => {
                self.growing = Some((at.into(), old));
                disk.append_in_place(old.address, bytes, changed)
            }
            _ => self.put(at.into(), bytes, mask, disk),
        }
    }

    /// Writes a chunk to a new place.
    pub fn put(&mut self, at: Dims, bytes: &[u8], filter_mask: u32, disk: &mut Disk) -> Result<()> {
        self.check_size(bytes.len() as u64)?;
        // The old one goes first, so that the new one can take its place. Without room for that, the chunk is lost.
        let old = self.pending.get_mut(&at).and_then(Option::take);
        let entry = old
            .map_or(Ok(()), |old| self.release(old, disk))
            .and_then(|()| self.write_aside(&at, bytes, filter_mask, disk));
        self.adopt(at, entry.inspect_err(|error| disk.fail(error))?, disk)
    }

    pub fn check_size(&self, size: u64) -> Result<()> {
        let most = self.grid.format.max_stored_size().min(u32::MAX.into());
        ensure!((1..=most).contains(&size), InvalidInput, "a stored chunk has 1 to {most} bytes here, not {size}");
        Ok(())
    }

    /// Writes a chunk to a new place, but leaves the old one in force until the entry is [adopted](Self::adopt).
    pub fn write_aside(&self, at: &[u64], bytes: &[u8], filter_mask: u32, disk: &mut Disk) -> Result<ChunkEntry> {
        self.check_size(bytes.len() as u64)?;
        let size = bytes.len() as u64;
        // Nothing is freed while readers follow the file, so an unfiltered chunk takes turns between two places.
        let takes_turns = disk.is_followed() && !self.grid.format.is_filtered();
        let old = if takes_turns { self.find(at, disk)? } else { None };
        let address = match old {
            Some(old) if old.size == size && !disk.space().is_fresh(old.address) => {
                let address = disk.allocate_for(old.address, size)?;
                disk.keep_spare(address, Extent::new(old.address, size));
                address
            }
            _ => disk.allocate_raw(size)?,
        };
        disk.write(address, bytes).map(|()| ChunkEntry { address, size, filter_mask })
    }

    pub fn adopt(&mut self, at: Dims, entry: ChunkEntry, disk: &mut Disk) -> Result<()> {
        let old = self.pending.get_mut(&at).and_then(Option::take);
        old.map_or(Ok(()), |old| self.release(old, disk)).inspect_err(|error| disk.fail(error))?;
        self.note(at, Some(entry), disk)
    }

    pub fn remove(&mut self, at: Dims, disk: &mut Disk) -> Result<()> {
        self.pending.remove(&at).flatten().map_or(Ok(()), |old| self.release(old, disk))?;
        if self.chunking.address.is_some() { self.note(at, None, disk) } else { Ok(()) }
    }

    fn note(&mut self, at: Dims, entry: Option<ChunkEntry>, disk: &mut Disk) -> Result<()> {
        if self.pending.insert(at, entry).is_none() {
            disk.budget_mut().charge(CHANGE_WEIGHT);
        }
        // One call can write any number of chunks.
        if self.pending.len() > disk.budget().room_for(CHANGE_WEIGHT) {
            self.stage(disk).inspect_err(|error| disk.fail(error))?;
            disk.refresh_readers();
        }
        Ok(())
    }

    /// An index of unfiltered chunks states no sizes.
    pub fn release(&self, entry: ChunkEntry, disk: &mut Disk) -> Result<()> {
        let size = if entry.size == 0 { self.chunk_bytes } else { entry.size };
        disk.release_as(Extent::new(entry.address, size), Content::RawData)
    }

    /// Brings the index up to date.
    pub fn stage(&mut self, disk: &mut Disk) -> Result<()> {
        if let Some(format) = self.format.take() {
            self.choose_index(format);
        }
        if self.pending.is_empty() {
            return Ok(());
        }
        self.growing = None;
        disk.budget_mut().refund(self.pending.len() * CHANGE_WEIGHT);
        if !self.grid.suits(self.chunking.index, &self.extent) {
            self.replace_index(disk)?;
        }
        let changes = std::mem::take(&mut self.pending).into_iter().collect();
        let displaced = self.grid.update(&mut self.chunking, changes, disk)?;
        self.replaced += displaced.iter().filter(|old| !disk.space().is_fresh(old.address)).count();
        displaced.into_iter().try_for_each(|old| self.release(old, disk))
    }

    fn choose_index(&mut self, format: Format) {
        self.chunking.index = self.grid.choose_index(&self.extent, format);
        if let ChunkIndex::Single { filtered } = &mut self.chunking.index {
            *filtered = self.grid.format.is_filtered().then_some(FilteredSingle { size: 0, filter_mask: 0 });
        }
    }

    /// Makes all chunks pending ones of a new index.
    fn replace_index(&mut self, disk: &mut Disk) -> Result<()> {
        let mut displaced = Vec::new();
        if let Some(index) = self.index(disk)? {
            index.for_each(|at, entry| {
                match self.pending.contains_key(at) {
                    true => displaced.push(entry),
                    false => _ = self.pending.insert(at.into(), Some(entry)),
                }
                Ok(())
            })?;
        }
        self.pending.retain(|_, entry| entry.is_some());
        let mut listed = BlockList::new(disk);
        list_index(&self.chunking, disk, &mut listed)?;
        listed.release(disk)?;
        displaced.into_iter().try_for_each(|old| self.release(old, disk))?;
        self.chunking.address = None;
        disk.require_journal();
        self.choose_index(Format::V1_10);
        let keeps_flag = !self.chunking.unfiltered_edges || self.chunking.index != ChunkIndex::BTreeV1;
        ensure!(keeps_flag, Limit, "a dataset with unfiltered edges cannot have so many chunks");
        Ok(())
    }
}
