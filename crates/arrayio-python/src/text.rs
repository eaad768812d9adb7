//! Stored strings as `str` or as NumPy's `StringDType`, without a `bytes` for each on the way.

#![allow(unsafe_code, reason = "PyO3 decodes only from objects, and rust-numpy does not know StringDType")]

use std::borrow::Cow;
use std::ffi::{CStr, CString};

use arrayio::{Value, Values};
use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::ffi;
use pyo3::prelude::*;

use crate::buffers::{self, Descr, NdArray};
use crate::numpy_api::api;

/// What strings are to become. The package gives an encoding with its handling of errors, or a `StringDType`.
#[derive(FromPyObject)]
pub enum Text<'py> {
    Objects(CString, CString),
    Packed(Descr<'py>),
}

impl<'py> Text<'py> {
    /// An array of `shape` that holds these strings.
    pub fn array_of<'s>(
        &self,
        py: Python<'py>,
        shape: &[u64],
        strings: impl Iterator<Item = &'s [u8]>,
    ) -> PyResult<NdArray<'py>> {
        match self {
            Self::Objects(encoding, errors) => {
                let encoding = Some(encoding.as_c_str()).filter(|&encoding| encoding != c"utf-8");
                let objects = strings.map(|string| decode(py, string, encoding, errors));
                buffers::of_objects(shape, &numpy::PyArrayDescr::object(py), objects)
            }
            Self::Packed(descr) => pack(shape, descr, strings),
        }
    }
}

/// The bytes of strings of any length. Each value is only looked into, since moving it takes longer than all the rest.
pub fn strings_of<'a>(values: &Values<'a>) -> impl Iterator<Item = &'a [u8]> {
    (0..values.len()).map(|index| match values.get(index) {
        Some(Value::String(Cow::Borrowed(bytes))) => bytes,
        _ => unreachable!("a string of any length is borrowed from its array"),
    })
}

/// Does what `bytes.decode` does. Without an encoding, it is UTF-8.
pub fn decode<'py>(
    py: Python<'py>,
    text: &[u8],
    encoding: Option<&CStr>,
    errors: &CStr,
) -> PyResult<Bound<'py, PyAny>> {
    let encoding = encoding.map_or(std::ptr::null(), CStr::as_ptr);
    // SAFETY: the pointer and the length are those of a slice. The result is a new reference, or null with an exception.
    unsafe {
        let decoded = ffi::PyUnicode_Decode(text.as_ptr().cast(), text.len() as isize, encoding, errors.as_ptr());
        Bound::from_owned_ptr_or_err(py, decoded)
    }
}

fn pack<'py, 's>(shape: &[u64], descr: &Descr<'py>, strings: impl Iterator<Item = &'s [u8]>) -> PyResult<NdArray<'py>> {
    const STRING_DTYPE: i32 = 2056;

    if descr.num() != STRING_DTYPE {
        return Err(PyTypeError::new_err(format!("{descr} is no StringDType")));
    }
    let array = buffers::zeros(shape, descr)?;
    // The array may have got a descriptor of its own, and that holds the allocator.
    let descr = array.dtype();
    let start = buffers::start_of(&array);
    let size = descr.itemsize();
    // SAFETY: it is a `StringDType`. Nothing else can reach the array, so nobody waits for the allocator meanwhile.
    let allocator = unsafe { (api().acquire_allocator)(descr.as_dtype_ptr()) };
    let packed = (0..array.len()).zip(strings).try_for_each(|(index, string)| {
        if !string.is_ascii() && str::from_utf8(string).is_err() {
            // This raises the UnicodeDecodeError.
            decode(descr.py(), string, None, c"strict")?;
        }
        // SAFETY: the array is in C order, and has an empty string at this index.
        match unsafe {
            (api().pack_string)(allocator, start.add(index * size).cast(), string.as_ptr().cast(), string.len())
        } {
            0 => Ok(()),
            _ => Err(PyMemoryError::new_err("There is no memory for a string")),
        }
    });
    // SAFETY: it was acquired above.
    unsafe { (api().release_allocator)(allocator) };
    packed.map(|()| array)
}
