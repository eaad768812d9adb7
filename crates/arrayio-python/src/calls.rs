//! The way into the library: without the GIL, open to Ctrl-C, and with errors and panics turned into exceptions.

use std::cell::Cell;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use arrayio::{Error, ErrorKind, Result};
use pyo3::PyTypeInfo;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError};
use pyo3::prelude::*;

/// Taking the GIL can mean waiting for another thread, so a read does it no more often than this.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// Runs `work` while other Python threads go on. `E` is what h5py or NumPy raise where this call is refused.
pub fn detached<E: PyTypeInfo, T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    match py.detach(|| catch_unwind(AssertUnwindSafe(work))) {
        Ok(result) => result.map_err(|error| exception::<E>(py, &error)),
        Err(panic) => {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(PyRuntimeError::new_err(format!("a bug in arrayio: {}", message.unwrap_or("it panicked"))))
        }
    }
}

/// Runs a read that ends early if a signal handler raises, as that of Ctrl-C does.
pub fn interruptible<T>(read: impl FnOnce() -> T) -> T {
    thread_local! {
        static CHECKED: Cell<Instant> = Cell::new(Instant::now());
    }

    fn check_signals() -> Result<()> {
        if CHECKED.get().elapsed() < SIGNAL_INTERVAL {
            return Ok(());
        }
        CHECKED.set(Instant::now());
        Ok(in_python(|py| py.check_signals())?)
    }

    arrayio::cancellable(check_signals, read)
}

/// Calls back into Python. An exception travels through the library, and [`exception`] raises it again.
pub fn in_python<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> io::Result<T> {
    Python::attach(call).map_err(io::Error::other)
}

/// Damage and failing storage are always an `OSError`, so that they never pass for a missing name.
pub fn exception<E: PyTypeInfo>(py: Python<'_>, error: &Error) -> PyErr {
    let message = error.to_string().replace("OpenOptions::other_files", "the option `other_files` of File");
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

/// For the library's calls that do no I/O.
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
