//! The calls that fill a dataset piece by piece, and tell its shape.

use std::borrow::Borrow;

use array_core::{Result, Selection, ToArray, ToShape};
use h5_read::{Link, Object};

use super::{Location, Writer};
use crate::engine::dataset::Dataset;
use crate::engine::{File, Outline};

impl Writer {
    /// Writes `data` to a part of a dataset. Parts can come in any order, and may overlap.
    ///
    /// `data` has the shape of the selection, apart from axes of length 1, or is a flat list of as many elements.
    ///
    /// ```
    /// use h5_write::{Writer, sel};
    ///
    /// let mut out = Writer::in_memory();
    /// let grid = out.dataset("grid").shape([2, 3]).create::<i32>()?;
    /// out.write_slice(&grid, sel![1], [4, 5, 6])?;
    /// out.write_slice(&grid, sel![.., 0], [0, 0])?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such dataset, the selection lies outside it, or the data does not fit the selection or the type.
    /// The dataset is then unchanged. Also if a filter or writing fails.
    pub fn write_slice(
        &mut self,
        dataset: impl Location,
        part: impl Borrow<Selection>,
        data: impl ToArray,
    ) -> Result<()> {
        self.change_dataset(dataset, |dataset, file| dataset.write_slice(Some(part.borrow()), data.to_raw()?, file))
    }

    /// Makes a dataset longer by `data`, along its first unlimited axis, or else the first that has room.
    ///
    /// `data` has the dataset's shape apart from that axis, or lacks that axis and is one step along it. If it is the
    /// first axis, a flat list of whole steps will do too.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// let track = out.dataset("track").shape([0, 3]).unlimited(0).create::<f64>()?;
    /// out.append(&track, [0.0, 0.5, 1.0])?;
    /// out.append(&track, vec![2.0; 300])?;
    /// assert_eq!(out.shape(&track)?, [101, 3]);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such dataset, it cannot grow that far, or the data does not fit its shape or type. The dataset is
    /// then unchanged. Also if a filter or writing fails.
    pub fn append(&mut self, dataset: impl Location, data: impl ToArray) -> Result<()> {
        self.change_dataset(dataset, |dataset, file| dataset.append(data.to_raw()?, file))
    }

    /// Gives a chunked dataset a new shape within its maximum. New elements read as the fill value.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// let log = out.dataset("log").unlimited(0).write([1, 2, 3])?;
    /// out.resize(&log, [10])?;
    /// assert_eq!(out.shape(&log)?, [10]);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such dataset, it is not chunked, or the shape does not fit its maximum. Also if writing fails.
    pub fn resize(&mut self, dataset: impl Location, shape: impl ToShape) -> Result<()> {
        self.change_dataset(dataset, |dataset, file| dataset.resize(shape.to_shape()?, file))
    }

    /// Stores a chunk that has been through the dataset's filters already, without looking into it.
    ///
    /// `origin` is the position of its first element. Bit `i` of `filter_mask` says that filter `i` was skipped.
    ///
    /// # Errors
    /// If there is no such dataset or chunk, the size is impossible, or the type has variable-length values or
    /// references, which are valid in one file only. Also if writing fails.
    pub fn write_chunk(
        &mut self,
        dataset: impl Location,
        origin: impl ToShape,
        bytes: &[u8],
        filter_mask: u32,
    ) -> Result<()> {
        self.change_dataset(dataset, |dataset, file| dataset.write_chunk(&origin.to_shape()?, bytes, filter_mask, file))
    }

    /// Sends all chunks of a dataset that are being filled through their filters, so that a [view](Self::view) lists and
    /// reads them as a flush would store them. A lossy filter will see them again if they are continued.
    ///
    /// # Errors
    /// If there is no such dataset, or a filter or writing fails.
    pub fn store_chunks(&mut self, dataset: impl Location) -> Result<()> {
        if self.outline_at(&dataset)?.holds_chunks {
            self.change_dataset(dataset, Dataset::store_chunks)
        } else {
            Ok(())
        }
    }

    /// Calls [`store_chunks`](Self::store_chunks) for a dataset, or for each one below a group. A copy takes chunks as
    /// they are stored, so call this before copying a [view](Self::view) of datasets whose chunks are being filled.
    ///
    /// # Errors
    /// If there is no such object, one below it is damaged, or writing fails.
    pub fn store_chunks_below(&mut self, object: impl Location) -> Result<()> {
        let group = match self.view(&object)? {
            Object::Group(group) => group,
            Object::Dataset(_) => return self.store_chunks(object),
            _ => return Ok(()),
        };
        let mut datasets = Vec::new();
        for entry in group.walk() {
            let entry = entry?;
            if matches!(entry.link(), Link::Hard(_))
                && let dataset @ Object::Dataset(_) = entry.open()?
            {
                datasets.push(self.handle(&dataset)?);
            }
        }
        datasets.iter().try_for_each(|dataset| self.store_chunks(dataset))
    }

    /// How many chunks of a dataset are stored exactly, because its lossy filter could not code their values or keep
    /// its tolerance on them. Such chunks take their full size.
    ///
    /// # Errors
    /// If there is no such dataset, it is not chunked, or writing fails.
    pub fn exact_chunks(&mut self, dataset: impl Location) -> Result<u64> {
        self.change_dataset(dataset, Dataset::count_exact_chunks)
    }

    /// The present shape of a dataset.
    ///
    /// # Errors
    /// If there is no such dataset.
    pub fn shape(&self, dataset: impl Location) -> Result<Vec<u64>> {
        self.outline_at(dataset).map(|outline| if outline.is_null { vec![0] } else { outline.shape.to_vec() })
    }

    /// The shape of a dataset's chunks, if it has any. Writing is fastest in whole chunks.
    ///
    /// # Errors
    /// If there is no such dataset.
    pub fn chunk_shape(&self, dataset: impl Location) -> Result<Option<Vec<u64>>> {
        self.outline_at(dataset).map(|outline| outline.chunk.map(|chunk| chunk.to_vec()))
    }

    /// Whether a dataset is virtual. If it grows with its sources, only a [`view`](Self::view) has its present shape.
    ///
    /// # Errors
    /// If there is no such dataset.
    pub fn is_virtual(&self, dataset: impl Location) -> Result<bool> {
        self.outline_at(dataset).map(|outline| outline.is_virtual)
    }

    fn outline_at(&self, at: impl Location) -> Result<Outline> {
        let outline = self.engine.paths().find(at.place()).and_then(|object| self.engine.outline(object));
        self.locate_error(outline, at.place())
    }

    pub(super) fn change_dataset<T>(
        &mut self,
        at: impl Location,
        change: impl FnOnce(&mut Dataset, &mut File) -> Result<T>,
    ) -> Result<T> {
        self.attempt(at.place(), |engine| engine.datasets().change(at.place(), change))
    }
}
