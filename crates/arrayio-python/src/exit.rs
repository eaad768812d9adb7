//! The exit status of a program that left a file to us which could not be finished.

#![allow(unsafe_code, reason = "PyO3 has no safe call for this")]

use std::process;
use std::sync::atomic::{AtomicU32, Ordering};

use pyo3::prelude::*;

/// A forked child is not to blame for its parent's file.
static FAILED_PROCESS: AtomicU32 = AtomicU32::new(0);

/// Makes the program end with status 1, once the interpreter has cleaned up as usual.
pub fn fail() {
    FAILED_PROCESS.store(process::id(), Ordering::Relaxed);
}

/// Call it once, on import.
pub fn watch(_: Python<'_>) {
    extern "C" fn after_python() {
        if FAILED_PROCESS.load(Ordering::Relaxed) == process::id() {
            process::exit(1);
        }
    }

    // SAFETY: the thread is attached, and the function calls nothing of Python's.
    unsafe { pyo3::ffi::Py_AtExit(Some(after_python)) };
}
