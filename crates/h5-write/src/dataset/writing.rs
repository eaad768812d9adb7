//! The writer's calls that fill a dataset piece by piece.

use std::borrow::Borrow;

use array_core::internal::{Axis, Dims, Plan, RawArray, bail, element_count, ensure, error};
use array_core::{ReadArray, Result, Selection, ToArray, ToShape};

use super::{Dataset, Storage};
use crate::file::File;
use crate::object::Found;
use crate::{Location, Writer};

/// The shapes of a dataset.
pub struct Outline {
    /// Empty for a null dataspace.
    pub shape: Dims,
    is_null: bool,
    chunk: Option<Dims>,
    is_virtual: bool,
}

impl Writer {
    /// Writes `data` to a part of a dataset. Parts can come in any order, and may overlap.
    ///
    /// `data` has the shape of the selection, apart from axes of length 1, or is a flat list of as many elements.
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
        self.change_dataset(dataset, |dataset, file| {
            ensure!(!dataset.space.is_null, InvalidInput, "a null dataspace has no elements");
            let plan = Plan::new(part.borrow(), &dataset.space.shape)?;
            let data = data.to_raw()?;
            check_data_shape(&data, plan.shape())?;
            let bytes = dataset.datatype.store(data, file)?;
            dataset.write(&plan, &bytes, file)
        })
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
        self.change_dataset(dataset, |dataset, file| {
            dataset.check_resize(&dataset.space.shape, file.disk.sizes())?;
            let data = data.to_raw()?;
            let axis = dataset.append_axis();
            let mut shape = dataset.space.shape.clone();
            let start = shape[axis];
            let count = appended_steps(data.shape(), &shape, axis)?;
            shape[axis] = start.saturating_add(count);
            dataset.check_resize(&shape, file.disk.sizes())?;
            let along =
                |(own, &extent)| if own == axis { Axis::Stride { start, step: 1, count } } else { Axis::whole(extent) };
            let plan = Plan::from_axes(&shape, shape.iter().enumerate().map(along))?;
            let bytes = dataset.datatype.store(data, file)?;
            dataset.extend(shape, &plan, &bytes, file)
        })
    }

    /// Gives a chunked dataset a new shape within its maximum. New elements read as the fill value.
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
        self.change_dataset(dataset, |dataset, file| {
            ensure!(!dataset.elements.has_pointers(), InvalidInput, "chunks with pointers cannot be written as stored");
            dataset.chunked()?.write_stored(&origin.to_shape()?, bytes, filter_mask, &mut file.disk)
        })
    }

    /// Sends all chunks of a dataset that are being filled through their filters, so that a [view](Self::view) lists and
    /// reads them as a flush would store them. A lossy filter will see them again if they are continued.
    ///
    /// # Errors
    /// If there is no such dataset, or a filter or writing fails.
    pub fn store_chunks(&mut self, dataset: impl Location) -> Result<()> {
        let holds_chunks = self
            .find(dataset.place())
            .map(|found| self.objects.loaded_dataset(found).is_some_and(Dataset::holds_chunks));
        match self.locate_error(holds_chunks, dataset.place())? {
            true => self.change_dataset(dataset, Dataset::store_chunks),
            false => self.outline_at(dataset).map(drop),
        }
    }

    /// How many chunks of a dataset are stored exactly, because its lossy filter could not code their values or keep
    /// its tolerance on them. Such chunks take their full size.
    ///
    /// # Errors
    /// If there is no such dataset, it is not chunked, or writing fails.
    pub fn exact_chunks(&mut self, dataset: impl Location) -> Result<u64> {
        let mut count = 0;
        self.change_dataset(dataset, |dataset, file| {
            dataset.chunked()?.count_exact(&mut file.disk).map(|n| count = n)
        })?;
        Ok(count)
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
        self.locate_error(self.find(at.place()).and_then(|object| self.outline(object)), at.place())
    }

    pub(crate) fn outline(&self, object: Found) -> Result<Outline> {
        if let Some(Dataset { space, storage, .. }) = self.objects.loaded_dataset(object) {
            let chunk = if let Storage::Chunked(chunked) = storage {
                Some(chunked.pipeline.chunk().shape().into())
            } else {
                None
            };
            return Ok(Outline {
                shape: space.shape[..].into(),
                is_null: space.is_null,
                chunk,
                is_virtual: matches!(storage, Storage::Virtual(_)),
            });
        }
        if self.objects.pending(object).is_some_and(|draft| draft.header.stored().is_none()) {
            bail!(InvalidInput, "the object is no dataset");
        }
        let address = self.objects.placed_address(object);
        let h5_read::Object::Dataset(stored) = self.file.disk.snapshot()?.object(address, None)? else {
            bail!(InvalidInput, "the object is no dataset");
        };
        let is_null = stored.is_null();
        Ok(Outline {
            shape: if is_null { Dims::new() } else { stored.shape().into() },
            is_null,
            chunk: stored.chunk_shape().map(Dims::from),
            is_virtual: matches!(stored.layout(), Ok(h5_read::Layout::Virtual)),
        })
    }

    fn change_dataset(
        &mut self,
        at: impl Location,
        change: impl FnOnce(&mut Dataset, &mut File) -> Result<()>,
    ) -> Result<()> {
        self.attempt(at.place(), |writer| {
            let id = writer.open(at.place())?;
            if writer.objects.loaded_dataset(Found::Known(id)).is_none() {
                writer.objects.change_dataset(id, &mut writer.file)?;
                writer.protect_missing_values(id)?;
            }
            let changed = change(writer.objects.change_dataset(id, &mut writer.file)?, &mut writer.file);
            // A call that failed may have opened chunks too.
            changed.and(writer.account_for_cache(id))
        })
    }
}

pub(super) fn check_data_shape(data: &RawArray<'_>, wanted: &[u64]) -> Result<()> {
    let given = data.shape();
    let is_long = |extent: &&u64| **extent != 1;
    let fits = given.iter().filter(is_long).eq(wanted.iter().filter(is_long)) || *given == [element_count(wanted)?];
    ensure!(fits, InvalidInput, "data of shape {given:?} does not fit shape {wanted:?}");
    Ok(())
}

/// How far data of shape `given` reaches along `axis` of a dataset.
fn appended_steps(given: &[u64], shape: &[u64], axis: usize) -> Result<u64> {
    let without_axis =
        |shape: &[u64]| -> Dims { [&shape[..axis], &shape[axis + 1..]].into_iter().flatten().copied().collect() };
    let step = without_axis(shape);
    let step_len = element_count(&step)?;
    match *given {
        _ if given.len() == shape.len() && without_axis(given) == step => Ok(given[axis]),
        _ if *given == *step => Ok(1),
        [len] if axis == 0 && step_len > 0 && len % step_len == 0 => Ok(len / step_len),
        _ => Err(error!(InvalidInput, "data of shape {given:?} does not continue shape {shape:?} along axis {axis}")),
    }
}
