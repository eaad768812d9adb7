//! The stored chunks of a dataset, for programs that inspect or copy them.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use array_core::internal::{Context, Dims, ensure, error, owned};
use array_core::{ReadArray, Result};
use h5_format::chunk_entry::ChunkEntry;

use super::Dataset;
use super::chunked::Chunked;
use crate::objects::{being_written, if_found, if_repeated};
use crate::store::Store;

/// One stored chunk of a dataset.
///
/// ```
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let file = h5_read::File::open("climate.h5")?;
/// let temperature = file.dataset("surface/temperature")?;
/// let chunk = temperature.chunk_at(&[4, 0, 0])?.expect("it has been written");
/// assert_eq!(chunk.origin(), [3, 0, 0]);
/// # Ok::<(), h5_read::Error>(())
/// ```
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

/// All stored chunks of a dataset, in C order.
pub(super) struct KeptChunks(Vec<Chunk>);

impl Dataset {
    /// The chunks that are stored, in C order; none unless it is chunked.
    ///
    /// # Errors
    /// If its index is damaged.
    pub fn chunks(&self) -> Result<Vec<Chunk>> {
        self.note_located();
        let mut chunks = self.list_chunks().context(|| self.place())?;
        chunks.sort_unstable_by(|a, b| a.origin().cmp(b.origin()));
        Ok(chunks)
    }

    /// The number of [`chunks`](Self::chunks). The first call lists them, and later ones use that list.
    ///
    /// # Errors
    /// If its index is damaged.
    pub fn chunk_count(&self) -> Result<usize> {
        Ok(self.kept_chunks()?.0.len())
    }

    /// One of its [`chunks`](Self::chunks), or `None` after the last. The first call lists them, and later ones use
    /// that list.
    ///
    /// ```
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// let temperature = h5_read::File::open("climate.h5")?.dataset("surface/temperature")?;
    /// assert_eq!(temperature.chunk_count()?, 4);
    /// assert_eq!(temperature.nth_chunk(1)?.expect("there are four").origin(), [3, 0, 0]);
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// If its index is damaged.
    pub fn nth_chunk(&self, index: usize) -> Result<Option<Chunk>> {
        Ok(self.kept_chunks()?.0.get(index).cloned())
    }

    /// The list stays with this handle, however long it is, and in the cache for other handles.
    fn kept_chunks(&self) -> Result<Arc<KeptChunks>> {
        self.note_located();
        let list = || self.chunks().map(KeptChunks);
        let kept = self.container().attempt(self.header().address, || {
            if let Some(kept) = self.0.kept_chunks.get() {
                return Ok(kept.clone());
            }
            let store = self.store();
            let weighed = || {
                let kept = list()?;
                let weight = size_of_val(&kept.0[..]);
                Ok((kept, weight))
            };
            let kept = store.resources().data.get_or_load(store.key(self.header().address, 0), weighed)?;
            Ok(self.0.kept_chunks.get_or_init(|| kept).clone())
        });
        // Beside a writer, no list stays true.
        kept.unwrap_or_else(|| list().map(Arc::new))
    }

    /// Visits the stored chunks in the order of their index, without a list of them, until `visit` breaks. This is
    /// h5py's `chunk_iter`.
    ///
    /// # Errors
    /// If its index is damaged.
    pub fn for_each_chunk(&self, visit: impl FnMut(Chunk) -> ControlFlow<()>) -> Result<()> {
        self.note_located();
        // Visits cannot be taken back, so beside a writer the list comes first.
        if self.container().state().is_some_and(|state| state.has_writer()) {
            _ = self.list_chunks().context(|| self.place())?.into_iter().try_for_each(visit);
            return Ok(());
        }
        let visit = |chunked: &Chunked| chunked.visit(self.store(), visit);
        let visited = self.container().attempt(self.header().address, || self.chunked()?.map_or(Ok(()), visit));
        visited.unwrap_or_else(|| Err(being_written(None))).context(|| self.place())
    }

