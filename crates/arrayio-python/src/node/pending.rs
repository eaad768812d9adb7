//! What a writer knows of an object without a view, which would make it encode all that it holds back.

use arrayio::ErrorKind;
use arrayio::h5::{CopyEvent, ObjectKind};
use pyo3::exceptions::{PyKeyError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use super::{Name, Node, NodeKind};

#[pymethods]
impl Node {
    /// Gives `axis` the length `size`, or without one gives the dataset that shape. It tells whether the arguments were
    /// plain and fitted the dataset. If not, nothing has been tried.
    fn resize_if_plain(&self, size: &Bound<'_, PyAny>, axis: &Bound<'_, PyAny>) -> PyResult<bool> {
        let py = size.py();
        let wanted = match axis.is_none() {
            true => size.extract().map(Resizing::All),
            false => axis.extract().and_then(|axis| Ok(Resizing::Axis(axis, size.extract()?))),
        };
        let (Ok(wanted), true) = (wanted, self.is_writable()) else { return Ok(false) };
        self.edit::<PyRuntimeError, _>(py, |writer, dataset| {
            let Some(rank) = writer.chunk_shape(dataset)?.map(|chunk| chunk.len()) else { return Ok(false) };
            let shape = match wanted {
                Resizing::All(shape) if shape.len() == rank => shape,
                Resizing::Axis(axis, length) if axis < rank => {
                    let mut shape = writer.shape(dataset)?;
                    shape[axis] = length;
                    shape
                }
                _ => return Ok(false),
            };
            writer.resize(dataset, shape).map(|()| true)
        })
    }

    /// Copies this object, or the one at `source` from it, to `path` from `group`, if the writer can do that without a
    /// view. Returns the notes on the copy, or `None` if nothing has been tried.
    fn try_duplicate(
        &self,
        py: Python<'_>,
        source: Option<Name<'_>>,
        group: &Self,
        path: Name<'_>,
    ) -> PyResult<Option<Vec<String>>> {
        let Ok(group) = self.handle_of::<PyRuntimeError>(group) else { return Ok(None) };
        self.edit::<PyRuntimeError, _>(py, |writer, start| {
            if writer.check_name((&group, path.0)).is_err() {
                return Ok(None);
            }
            let original = match source {
                None => start.clone(),
                Some(Name([])) => return Ok(None),
                Some(Name(source)) => match writer.handle((start, source)) {
                    Err(error) if error.kind() != ErrorKind::Io => return Ok(None),
                    found => found?,
                },
            };
            let mut notes = Vec::new();
            let listener = |event: CopyEvent<'_>| {
                if let CopyEvent::Note(note) = event {
                    notes.push(note.to_string());
                }
                Ok(())
            };
            Ok(writer.try_duplicate((&group, path.0), &original, listener)?.map(|_| notes))
        })
    }

    /// How many links a group has. `None` unless its file is being written.
    fn pending_member_count(&self, py: Python<'_>) -> PyResult<Option<usize>> {
        self.is_writable()
            .then(|| self.edit::<PyValueError, _>(py, |writer, group| writer.member_count(group)))
            .transpose()
    }

    /// How many attributes it has. `None` unless its file is being written.
    fn pending_attr_count(&self, py: Python<'_>) -> PyResult<Option<usize>> {
        self.is_writable()
            .then(|| self.edit::<PyRuntimeError, _>(py, |writer, object| writer.attr_count(object)))
            .transpose()
    }
}

enum Resizing {
    All(Vec<u64>),
    Axis(usize, u64),
}

impl Node {
    /// The object at `path` from this group, in a file that is being written.
    pub(super) fn find_pending(&self, py: Python<'_>, path: &[u8]) -> PyResult<Self> {
        let _turn = self.opening.turn(py);
        let (handle, kind) = self.edit::<PyKeyError, _>(py, |writer, group| {
            let handle = writer.handle((group, path))?;
            writer.kind(&handle).map(|kind| (handle, kind))
        })?;
        let kind = match kind {
            ObjectKind::Group => NodeKind::Group,
            ObjectKind::Dataset => NodeKind::Dataset,
            ObjectKind::Datatype => NodeKind::Datatype,
        };
        self.child(handle, Some(path), kind)
    }
}
