//! What the low-level calls tell of an object.

use std::time::{SystemTime, UNIX_EPOCH};

use arrayio::h5::{Object, StoredType};
use pyo3::exceptions::{PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use super::{Name, Node};
use crate::calls::OrRaise;
use crate::descriptions::to_description;
use crate::references::Reference;
use crate::spaces::Space;

#[pymethods]
impl Node {
    /// The superblock's version, and the sizes of the user block and the file.
    fn file_facts(&self, py: Python<'_>) -> PyResult<(u8, u64, u64)> {
        self.check_open::<PyValueError>("Invalid file identifier")?;
        let file = self.view::<PyValueError, _>(py, |object| Ok(object.file()))?;
        Ok((file.superblock_version(), file.user_block_size(), file.size()))
    }

    /// Whether libhdf5 would have marked the file as open for writing, had it been the writer.
    fn has_marking_writer(&self, py: Python<'_>) -> PyResult<bool> {
        self.inspect::<PyValueError, _>(py, |object| {
            let file = object.file();
            Ok(file.superblock_version() >= 3 && file.has_writer())
        })
    }

    /// The bytes that the file lists as free.
    fn free_space(&self, py: Python<'_>) -> PyResult<u64> {
        let ranges = self.view::<PyRuntimeError, _>(py, |object| object.file().free_space())?;
        Ok(ranges.iter().map(|range| range.end - range.start).sum())
    }

    /// Whether links and attributes keep their order.
    fn tracks_order(&self, py: Python<'_>) -> PyResult<(bool, bool)> {
        self.view::<PyValueError, _>(py, |object| {
            Ok((matches!(object, Object::Group(group) if group.tracks_link_order()), object.tracks_attr_order()))
        })
    }

    /// Accessed, modified, changed and created, in seconds since 1970, or zero.
    fn times(&self, py: Python<'_>) -> PyResult<(u64, u64, u64, u64)> {
        let times = self.view::<PyValueError, _>(py, |object| object.times())?;
        let seconds = |time: Option<SystemTime>| Some(time?.duration_since(UNIX_EPOCH).ok()?.as_secs());
        Ok([times.accessed(), times.modified(), times.changed(), times.created()]
            .map(|time| seconds(time).unwrap_or(0))
            .into())
    }

    fn link_count(&self, py: Python<'_>) -> PyResult<u32> {
        self.view::<PyValueError, _>(py, |object| object.link_count())
    }

    fn comment(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.view::<PyValueError, _>(py, |object| Ok(object.comment().unwrap_or_default().into()))
    }

    fn set_comment(&self, py: Python<'_>, text: Name<'_>) -> PyResult<()> {
        self.edit::<PyValueError, _>(py, |writer, object| writer.set_comment(object, text.0))
    }

    /// The type of a dataset's elements, or the one that a committed datatype is.
    fn description<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let stored = self.inspect::<PyTypeError, _>(py, |object| match object {
            Object::Dataset(dataset) => dataset.stored_type().cloned(),
            other => other.clone().into_datatype()?.stored_type().cloned(),
        })?;
        description_of(py, &stored)
    }

    fn region(&self, py: Python<'_>, reference: &Reference) -> PyResult<Space> {
        self.view::<PyValueError, _>(py, |object| object.file().region(&reference.0)?.dataspace()).map(Space::from)
    }
}

pub fn description_of<'py>(py: Python<'py>, stored: &StoredType) -> PyResult<Bound<'py, PyAny>> {
    to_description(py, stored.dtype().or_raise::<PyTypeError>(py)?, stored.has_complex_class())
}
