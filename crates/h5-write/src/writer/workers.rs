//! The calls by which other processes fill a writer's datasets.

use array_core::Result;

use super::{Location, Writer};
use crate::engine::Place;
use crate::engine::dataset::{ChunkEncoder, EncodedChunks};
use crate::store::{Locality, Reservation};

impl Writer {
    /// What another process needs to encode chunks of a dataset. Give the dataset its final shape first, and any
    /// attributes that name missing values.
    ///
    /// The writer keeps the lock and all metadata. A worker encodes a block, asks for a [reservation](Self::reserve) of
    /// its size, [places](EncodedChunks::place) the chunks there, and sends back what the writer
    /// [adopts](Self::adopt). One that cannot reach the file sends the chunks with their bytes. The next flush commits
    /// them all. Each message has `to_bytes` and `from_bytes`, and how they travel is up to you.
    ///
    /// ```
    /// use h5_write::{ChunkEncoder, EncodedChunks, Locality, Registry, Writer};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// let mut out = Writer::create("run.h5")?;
    /// let field = out.dataset("field").shape([6]).chunks([2]).shuffle().create::<f32>()?;
    /// let description = out.chunk_encoder(&field)?.expect("it is chunked").to_bytes();
    ///
    /// // In a worker:
    /// let encoder = ChunkEncoder::from_bytes(&description, &Registry::default())?;
    /// let chunks = encoder.encode([2], [0.5f32, 1.5, 2.5, 3.5])?;
    /// // In the writer, at the worker's request:
    /// let reservation = out.reserve(chunks.stored_len(), Locality::SameMachine)?.expect("the file is on a disk");
    /// // In the worker again:
    /// let report = chunks.place(&reservation)?.expect("it sees the file").to_bytes();
    ///
    /// out.adopt(&field, &EncodedChunks::from_bytes(&report)?)?;
    /// out.finish()?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// The result is `None` if the values themselves have to travel, for [`write_slice`](Self::write_slice): the
    /// dataset has no chunks, leaves those at its edges unfiltered, or holds variable-length values or references.
    ///
    /// # Errors
    /// If there is no such dataset, it is virtual, or one of its filters is missing.
    pub fn chunk_encoder(&mut self, dataset: impl Location) -> Result<Option<ChunkEncoder>> {
        let filters = self.filters().clone();
        self.change_dataset(dataset, |dataset, _| dataset.chunk_encoder(&filters))
    }

    /// Sets `len` bytes of the file aside for one worker's [chunks](EncodedChunks::stored_len).
    ///
    /// A worker that was given up may still write. So a range that is neither [adopted](Self::adopt) nor
    /// [cancelled](Self::cancel) stays in the file for good and never holds anything else, whether the writer finishes,
    /// rolls back or is killed, and whichever library edits the file next. After a kill, an edited file thus keeps the
    /// space of all that was written. Only emptying the file, as libhdf5's mode `w` does, ends this protection.
    ///
    /// The result is `None` if the chunks have to carry their bytes: the file has no path in UTF-8, is followed by
    /// readers, or has pages, alignment, narrow addresses or HDF5's own list of free space.
    ///
    /// # Errors
    /// If the file cannot grow that far, or writing fails.
    pub fn reserve(&mut self, len: u64, locality: Locality) -> Result<Option<Reservation>> {
        self.attempt(Place::Nowhere, |engine| engine.reserve(len, locality))
    }

    /// Frees a reserved range. **Nobody may write to it any more**: its worker has said so, or its process is known to
    /// have ended. One that merely does not answer keeps its range.
    ///
    /// # Errors
    /// If it is adopted or cancelled already, or another writer's.
    pub fn cancel(&mut self, reservation: &Reservation) -> Result<()> {
        self.attempt(Place::Nowhere, |engine| engine.cancel_reservation(reservation))
    }

    /// Makes chunks part of a dataset, in place of any that it has there. The next flush commits them.
    ///
    /// # Errors
    /// If they were not encoded for the dataset as it is now, or writing fails. Also if they were placed in a
    /// reservation that is adopted or cancelled already, or older than the last flush.
    pub fn adopt(&mut self, dataset: impl Location, chunks: &EncodedChunks) -> Result<()> {
        self.change_dataset(dataset, |dataset, file| dataset.adopt(chunks, file))
    }
}
