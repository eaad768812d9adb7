//! The exception of a file-like object that is being written, until the program has seen it.
//!
//! The library outlasts an error that comes where it cannot stop, and reports it with a later call or not at all. That
//! is too late for Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

#[derive(Default)]
pub struct Raised {
    first: Mutex<Option<PyErr>>,
    /// Whether `first` is no `Exception`, like `KeyboardInterrupt` and `SystemExit`.
    is_interrupt: AtomicBool,
    may_retry: AtomicBool,
}

impl Raised {
    /// Keeps the first exception, unless a later one is the first interrupt.
    pub fn note(&self, py: Python<'_>, error: &PyErr) {
        let is_interrupt = !error.is_instance_of::<PyException>(py);
        if self.first().is_none() || (is_interrupt && !self.is_interrupt()) {
            // Dropping an exception can run Python code, so the lock has to be free by then.
            let earlier = self.first().replace(error.clone_ref(py));
            self.is_interrupt.store(is_interrupt, Ordering::Release);
            drop(earlier);
        }
    }

    pub fn is_interrupt(&self) -> bool {
        self.is_interrupt.load(Ordering::Acquire)
    }

    pub fn take(&self) -> Option<PyErr> {
        self.is_interrupt.store(false, Ordering::Release);
        self.first().take()
    }

    /// Has the next call of the object that fails repeated, for work that cannot be started again.
    pub fn allow_retry(&self) {
        self.may_retry.store(true, Ordering::Release);
    }

    pub fn take_retry(&self) -> bool {
        self.may_retry.swap(false, Ordering::AcqRel)
    }

    fn first(&self) -> MutexGuard<'_, Option<PyErr>> {
        self.first.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
