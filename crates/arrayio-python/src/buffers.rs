//! The memory of NumPy's arrays, which the library reads and fills in place.
//!
//! As with any NumPy function that releases the GIL, the caller must not change an array from another thread meanwhile.

#![allow(unsafe_code, reason = "rust-numpy has safe access only for types that are known at compile time")]

use std::ffi::c_int;

use numpy::npyffi::{PY_ARRAY_API, npy_intp};
use numpy::{
    PyArray1, PyArrayDescr, PyArrayDescrMethods, PyArrayMethods, PyReadwriteArray1, PyUntypedArray,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::ffi::{Py_XDECREF, PyObject};
use pyo3::intern;
use pyo3::prelude::*;
use smallvec::SmallVec;

use crate::recycling;

pub type NdArray<'py> = Bound<'py, PyUntypedArray>;
pub type Descr<'py> = Bound<'py, PyArrayDescr>;

pub fn numpy(py: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    py.import(intern!(py, "numpy"))
}

/// A new array whose bytes `fill` has written.
pub fn filled<'py>(
    shape: &[u64],
    descr: &Descr<'py>,
    fill: impl FnOnce(&mut [u8]) -> PyResult<()>,
) -> PyResult<NdArray<'py>> {
    let size = shape.iter().fold(descr.itemsize() as u64, |size, &extent| size.saturating_mul(extent));
    // Nothing overwrites the gaps of records, so those need zeros.
    let array = if recycling::WORTHWHILE_BYTES.contains(&size) && !has_gaps(descr) {
        recycling::with_initialised_memory(descr.py(), || allocate(shape, descr, Initial::Any))?
    } else {
        zeros(shape, descr)?
    };
    let (start, len) = memory_of(&array)?;
    // SAFETY: the elements are initialised, and nothing else can reach the array yet. It holds no objects, so any bytes
    // are valid in it.
    fill(unsafe { std::slice::from_raw_parts_mut(start, len) })?;
    Ok(array)
}

/// Whether records may have bytes that belong to no member. Only the one member of `dataset[name]` is looked into.
fn has_gaps(descr: &Descr<'_>) -> bool {
    let base = descr.base();
    let is_whole = |name: &str| {
        base.get_field(name).is_ok_and(|(member, _)| member.itemsize() == base.itemsize() && !has_gaps(&member))
    };
    base.has_fields() && !matches!(base.names().as_deref(), Some([name]) if is_whole(name))
}

/// A new array of objects in C order, which are the first of `objects`.
pub fn of_objects<'py>(
    shape: &[u64],
    descr: &Descr<'py>,
    objects: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
) -> PyResult<NdArray<'py>> {
    if descr.kind() != b'O' {
        return Err(PyTypeError::new_err("the array must hold objects"));
    }
    let array = allocate(shape, descr, Initial::Any)?;
    for (index, object) in (0..array.len()).zip(objects) {
        // SAFETY: the array is in C order, and has an object at this index. It owns a reference to each, which is
        // traded for the new one.
        unsafe {
            let place = start_of(&array).cast::<*mut PyObject>().add(index);
            Py_XDECREF(place.replace(object?.into_ptr()));
        }
    }
    Ok(array)
}

/// The one element of an array without axes, and any other array as it is.
pub fn unwrap_scalar(array: NdArray<'_>) -> PyResult<Bound<'_, PyAny>> {
    let py = array.py();
    // SAFETY: the function takes over the reference to an array, and returns a new one, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(py, PY_ARRAY_API.PyArray_Return(py, array.into_ptr().cast())) }
}

/// The address of an array's first element.
pub fn start_of(array: &NdArray<'_>) -> *mut u8 {
    // SAFETY: the pointer is that of a live array.
    unsafe { (*array.as_array_ptr()).fields.data.cast() }
}

/// The bytes of a program's own array in C order. rust-numpy refuses to lend any of them twice.
pub fn borrow_mut<'py>(array: &NdArray<'py>) -> PyResult<PyReadwriteArray1<'py, u8>> {
    let py = array.py();
    // Of any other array, `ravel` would give a copy.
    memory_of(array)?;
    let bytes =
        array.call_method0(intern!(py, "ravel"))?.call_method1(intern!(py, "view"), (numpy::dtype::<u8>(py),))?;
    Ok(bytes.cast_into::<PyArray1<u8>>()?.try_into_readwrite()?)
}

/// An array in C order, with the axes of a subarray type after `shape`.
pub fn zeros<'py>(shape: &[u64], descr: &Descr<'py>) -> PyResult<NdArray<'py>> {
    allocate(shape, descr, Initial::Zeros)
}

/// What the elements of a new array hold.
enum Initial {
    Zeros,
    Any,
}

fn allocate<'py>(shape: &[u64], descr: &Descr<'py>, initial: Initial) -> PyResult<NdArray<'py>> {
    let py = descr.py();
    let dims: Result<SmallVec<[npy_intp; 4]>, _> = shape.iter().map(|&extent| extent.try_into()).collect();
    let mut dims = dims.map_err(|_| PyMemoryError::new_err(format!("shape {shape:?} is too large")))?;
    let rank = dims.len() as c_int;
    let owned_descr = descr.clone().into_dtype_ptr();
    // SAFETY: `dims` holds `rank` extents. Each function takes over the reference to the descriptor, and returns a new
    // reference to an array, or null with an exception set.
    unsafe {
        let array = match initial {
            Initial::Zeros => PY_ARRAY_API.PyArray_Zeros(py, rank, dims.as_mut_ptr(), owned_descr, 0),
            Initial::Any => PY_ARRAY_API.PyArray_Empty(py, rank, dims.as_mut_ptr(), owned_descr, 0),
        };
        Ok(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked())
    }
}

/// `array` itself if it is in C order, or else a copy.
pub fn contiguous<'py>(array: &Bound<'py, PyAny>) -> PyResult<NdArray<'py>> {
    match array.cast::<PyUntypedArray>() {
        Ok(array) if array.is_c_contiguous() => Ok(array.clone()),
        _ => Ok(numpy(array.py())?.call_method1(intern!(array.py(), "ascontiguousarray"), (array,))?.cast_into()?),
    }
}

pub fn bytes<'a>(array: &'a NdArray<'_>) -> PyResult<&'a [u8]> {
    let (start, len) = memory_of(array)?;
    // SAFETY: these are the elements of an array that outlives the slice, and that NumPy does not move while we hold it.
    Ok(unsafe { std::slice::from_raw_parts(start, len) })
}

/// The address and the length of the bytes of an array that is in C order and holds no objects.
fn memory_of(array: &NdArray<'_>) -> PyResult<(*mut u8, usize)> {
    let descr = array.dtype();
    if !array.is_c_contiguous() || descr.has_object() {
        return Err(PyTypeError::new_err("the array must be C-contiguous and hold no objects"));
    }
    let len = array.len() * descr.itemsize();
    let start = if len == 0 { std::ptr::dangling_mut() } else { start_of(array) };
    Ok((start, len))
}

pub fn shape_of(array: &NdArray<'_>) -> Vec<u64> {
    array.shape().iter().map(|&extent| extent as u64).collect()
}