    /// The stored chunks in the order of their index.
    fn list_chunks(&self) -> Result<Vec<Chunk>> {
        let is_sure =
            |before: Option<&Vec<Chunk>>, now: &Vec<Chunk>| before.is_some_and(|before| before.len() == now.len());
        self.with_retries(&is_sure, |dataset| {
            let mut chunks = Vec::new();
            let keep = |chunk: Chunk| {
                // A newer snapshot can have a larger shape.
                if chunk.origin().iter().zip(self.shape()).all(|(start, extent)| start < extent) {
                    chunks.push(chunk);
                }
                ControlFlow::Continue(())
            };
            dataset.chunked()?.map_or(Ok(()), |chunked| chunked.visit(dataset.store(), keep))?;
            Ok(chunks)
        })
    }

    /// The stored chunk that holds the element at `position`, if there is one.
    ///
    /// # Errors
    /// If the position is outside the dataset, or the index is damaged.
    pub fn chunk_at(&self, position: &[u64]) -> Result<Option<Chunk>> {
        self.note_located();
        self.with_retries(&if_found, |dataset| dataset.find_chunk(position)).context(|| self.place())
    }

    fn find_chunk(&self, position: &[u64]) -> Result<Option<Chunk>> {
        self.chunked()?.map_or(Ok(None), |chunked| chunked.chunk_at(self.store(), position))
    }

    /// The bytes of one of its chunks as they are stored, with its filters still applied.
    ///
    /// ```
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// let file = h5_read::File::open("climate.h5")?;
    /// let temperature = file.dataset("surface/temperature")?;
    /// for chunk in temperature.chunks()? {
    ///     let compressed = temperature.read_chunk(&chunk)?;
    ///     assert_eq!(compressed.len(), chunk.byte_range().count());
    /// }
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// If reading fails.
    pub fn read_chunk(&self, chunk: &Chunk) -> Result<Vec<u8>> {
        let read = |dataset: &Self| {
            // A writer can have moved it.
            let now = match Arc::ptr_eq(&self.0, &dataset.0) {
                true => Some(chunk.clone()),
                false => dataset.find_chunk(chunk.origin())?.filter(|now| now.filter_mask() == chunk.filter_mask()),
            };
            let range =
                now.ok_or_else(|| error!(NotFound, "the chunk has been replaced since it was listed"))?.byte_range();
            owned(dataset.store().input().read(range.start, range.end - range.start)?)
        };
        let is_sure = |before: Option<&Vec<u8>>, now: &Vec<u8>| {
            !self.container().has_counting_writer() && if_repeated(before, now)
        };
        self.with_retries(&is_sure, read).context(|| self.place())
    }
}

impl Chunked {
    fn visit(&self, store: &Store, mut visit: impl FnMut(Chunk) -> ControlFlow<()>) -> Result<()> {
        let mut is_stopped = false;
        let result = self.for_each(store, &mut |coordinates, entry| {
            is_stopped = visit(self.describe(store, coordinates, entry)).is_break();
            // An error is the only way out of the traversal. This one goes no further.
            ensure!(!is_stopped, InvalidInput, "stopped");
            Ok(())
        });
        if is_stopped { Ok(()) } else { result }
    }

    fn chunk_at(&self, store: &Store, position: &[u64]) -> Result<Option<Chunk>> {
        let extent = &self.extent;
        let is_inside = position.len() == extent.len() && position.iter().zip(extent).all(|(at, size)| at < size);
        ensure!(is_inside, OutOfBounds, "{position:?} is outside shape {extent:?}");
        let coordinates: Dims = position.iter().zip(self.shape()).map(|(at, size)| at / size).collect();
        let entry = self.find_as_stored(store, &coordinates)?;
        Ok(entry.map(|entry| self.describe(store, &coordinates, entry)))
    }

    fn describe(&self, store: &Store, coordinates: &[u64], entry: ChunkEntry) -> Chunk {
        let start = store.base() + entry.address.0;
        Chunk {
            origin: self.origin(coordinates),
            byte_range: start..start + entry.size,
            filter_mask: entry.filter_mask,
        }
    }
}
