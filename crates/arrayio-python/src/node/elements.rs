//! A dataset's shape and elements.

use std::sync::atomic::Ordering::Relaxed;

use arrayio::h5::{Dataset, Object};
use arrayio::{Block, ReadArray, Selection, Slice};
use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::exceptions::{PyException, PyOSError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PySlice, PyTuple};

use super::{Node, dataset, shape_or_null};
use crate::buffers::{NdArray, contiguous, numpy, shape_of};
use crate::calls::{OrRaise, invalid};
use crate::index::{Part, Slices};
use crate::opening::Target;
use crate::references::{self, Reference};
use crate::signals::check_for_ctrl_c;
use crate::spaces::Space;
use crate::values::{Strings, elements, to_array, tuple, with_elements};

/// Data that has to be broadcast or brought into C order is written in blocks of this size.
const BLOCK_BYTES: u64 = 32 << 20;
/// Blocks that are read, changed and written back stay in the processor's cache at this size.
const REWRITTEN_BYTES: u64 = 2 << 20;
const PARTLY_WRITTEN: &str = "A part of the values was written. Assign them again, or call rollback() on the file.";

#[pymethods]
impl Node {
    /// `None` for a null dataspace.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        self.with_sources(py, || self.extent(py))?.map(|shape| tuple(py, &shape)).transpose()
    }

    fn shape_of<'py>(&self, key: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyTuple>> {
        tuple(key.py(), &self.part(key, &self.extent(key.py())?.unwrap_or_default())?.shape)
    }

    /// `value` has the dataset's dtype, and is broadcast.
    fn write(&self, key: &Bound<'_, PyAny>, value: NdArray<'_>) -> PyResult<()> {
        let py = key.py();
        let _turn = self.opening.turn(py);
        let extent = self.extent(py)?.ok_or_else(|| PyOSError::new_err("An empty dataset has no elements to write"))?;
        let part = self.part(key, &extent)?;
        let types = self.types(py)?;
        let element_shape: Vec<u64> = types.descr.bind(py).shape().into_iter().map(|extent| extent as u64).collect();
        let given = shape_of(&value);
        let wanted = [&part.shape[..], &element_shape].concat();
        let surplus = given.len().saturating_sub(wanted.len());
        let fits = given[..surplus].iter().all(|&extent| extent == 1)
            && given.iter().rev().zip(wanted.iter().rev()).all(|(&given, &wanted)| given == wanted || given == 1);
        if !fits || !given.ends_with(&element_shape) {
            return Err(PyTypeError::new_err(format!(
                "Can't broadcast {} -> {}",
                tuple(py, &given)?,
                tuple(py, &wanted)?
            )));
        }
        self.check_stream_takes(py, &types.stored)?;
        let bytes = part.len().saturating_mul(types.in_memory.size() as u64);
        if value.is_c_contiguous()
            && Some(value.len() as u64) == wanted.iter().try_fold(1u64, |count, &n| count.checked_mul(n))
        {
            return self.write_part(&part.selection, &part.shape, &value);
        }
        if value.is_c_contiguous() && bytes <= BLOCK_BYTES && !types.stored.has_pointers() && element_shape.is_empty() {
            let given =
                with_elements!(elements(&value, &types.stored, &given)?, given => arrayio::DynArray::new(given));
            return self.edit::<PyOSError, _>(py, |writer, dataset| match bytes {
                0 => Ok(()),
                _ => writer.write_slice(dataset, &part.selection, given?.broadcast_to(&part.shape)?),
            });
        }
        let value = value.call_method1("reshape", (&given[surplus..],))?;
        let value = numpy(py)?.call_method1("broadcast_to", (value, wanted))?;
        self.write_in_blocks(py, part, BLOCK_BYTES, |block, index| {
            self.write_part(&block.selection, &block.shape, &contiguous(&value.get_item(index)?)?)
        })
    }

    /// Calls `rewrite` with the key of each block of a part, and with the index of that block in the part.
    fn rewrite_in_blocks(&self, key: &Bound<'_, PyAny>, rewrite: &Bound<'_, PyAny>) -> PyResult<()> {
        let py = key.py();
        let part = self.part(key, &self.extent(py)?.unwrap_or_default())?;
        self.write_in_blocks(py, part, REWRITTEN_BYTES, |block, index| rewrite.call1((block, index)).map(drop))
    }

    fn resize(&self, py: Python<'_>, shape: Vec<u64>) -> PyResult<()> {
        self.edit::<PyRuntimeError, _>(py, |writer, dataset| writer.resize(dataset, shape))
    }

    fn refresh(&self, py: Python<'_>) -> PyResult<()> {
        if let Target::Read(_) = self.target::<PyRuntimeError>()? {
            let fresh =
                Target::Read(Object::Dataset(self.view::<PyRuntimeError, _>(py, |object| dataset(object)?.refresh())?));
            let stale = self.with_slot(|slot| std::mem::replace(&mut slot.target, fresh));
            self.refreshes.fetch_add(1, Relaxed);
            drop(stale);
        }
        Ok(())
    }

    /// The fill value as an array without axes, if it has one of its own.
    fn fill_element<'py>(&self, py: Python<'py>) -> PyResult<Option<NdArray<'py>>> {
        let value = self.view::<PyRuntimeError, _>(py, |object| dataset(object)?.stated_fill_value())?;
        value.map(|value| to_array(py, &value, Strings::Bytes)).transpose()
    }

    fn region_reference(&self, key: &Bound<'_, PyAny>) -> PyResult<Py<PyAny>> {
        let py = key.py();
        let _turn = self.opening.turn(py);
        let part = self.part(key, &self.extent(py)?.unwrap_or_default())?;
        let reference = match self.target::<PyValueError>()? {
            Target::Read(_) => {
                self.view::<PyValueError, _>(py, |object| dataset(object)?.region_reference(&part.selection))
            }
            Target::Write(..) => {
                self.edit::<PyValueError, _>(py, |writer, dataset| writer.region_reference(dataset, &part.selection))
            }
        }?;
        references::to_python(py, reference, true)
    }
}

