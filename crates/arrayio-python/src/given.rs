//! The values that programs write most often, which need none of the package's conversions.

use arrayio::{DType, DynArray, DynArrayView};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString};

use crate::buffers::{self, Descr, shape_of};
use crate::calls::OrRaise;
use crate::dtypes::from_numpy;
use crate::values::Elements;

/// Like [`from_numpy`], and quicker for the usual numbers.
pub fn type_of(descr: &Descr<'_>) -> PyResult<DType> {
    native_number(descr).map_or_else(|| from_numpy(descr), Ok)
}

/// NumPy has one object for each of these types. Any with metadata or another byte order is another object.
fn native_number(descr: &Descr<'_>) -> Option<DType> {
    macro_rules! numbers {
        ($($kind:literal $size:literal $number:ty),*) => {
            match (descr.kind(), descr.itemsize()) {
                $(($kind, $size) if descr.is(numpy::dtype::<$number>(descr.py())) => Some(DType::of::<$number>()),)*
                _ => None,
            }
        };
    }
    numbers!(b'f' 4 f32, b'f' 8 f64, b'i' 1 i8, b'i' 2 i16, b'i' 4 i32, b'i' 8 i64, b'u' 1 u8, b'u' 2 u16, b'u' 4 u32, b'u' 8 u64)
}

/// A Python number, a `str` or a plain array of numbers in C order, in the type that h5py stores it as. `None` for
/// anything else, which includes all that is unfit.
pub fn elements<'a>(value: &'a Bound<'_, PyAny>) -> PyResult<Option<Elements<'a>>> {
    let py = value.py();
    let scalar = if let Ok(array) = value.cast_exact::<PyUntypedArray>() {
        let Some(dtype) = native_number(&array.dtype()).filter(|_| array.is_c_contiguous()) else { return Ok(None) };
        let view = DynArrayView::new(shape_of(array), dtype, buffers::bytes(array)?);
        return Ok(Some(Elements::Borrowed(view.or_raise::<PyValueError>(py)?)));
    } else if let Ok(text) = value.cast_exact::<PyString>() {
        text.to_str().ok().filter(|text| !text.contains('\0')).map(DynArray::new)
    } else if value.is_exact_instance_of::<PyInt>() && cfg!(target_pointer_width = "64") {
        value.extract::<i64>().ok().map(DynArray::new)
    } else if let Ok(number) = value.cast_exact::<PyFloat>() {
        Some(DynArray::new(number.value()))
    } else {
        value.cast_exact::<PyBool>().ok().map(|flag| DynArray::new(flag.is_true()))
    };
    Ok(scalar.transpose().or_raise::<PyValueError>(py)?.map(Elements::Converted))
}
