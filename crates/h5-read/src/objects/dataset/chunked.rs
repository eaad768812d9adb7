//! A chunked dataset: its index, its filters and its shape.

use std::fmt;

use array_core::internal::{Axis, Context, Dims, Plan, Run, Tiling, byte_count, ensure};
use array_core::{Limit, ReadArray, Result};
use h5_filters::{ChunkInfo, Pipeline};
use h5_format::Address;
use h5_format::chunk_entry::ChunkEntry;
use h5_format::message::layout::Chunking;

use super::Dataset;
use super::read_ahead::Progress;
use super::short_chunk::Edges;
use crate::store::Store;
use crate::structure::{ChunkIndex, Cursor, Visit};

pub(crate) struct Chunked {
    pub index: ChunkIndex,
    pub pipeline: Pipeline,
    pub extent: Dims,
    /// Tells this dataset's chunks in the cache from those of another that points to the same bytes.
    pub owner: Address,
    pub(super) progress: Progress,
    /// The mask of a chunk that skips every filter.
    no_filters: u32,
    unfiltered_edges: bool,
}

impl Chunked {
    pub fn open(dataset: &Dataset, chunking: &Chunking) -> Result<Self> {
        let store = dataset.store();
        let dtype = dataset.dtype();
        let space = dataset.space();
        let Chunking { shape, element_size, unfiltered_edges, .. } = chunking;
        ensure!(shape.len() == space.shape.len(), Corrupt, "chunks of {shape:?} do not suit shape {:?}", space.shape);
        // Old versions of libhdf5 state the size that pointers have in memory.
        let size_counts = dataset.element().check_readable().is_ok() && !dtype.has_pointers();
        let agrees = *element_size == dtype.size() as u64 || !size_counts;
        ensure!(agrees, Corrupt, "its chunks have elements of {element_size} bytes, but its type is {dtype}");
        let chunk_bytes = byte_count(shape, dtype.size())?;
        store.limits().check(Limit::ChunkBytes, chunk_bytes)?;
        let chunk = ChunkInfo::new(&shape[..], dtype.clone())?;
        let pipeline = Pipeline::new(dataset.filters()?, chunk, &store.resources().registry)?;
        let no_filters = ((1_u64 << pipeline.filters().len()) - 1) as u32;
        Ok(Self {
            index: ChunkIndex::open(store, chunking, space, chunk_bytes)?,
            progress: Progress::default(),
            no_filters,
            pipeline,
            extent: space.shape.clone(),
            owner: dataset.header().address,
            unfiltered_edges: *unfiltered_edges,
        })
    }

    pub fn shape(&self) -> &[u64] {
        self.pipeline.chunk().shape()
    }

    /// The size of one chunk without filters.
    pub fn chunk_bytes(&self) -> u64 {
        self.pipeline.chunk().byte_len() as u64
    }

    pub fn element_size(&self) -> u64 {
        self.pipeline.chunk().dtype().size() as u64
    }

    pub fn is_filtered(&self, entry: &ChunkEntry) -> bool {
        entry.filter_mask != self.no_filters
    }

    /// The entry of a chunk, checked, and with the mask that really holds for it.
    #[inline]
    pub fn find(&self, store: &Store, cursor: &mut Cursor, coordinates: &[u64]) -> Result<Option<ChunkEntry>> {
        self.index.find(store, cursor, coordinates)?.map(|entry| self.checked(store, coordinates, entry)).transpose()
    }

    /// Visits the stored chunks that lie within the dataset's extent, with entries as [`Self::find`] gives them.
    pub fn for_each(&self, store: &Store, visit: &mut Visit) -> Result<()> {
        self.index.for_each(store, &mut |coordinates, entry| {
            let mut axes = coordinates.iter().zip(self.shape()).zip(&self.extent);
            if axes.any(|((at, size), extent)| at.checked_mul(*size).is_none_or(|start| start >= *extent)) {
                return Ok(());
            }
            visit(coordinates, self.checked(store, coordinates, entry)?)
        })
    }

    /// Like [`find`](Self::find), for a program that takes the bytes as they are stored. It may have written more than a
    /// chunk's size where it skipped the filters, which only a read of the elements has to refuse.
    pub fn find_as_stored(&self, store: &Store, coordinates: &[u64]) -> Result<Option<ChunkEntry>> {
        let check = |entry: ChunkEntry| {
            let size = entry.size.min(self.chunk_bytes());
            let checked = self.checked(store, coordinates, ChunkEntry { size, ..entry })?;
            store.offset_of(entry.address, entry.size).context(|| self.place(coordinates, &entry))?;
            Ok(ChunkEntry { size: entry.size, ..checked })
        };
        self.index.find(store, &mut Cursor::default(), coordinates)?.map(check).transpose()
    }

    #[inline]
    pub fn checked(&self, store: &Store, coordinates: &[u64], entry: ChunkEntry) -> Result<ChunkEntry> {
        let mut axes = coordinates.iter().zip(self.shape()).zip(&self.extent);
        let skips_all =
            self.unfiltered_edges && axes.any(|((at, size), extent)| extent.saturating_sub(at * size) < *size);
        let filter_mask = if skips_all { self.no_filters } else { entry.filter_mask & self.no_filters };
        let entry = ChunkEntry { filter_mask, ..entry };
        let check = || {
            let size = entry.size;
            let needed = self.chunk_bytes();
            let has_its_elements =
                self.is_filtered(&entry) || size == needed || self.edges().is_short(coordinates, size);
            ensure!(has_its_elements, Corrupt, "it has {size} bytes, but needs {needed}");
            store.offset_of(entry.address, size)
        };
        check().context(|| self.place(coordinates, &entry))?;
        Ok(entry)
    }

    pub fn origin(&self, coordinates: &[u64]) -> Dims {
        coordinates.iter().zip(self.shape()).map(|(at, size)| at * size).collect()
    }

    /// Visits the elements of a chunk that lie inside the dataset. What it holds beyond the edge means nothing.
    pub fn for_each_run_inside(&self, coordinates: &[u64], visit: impl FnMut(Run) -> Result<()>) -> Result<()> {
        let inside = self.edges().shape_inside(coordinates).into_iter().map(Axis::whole);
        Tiling::new(&Plan::from_axes(self.shape(), inside)?, self.shape())?.piece(0).for_each_run(visit)
    }

    pub fn edges(&self) -> Edges<'_> {
        Edges { pipeline: &self.pipeline, extent: &self.extent }
    }

    /// Names a chunk in an error.
    pub fn place(&self, coordinates: &[u64], entry: &ChunkEntry) -> impl fmt::Display + use<> {
        format!("chunk {:?} at address {}", self.origin(coordinates), entry.address)
    }

    pub fn storage_size(&self, store: &Store) -> Result<u64> {
        let mut size = 0;
        self.index.for_each(store, &mut |_, entry| {
            size += entry.size;
            Ok(())
        })?;
        Ok(size)
    }
}
