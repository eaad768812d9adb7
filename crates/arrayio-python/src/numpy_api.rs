//! The functions of NumPy's C interface that rust-numpy does not wrap.

#![allow(unsafe_code, reason = "they are entries of a table of pointers")]

use std::ffi::{c_char, c_int, c_void};
use std::sync::OnceLock;

use numpy::npyffi::PyArray_Descr;
use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

pub struct Api {
    /// `PyDataMem_SetHandler`.
    pub set_handler: unsafe extern "C" fn(*mut PyObject) -> *mut PyObject,
    /// `PyDataMem_DefaultHandler`.
    pub default_handler: Py<PyCapsule>,
    /// `NpyString_pack`.
    pub pack_string: unsafe extern "C" fn(*mut c_void, *mut c_void, *const c_char, usize) -> c_int,
    /// `NpyString_acquire_allocator`.
    pub acquire_allocator: unsafe extern "C" fn(*const PyArray_Descr) -> *mut c_void,
    /// `NpyString_release_allocator`.
    pub release_allocator: unsafe extern "C" fn(*mut c_void),
}

static API: OnceLock<Api> = OnceLock::new();

/// Call it once, on import.
pub fn prepare(py: Python<'_>) -> PyResult<()> {
    let table = py.import("numpy._core.multiarray")?.getattr("_ARRAY_API")?;
    let table = table.cast::<PyCapsule>()?.pointer_checked(None)?.cast::<*const c_void>();
    // SAFETY: these are the positions and types of the table's entries since NumPy 2.0.
    let api = unsafe {
        let default_handler = Bound::from_borrowed_ptr(py, *table.add(306).read().cast::<*mut PyObject>());
        Api {
            set_handler: table.add(304).cast().read(),
            default_handler: default_handler.cast_into::<PyCapsule>()?.unbind(),
            pack_string: table.add(314).cast().read(),
            acquire_allocator: table.add(316).cast().read(),
            release_allocator: table.add(318).cast().read(),
        }
    };
    API.get_or_init(|| api);
    Ok(())
}

pub fn api() -> &'static Api {
    API.get().expect("it is made on import")
}