impl Node {
    pub(super) fn extent(&self, py: Python<'_>) -> PyResult<Option<Vec<u64>>> {
        self.check_open::<PyRuntimeError>("Unable to synchronously get dataspace")?;
        match self.target::<PyRuntimeError>()? {
            // Its sources may have grown.
            Target::Read(Object::Dataset(dataset)) if is_growing_view(&dataset) => {
                self.refresh(py)?;
                self.view::<PyRuntimeError, _>(py, |object| Ok(shape_or_null(&super::dataset(object)?)))
            }
            Target::Read(Object::Dataset(dataset)) => Ok(shape_or_null(&dataset)),
            Target::Read(_) => Err(PyTypeError::new_err("The object is no dataset")),
            // A view would have the writer encode what it holds back, so it is asked only to tell null from empty,
            // and for what may have grown with its sources.
            Target::Write(..) => self.edit::<PyRuntimeError, _>(py, |writer, handle| match writer.shape(handle)? {
                shape if shape == [0] || writer.is_virtual(handle)? => {
                    Ok(shape_or_null(&dataset(&writer.view(handle)?)?))
                }
                shape => Ok(Some(shape)),
            }),
        }
    }

    pub(super) fn part(&self, key: &Bound<'_, PyAny>, extent: &[u64]) -> PyResult<Part> {
        if let Ok(space) = key.cast_exact::<Space>() {
            return space.get().part(key.py(), extent);
        }
        if let Ok(part) = key.cast_exact::<Part>() {
            return Ok(part.get().clone());
        }
        let only_item = key.cast::<PyTuple>().ok().filter(|key| key.len() == 1).and_then(|key| key.get_item(0).ok());
        let Ok(reference) = only_item.as_ref().unwrap_or(key).cast::<Reference>().map(|found| &found.get().0) else {
            return Part::new(key, extent, Slices::Forward);
        };
        self.view::<PyValueError, _>(key.py(), |object| {
            let region = object.file().region(reference)?;
            if region.dataset().id() != object.id() {
                return Err(invalid("Region reference must point to this dataset"));
            }
            let selection = region.selection()?;
            let shape = match Slice::new(region.dataset().clone(), &selection) {
                _ if region.count() == 0 => vec![0; extent.len().max(1)],
                Ok(slice) => slice.shape().into(),
                Err(_) if extent.is_empty() => Vec::new(),
                Err(_) => vec![region.count()],
            };
            Ok(Part { selection, shape, unlimited_axis: None })
        })
    }

    /// A part of up to [`BLOCK_BYTES`] is one block, and so is one that is no box, such as a list of points.
    fn write_in_blocks<'py>(
        &self,
        py: Python<'py>,
        part: Part,
        block_bytes: u64,
        write: impl Fn(Part, Bound<'py, PyAny>) -> PyResult<()>,
    ) -> PyResult<()> {
        let is_large = part.len().saturating_mul(self.types(py)?.in_memory.size() as u64) > BLOCK_BYTES;
        let slice = || self.view::<PyOSError, _>(py, |object| Ok(Slice::new(dataset(object)?, &part.selection).ok()));
        let slice = if is_large { slice()?.filter(|slice| slice.shape() == part.shape) } else { None };
        let Some(slice) = slice else { return write(part, py.Ellipsis().into_bound(py)) };
        write_whole(py, slice.blocks(block_bytes), |block| {
            check_for_ctrl_c(py)?;
            let range =
                |(&start, &length): (&u64, &u64)| PySlice::new(py, start as isize, (start + length) as isize, 1);
            let index = PyTuple::new(py, block.origin().iter().zip(block.shape()).map(range))?;
            let selection = slice.selection_in_array(block.selection()).or_raise::<PyOSError>(py)?;
            write(Part { selection, shape: block.shape().into(), unlimited_axis: None }, index.into_any())
        })
    }

    fn write_part(&self, selection: &Selection, shape: &[u64], value: &NdArray<'_>) -> PyResult<()> {
        let py = value.py();
        let data = elements(value, &self.types(py)?.stored, shape)?;
        self.edit::<PyOSError, _>(py, |writer, dataset| {
            if shape.contains(&0) {
                Ok(())
            } else {
                with_elements!(data, data => writer.write_slice(dataset, selection, data))
            }
        })
    }
}

/// A block that is written cannot be taken back, so a failure after the first block is raised once the rest has followed.
/// Only a second failure, such as a disk that stays full or another Ctrl-C, leaves a part.
fn write_whole(
    py: Python<'_>,
    blocks: impl Iterator<Item = Block>,
    write: impl Fn(&Block) -> PyResult<()>,
) -> PyResult<()> {
    let mut outcome = Ok(());
    for (number, block) in blocks.enumerate() {
        while let Err(error) = write(&block) {
            if number == 0 {
                return Err(error);
            }
            if let Err(first) = outcome {
                let error = if error.is_instance_of::<PyException>(py) { first } else { error };
                error.value(py).call_method1("add_note", (PARTLY_WRITTEN,))?;
                return Err(error);
            }
            outcome = Err(error);
        }
    }
    outcome
}

pub(super) fn is_growing_view(dataset: &Dataset) -> bool {
    dataset.is_virtual() && dataset.max_shape().contains(&None)
}
