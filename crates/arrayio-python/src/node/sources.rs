//! The sources of a virtual dataset: where its elements lie, and what this process has written there and not yet flushed.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, Weak};

use arrayio::h5::{File, Layout, SourcePart};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use super::{Node, dataset};
use crate::index::Part;
use crate::opening::Target;
use crate::shared_writer::SharedWriter;
use crate::spaces::{Runs, runs_to_numpy};

/// A file that is being written. It does not keep the file open.
#[pyclass(frozen, module = "arrayio._native")]
pub struct SourceWriter(pub Weak<SharedWriter>);

/// The file of a source unless that is the dataset's own, its name, its elements, and where those lie in the whole.
type SourceFacts<'py> = (Option<PathBuf>, Vec<u8>, Part, Runs<'py>);

#[pymethods]
impl Node {
    /// Unlike `layout`, this does not have a writer encode what it holds back.
    fn is_virtual(&self, py: Python<'_>) -> PyResult<bool> {
        match self.target::<PyOSError>()? {
            Target::Read(_) => {
                self.inspect::<PyOSError, _>(py, |object| Ok(dataset(object)?.layout()? == Layout::Virtual))
            }
            Target::Write(..) => self.edit::<PyOSError, _>(py, |writer, handle| writer.is_virtual(handle)),
        }
    }

    /// The shape of what `key` takes, and its parts in the sources.
    fn source_parts<'py>(&self, key: &Bound<'py, PyAny>) -> PyResult<(Vec<u64>, Vec<SourceFacts<'py>>)> {
        let py = key.py();
        let facts = |found: &SourcePart| {
            let count = found.runs().iter().map(|run| run.end - run.start).sum();
            let part = Part { selection: found.selection().clone(), shape: vec![count], unlimited_axis: None };
            (found.file().map(PathBuf::from), found.dataset_name_bytes().into(), part, runs_to_numpy(py, found.runs()))
        };
        self.with_sources(py, || {
            let Part { selection, shape, .. } = self.part(key, &self.extent(py)?.unwrap_or_default())?;
            let parts = self.view::<PyOSError, _>(py, |object| dataset(object)?.source_parts(selection))?;
            Ok((shape, parts.iter().map(facts).collect()))
        })
    }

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
