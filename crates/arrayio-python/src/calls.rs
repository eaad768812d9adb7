//! The way into the library: without the GIL, and with errors and panics turned into exceptions.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrayio::{Error, ErrorKind, Result};
use pyo3::PyTypeInfo;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError};
use pyo3::prelude::*;

use crate::fork::{Inside, without_gil};

/// What the library's messages recommend, and the options for that here.
const OPTIONS: [(&str, &str); 4] = [
    (
        "OpenOptions::other_files",
        "the option `other_files` of File or of install(), or the variable ARRAYIO_OTHER_FILES",
    ),
    ("OpenOptions::fill_missing", "fill_missing=True"),
    ("JoinOptions::keep_order", "combine=\"nested\""),
    ("Locking::Off", "locking=False"),
];

/// The threads that may work on a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Threads {
    /// A file-like object can belong to its thread, as SQLite's blobs do.
    CallerOnly,
    All,
}

impl Threads {
    /// Runs `work` on no more than these threads.
    pub fn limit<T>(self, work: impl FnOnce() -> T) -> T {
        if self == Self::All { work() } else { arrayio::single_threaded(work) }
    }

    /// Runs `work` while other Python threads go on. `E` is what h5py or NumPy raise where this call is refused.
    pub fn run<E: PyTypeInfo, T: Send>(self, py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
        self.run_beside_forks::<E, _>(py, || {
            let _inside = Inside::enter();
            work()
        })
    }

    /// Runs `work` without holding forks back. It must share nothing with other calls, and in return it may wait on a
    /// pipe for a child that is yet to be forked.
    pub fn run_beside_forks<E: PyTypeInfo, T: Send>(
        self,
        py: Python<'_>,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> PyResult<T> {
        let work = || self.limit(work);
        match without_gil(py, || catch_unwind(AssertUnwindSafe(work))) {
            Ok(result) => result.map_err(|error| exception::<E>(py, &error)),
            Err(panic) => {
                let message =
                    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                Err(PyRuntimeError::new_err(format!("a bug in arrayio: {}", message.unwrap_or("it panicked"))))
            }
        }
    }
}

/// Calls back into Python. An exception travels through the library, and [`exception`] raises it again.
pub fn in_python<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> io::Result<T> {
    Python::try_attach(call).ok_or_else(|| io::Error::other("the interpreter has ended"))?.map_err(io::Error::other)
}

/// Damage and failing storage are always an `OSError`, so that they never pass for a missing name.
pub fn exception<E: PyTypeInfo>(py: Python<'_>, error: &Error) -> PyErr {
    let message = OPTIONS.iter().fold(error.to_string(), |message, (call, option)| message.replace(call, option));
    let Some(cause) = error.io_error() else {
        let is_damage = matches!(error.kind(), ErrorKind::Io | ErrorKind::Corrupt);
        return if is_damage { PyOSError::new_err(message) } else { PyErr::new::<E, _>(message) };
    };
    match (cause.get_ref().and_then(|inner| inner.downcast_ref::<PyErr>()), cause.raw_os_error()) {
        (Some(raised), _) => raised.clone_ref(py),
        _ if cause.kind() == io::ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        (_, Some(number)) if cfg!(unix) => PyOSError::new_err((number, message)),
        _ => io::Error::new(cause.kind(), message).into(),
    }
}

/// Turns the error of a call that did no I/O, and so kept the GIL, into an exception.
pub trait OrRaise<T> {
    fn or_raise<E: PyTypeInfo>(self, py: Python<'_>) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T> {
    fn or_raise<E: PyTypeInfo>(self, py: Python<'_>) -> PyResult<T> {
        self.map_err(|error| exception::<E>(py, &error))
    }
}

pub fn invalid(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}
