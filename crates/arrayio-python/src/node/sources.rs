//! Shows a virtual dataset what this process has written to its sources and not yet flushed.

use std::sync::{Arc, PoisonError, Weak};

use arrayio::h5::File;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use super::Node;
use crate::shared_writer::SharedWriter;

/// A file that is being written. It does not keep the file open.
#[pyclass(frozen, module = "arrayio._native")]
pub struct SourceWriter(pub Weak<SharedWriter>);

#[pymethods]
impl Node {
    /// Names the other files that are being written, in which its sources may lie.
    fn set_source_writers(&self, writers: Vec<Py<SourceWriter>>) {
        let writers = writers.iter().map(|writer| writer.get().0.clone()).collect();
        *self.source_writers.lock().unwrap_or_else(PoisonError::into_inner) = writers;
    }
}

impl Node {
    /// Runs `read` in the turn of this file, and in those of the files that it may take elements from.
    pub(super) fn with_sources<T>(&self, py: Python<'_>, read: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
        let writers: Vec<_> = self
            .source_writers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .filter_map(Weak::upgrade)
            .collect();
        if writers.is_empty() {
            let _turn = self.opening.turn(py);
            return read();
        }
        // All threads take the turns in the same order, so that none waits for another that waits for it.
        let mut turns: Vec<_> = writers.iter().map(|writer| &writer.turns).chain(&self.opening.turns).collect();
        turns.sort_by_key(|turns| Arc::as_ptr(turns));
        let _turns: Vec<_> = turns.iter().map(|turns| turns.take(py)).collect();
        let view =
            |shared: &Arc<SharedWriter>| shared.run::<PyOSError, _>(py, |writer| Ok(writer.view(&shared.root)?.file()));
        let files = writers.iter().filter(|writer| !writer.is_done()).map(view).collect::<PyResult<Vec<_>>>()?;
        File::with_sources(&files, read)
    }
}
