//! Reads a dataset's elements. Programs call these in tight loops, so each looks its dataset up once.

use std::borrow::Cow;

use arrayio::h5::{Dataset, Object};
use arrayio::{DType, DynArray, Kind, ReadArray, Result};
use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::exceptions::{PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::elements::is_growing_view;
use super::{Node, dataset};
use crate::buffers::{self, Descr, NdArray, filled, unwrap_scalar};
use crate::dtypes::from_numpy;
use crate::file_like::FileLike;
use crate::index::{Part, Slices};
use crate::opening::Target;
use crate::signals::interruptible;
use crate::text::{Text, strings_of};
use crate::values::{Strings, to_array, to_value};

#[pymethods]
impl Node {
    /// Returns `None` for a null dataspace. A stated `dtype` must hold no objects.
    #[pyo3(signature = (key, dtype=None))]
    fn read<'py>(&self, key: &Bound<'py, PyAny>, dtype: Option<Descr<'py>>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let py = key.py();
        self.with_reading(key, |reading| {
            let types = self.types(py)?;
            match dtype {
                Some(descr) => reading.value_of(reading.new_array(&from_numpy(&descr)?, &descr)?),
                None if !types.stored.has_pointers() => {
                    reading.value_of(reading.new_array(&types.in_memory, types.descr.bind(py))?)
                }
                None if reading.keeps_array => to_array(py, &reading.elements()?, Strings::Bytes).map(Bound::into_any),
                None => to_value(py, &reading.elements()?, Strings::Bytes),
            }
        })
    }

    /// Like `read`, for strings of either kind.
    fn read_text<'py>(&self, key: &Bound<'py, PyAny>, text: Text<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let py = key.py();
        self.with_reading(key, |reading| {
            let types = self.types(py)?;
            let shape = &reading.part.shape;
            reading.value_of(match types.stored.kind() {
                Kind::VarString(_) => text.array_of(py, shape, strings_of(&reading.elements()?.values()))?,
                Kind::String(_) if types.in_memory.size() > 0 => {
                    let padded = reading.new_array(&types.in_memory, types.descr.bind(py))?;
                    text.array_of(py, shape, buffers::bytes(&padded)?.chunks(padded.dtype().itemsize()).map(unpadded))?
                }
                _ => return Err(PyTypeError::new_err("The dataset holds no strings")),
            })
        })
    }

    /// Fills `out`, which is in C order and holds no objects. With `needs_shape`, it does nothing and returns false
    /// unless `out` has the shape of the part; otherwise it must have as many elements.
    #[pyo3(signature = (key, out, needs_shape=false))]
    fn read_into(&self, key: &Bound<'_, PyAny>, out: NdArray<'_>, needs_shape: bool) -> PyResult<bool> {
        let is_read = self.with_reading(key, |reading| {
            if needs_shape && buffers::shape_of(&out) != reading.part.shape {
                return Ok(false);
            }
            let types = self.types(key.py())?;
            let is_own_type = out.dtype().is(&types.descr);
            let dtype =
                if is_own_type { Cow::Borrowed(&types.in_memory) } else { Cow::Owned(from_numpy(&out.dtype())?) };
            reading.fill(&dtype, buffers::borrow_mut(&out)?.as_slice_mut()?).map(|()| true)
        });
        Ok(is_read?.unwrap_or(false))
    }
}

impl Node {
    /// The dataset, unless it is closed, or a writer or its sources can change it.
    pub(super) fn fixed_dataset(&self) -> Option<Dataset> {
        self.with_slot(|slot| match &slot.target {
            Target::Read(Object::Dataset(dataset)) if !is_growing_view(dataset) => Some(dataset.clone()),
            _ => None,
        })?
    }

    /// Returns `None` for a null dataspace.
    #[inline]
    fn with_reading<'py, T>(
        &self,
        key: &Bound<'py, PyAny>,
        read: impl FnOnce(&Reading<'_, 'py>) -> PyResult<T>,
    ) -> PyResult<Option<T>> {
        let py = key.py();
        self.with_sources(py, || {
            let fixed = self.fixed_dataset();
            let extent = match &fixed {
                Some(dataset) => (!dataset.is_null()).then(|| Cow::Borrowed(dataset.shape())),
                None => self.extent(py)?.map(Cow::Owned),
            };
            let Some(extent) = extent else {
                let whole = Part::new(key, &[], Slices::Forward);
                return whole.map(|_| None).map_err(|_| PyValueError::new_err("Empty datasets cannot be sliced"));
            };
            let part = self.part(key, &extent)?;
            self.check_stream(py, FileLike::check_readable)?;
            let keeps_array = extent.is_empty() && !key.cast::<PyTuple>().is_ok_and(|key| key.is_empty());
            read(&Reading { py, node: self, fixed: fixed.as_ref(), part, keeps_array }).map(Some)
        })
    }
}

/// One read of a part of a dataset.
struct Reading<'a, 'py> {
    py: Python<'py>,
    node: &'a Node,
    /// The dataset, unless a writer or its sources can change it.
    fixed: Option<&'a Dataset>,
    part: Part,
    /// Only `[()]` gives the value of a dataset without axes.
    keeps_array: bool,
}

impl<'py> Reading<'_, 'py> {
    #[inline]
    fn run<T: Send>(&self, read: impl FnOnce(&Dataset) -> Result<T> + Send) -> PyResult<T> {
        match self.fixed {
            Some(dataset) => self.node.opening.threads.run::<PyOSError, _>(self.py, || interruptible(|| read(dataset))),
            None => self.node.view::<PyOSError, _>(self.py, |object| interruptible(|| read(&dataset(object)?))),
        }
    }

    fn fill(&self, dtype: &DType, bytes: &mut [u8]) -> PyResult<()> {
        let selection = &self.part.selection;
        self.run(|dataset| dataset.cast().read_slice_into_bytes(selection, dtype, bytes))
    }

    fn new_array(&self, dtype: &DType, descr: &Descr<'py>) -> PyResult<NdArray<'py>> {
        filled(&self.part.shape, descr, |bytes| self.fill(dtype, bytes))
    }

    fn elements(&self) -> PyResult<DynArray> {
        let Part { selection, shape, .. } = &self.part;
        self.run(|dataset| dataset.read_slice_dyn(selection)?.reshape(shape))
    }

    fn value_of(&self, array: NdArray<'py>) -> PyResult<Bound<'py, PyAny>> {
        if self.keeps_array { Ok(array.into_any()) } else { unwrap_scalar(array) }
    }
}

/// A string of NumPy's `S` ends with its last byte that is not zero.
fn unpadded(padded: &[u8]) -> &[u8] {
    &padded[..padded.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}
