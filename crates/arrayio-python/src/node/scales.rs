//! A dataset's dimension scales and labels.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use super::{Node, dataset};
use crate::references::Reference;

#[pymethods]
impl Node {
    fn scale_name(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.view::<PyRuntimeError, _>(py, |object| dataset(object)?.scale_name())
    }

    fn scales(&self, py: Python<'_>, axis: usize) -> PyResult<Vec<Self>> {
        let _turn = self.opening.turn(py);
        let scales = self.view::<PyRuntimeError, _>(py, |object| dataset(object)?.scales(axis))?;
        scales.iter().map(|scale| self.dereference(py, &Reference(scale.reference()))).collect()
    }

    fn label(&self, py: Python<'_>, axis: usize) -> PyResult<String> {
        Ok(self.view::<PyRuntimeError, _>(py, |object| dataset(object)?.label(axis))?.unwrap_or_default())
    }

    fn set_label(&self, py: Python<'_>, axis: usize, label: &str) -> PyResult<()> {
        self.edit::<PyRuntimeError, _>(py, |writer, dataset| writer.set_label(dataset, axis, label))
    }

    fn make_scale(&self, py: Python<'_>, name: &str) -> PyResult<()> {
        self.edit::<PyRuntimeError, _>(py, |writer, dataset| writer.make_scale(dataset, name))
    }

    fn attach_scale(&self, py: Python<'_>, axis: usize, scale: &Self) -> PyResult<()> {
        let scale = self.handle_of::<PyRuntimeError>(scale)?;
        self.edit::<PyRuntimeError, _>(py, |writer, dataset| writer.attach_scale(dataset, axis, &scale))
    }

    fn detach_scale(&self, py: Python<'_>, axis: usize, scale: &Self) -> PyResult<()> {
        let scale = self.handle_of::<PyRuntimeError>(scale)?;
        self.edit::<PyRuntimeError, _>(py, |writer, dataset| writer.detach_scale(dataset, axis, &scale))
    }
}
