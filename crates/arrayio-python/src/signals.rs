//! Lets signals end a long read.

#![allow(unsafe_code, reason = "PyO3 has no safe way to look for Ctrl-C without running every handler")]

use std::cell::Cell;
use std::time::{Duration, Instant};

use arrayio::Result;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::calls::in_python;

/// Taking the GIL can mean waiting for another thread, so a read does it no more often than this.
const INTERVAL: Duration = Duration::from_millis(100);

/// `signal` wraps this module in Python code, which would run the handlers that are due.
static SIGNAL_MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();

thread_local! {
    static CHECKED: Cell<Instant> = Cell::new(Instant::now());
    static ARE_HANDLERS_DEFERRED: Cell<bool> = const { Cell::new(false) };
}

/// Call it once, on import.
pub fn prepare(py: Python<'_>) -> PyResult<()> {
    SIGNAL_MODULE.get_or_try_init(py, || py.import("_signal").map(Bound::unbind)).map(drop)
}

/// Runs a read that ends early if a signal handler raises, as that of Ctrl-C does.
pub fn interruptible<T>(read: impl FnOnce() -> T) -> T {
    fn check() -> Result<()> {
        if CHECKED.get().elapsed() < INTERVAL {
            return Ok(());
        }
        CHECKED.set(Instant::now());
        Ok(in_python(|py| if ARE_HANDLERS_DEFERRED.get() { check_for_ctrl_c(py) } else { py.check_signals() })?)
    }

    arrayio::cancellable(check, read)
}

/// Runs a call on a file that is being written. A program's handler may want to flush or close that, so it waits for
/// the end of the call, as in h5py. Only Python's own for Ctrl-C does not.
pub fn with_handlers_deferred<T>(call: impl FnOnce() -> T) -> T {
    let before = ARE_HANDLERS_DEFERRED.replace(true);
    let result = call();
    ARE_HANDLERS_DEFERRED.set(before);
    result
}

pub fn check_for_ctrl_c(py: Python<'_>) -> PyResult<()> {
    let Some(module) = SIGNAL_MODULE.get(py).map(|module| module.bind(py)) else { return Ok(()) };
    let handler = module.call_method1("getsignal", (module.getattr("SIGINT")?,))?;
    // SAFETY: the thread is attached.
    if handler.is(module.getattr("default_int_handler")?) && unsafe { pyo3::ffi::PyOS_InterruptOccurred() } != 0 {
        return Err(PyKeyboardInterrupt::new_err(()));
    }
    Ok(())
}
