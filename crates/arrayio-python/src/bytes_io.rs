//! Large writes to Python's own files and buffers, without the copies that other file-like objects need.

#![allow(unsafe_code, reason = "PyO3 has no safe way to lend bytes, and the standard library no `madvise`")]

use pyo3::ffi::{PyBUF_READ, PyMemoryView_FromMemory};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

/// Calls the `write` of one of the `io` module's own classes, none of which keeps what it is given.
pub fn write_without_copy<'py>(file: &Bound<'py, PyAny>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    let py = file.py();
    // SAFETY: the view cannot be written through, and is released while `bytes` are still borrowed. The function returns
    // a new reference, or null with an exception set.
    let view = unsafe {
        let view = PyMemoryView_FromMemory(bytes.as_ptr().cast_mut().cast(), bytes.len() as isize, PyBUF_READ);
        Bound::from_owned_ptr_or_err(py, view)?
    };
    let count = file.call_method1(intern!(py, "write"), (&view,));
    view.call_method0(intern!(py, "release"))?;
    count
}

/// Makes a `BytesIO` `len` bytes long, if that at least doubles it.
///
/// By itself it grows in small pages, whose first use takes most of a write's time. But it adopts the `bytes` that it is
/// initialised with, and writes into them once nobody else has them.
pub fn grow_in_huge_pages(buffer: &Bound<'_, PyAny>, len: u64) -> PyResult<()> {
    let py = buffer.py();
    // Unlike `__init__`, this refuses a buffer that is closed or exported before it has changed anything.
    buffer.call_method1(intern!(py, "write"), (PyBytes::new(py, &[]),))?;
    if buffer.call_method1(intern!(py, "seek"), (0, 2))?.extract::<u64>()? > len / 2 {
        return Ok(());
    }
    let contents = buffer.call_method0(intern!(py, "getvalue"))?;
    let zeros = py.get_type::<PyBytes>().call1((len,))?.cast_into::<PyBytes>()?;
    advise_huge_pages(zeros.as_bytes());
    buffer.call_method1(intern!(py, "__init__"), (zeros,))?;
    buffer.call_method1(intern!(py, "write"), (contents,)).map(drop)
}

#[cfg(target_os = "linux")]
fn advise_huge_pages(memory: &[u8]) {
    // The advice covers the pages at both ends too. Otherwise it would split the mapping, which could then not grow.
    const PAGE: usize = 4 << 10;
    let start = memory.as_ptr().map_addr(|address| address / PAGE * PAGE);
    let len = memory.as_ptr_range().end.addr() - start.addr();
    // SAFETY: this advice changes no contents, and a kernel that cannot take it refuses it.
    unsafe { libc::madvise(start.cast_mut().cast(), len + 1, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages(_: &[u8]) {}
