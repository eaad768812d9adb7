//! A chunked dataset: its index, its filters, and the list of its chunks.

use std::fmt;
use std::ops::{ControlFlow, Range};

use array_core::internal::{Context, Dims, byte_count, ensure};
use array_core::{Limit, ReadArray, Result};
use h5_filters::{ChunkInfo, Pipeline};
use h5_format::Address;
use h5_format::chunk_entry::ChunkEntry;
use h5_format::message::layout::Chunking;

use super::Dataset;
use crate::chunk_index::{ChunkIndex, Cursor, Visit};
use crate::store::Store;

/// One stored chunk of a dataset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunk {
    origin: Dims,
    byte_range: Range<u64>,
    filter_mask: u32,
}

impl Chunk {
    /// The position of its first element in the dataset.
    pub fn origin(&self) -> &[u64] {
        &self.origin
    }

    /// Where it lies in the file, counted from the file's first byte.
    pub fn byte_range(&self) -> Range<u64> {
        self.byte_range.clone()
    }

    /// Bit `i` is set if filter `i` was skipped for this chunk, for whatever reason.
    pub fn filter_mask(&self) -> u32 {
        self.filter_mask
    }
}

pub(super) struct Chunked {
    pub index: ChunkIndex,
    pub pipeline: Pipeline,
    pub extent: Dims,
    /// Tells this dataset's chunks in the cache from those of another that points to the same bytes.
    pub owner: Address,
    /// The mask of a chunk that skips every filter.
    no_filters: u32,
    unfiltered_edges: bool,
}

impl Chunked {
    pub fn open(dataset: &Dataset, chunking: &Chunking) -> Result<Self> {
        let store = dataset.store();
        let dtype = dataset.dtype();
        let space = &dataset.0.space;
        let Chunking { shape, element_size, unfiltered_edges, .. } = chunking;
        ensure!(shape.len() == space.shape.len(), Corrupt, "chunks of {shape:?} do not suit shape {:?}", space.shape);
        // Old versions of libhdf5 state the size that pointers have in memory.
        let size_counts = dataset.0.element.check_readable().is_ok() && !dtype.has_pointers();
        let agrees = *element_size == dtype.size() as u64 || !size_counts;
        ensure!(agrees, Corrupt, "its chunks have elements of {element_size} bytes, but its type is {dtype}");
        let chunk_bytes = byte_count(shape, dtype.size())?;
        store.limits().check(Limit::ChunkBytes, chunk_bytes)?;
        let chunk = ChunkInfo::new(&shape[..], dtype.clone())?;
        let pipeline = Pipeline::new(dataset.filters()?, chunk, &store.session.options.registry)?;
        let no_filters = ((1_u64 << pipeline.filters().len()) - 1) as u32;
        Ok(Self {
            index: ChunkIndex::open(store, chunking, space, chunk_bytes)?,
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

    /// Of one chunk without filters.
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

    pub fn visit(&self, store: &Store, mut visit: impl FnMut(Chunk) -> ControlFlow<()>) -> Result<()> {
        let mut is_stopped = false;
        let result = self.for_each(store, &mut |coordinates, entry| {
            is_stopped = visit(self.describe(store, coordinates, entry)).is_break();
            // An error is the only way out of the traversal. This one goes no further.
            ensure!(!is_stopped, InvalidInput, "stopped");
            Ok(())
        });
        if is_stopped { Ok(()) } else { result }
    }

    pub fn chunk_at(&self, store: &Store, position: &[u64]) -> Result<Option<Chunk>> {
        let extent = &self.extent;
        let is_inside = position.len() == extent.len() && position.iter().zip(extent).all(|(at, size)| at < size);
        ensure!(is_inside, OutOfBounds, "{position:?} is outside shape {extent:?}");
        let coordinates: Dims = position.iter().zip(self.shape()).map(|(at, size)| at / size).collect();
        let entry = self.find(store, &mut Cursor::default(), &coordinates)?;
        Ok(entry.map(|entry| self.describe(store, &coordinates, entry)))
    }

    fn describe(&self, store: &Store, coordinates: &[u64], entry: ChunkEntry) -> Chunk {
        let start = store.base + entry.address.0;
        Chunk {
            origin: self.origin(coordinates),
            byte_range: start..start + entry.size,
            filter_mask: entry.filter_mask,
        }
    }
}
