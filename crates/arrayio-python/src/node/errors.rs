//! The errors for a closed file and a missing name. Programs tell these by h5py's classes and first words.

use pyo3::PyTypeInfo;
use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;

use super::{Node, NodeKind};

pub fn closed<E: PyTypeInfo>(first_words: &str) -> PyErr {
    PyErr::new::<E, _>(format!("{first_words} (invalid identifier: the file is closed)"))
}

pub fn closed_file() -> PyErr {
    closed::<PyValueError>("Invalid file identifier")
}

pub fn gone<E: PyTypeInfo>() -> PyErr {
    PyErr::new::<E, _>("The object was made after the flush that its file was rolled back to (invalid identifier)")
}

/// Puts h5py's words in front of a `KeyError`, and leaves any other as it is.
pub fn with_first_words(py: Python<'_>, first_words: &str, error: PyErr) -> PyErr {
    match error.value(py).getattr("args").and_then(|args| args.get_item(0)) {
        Ok(cause) if error.get_type(py).is(py.get_type::<PyKeyError>()) => {
            PyKeyError::new_err(format!("{first_words} ({cause})"))
        }
        _ => error,
    }
}

impl Node {
    /// What most calls raise.
    pub(super) fn closed(&self) -> PyErr {
        let is_dataset = self.kind == NodeKind::Dataset;
        closed::<PyValueError>(if is_dataset { "Invalid dataset identifier" } else { "Invalid location identifier" })
    }

    /// Starts the calls for which h5py raises something else.
    pub(super) fn check_open<E: PyTypeInfo>(&self, first_words: &str) -> PyResult<()> {
        self.with_slot(|_| ()).ok_or_else(|| closed::<E>(first_words))
    }
}
