//! The values that programs write most often, which need none of the package's conversions.

use arrayio::{DynArray, DynArrayView};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString};

use crate::buffers::{self, shape_of};
use crate::calls::OrRaise;
use crate::dtypes::type_of_native_number;
use crate::values::Elements;

/// A Python number, a `str` or a plain array of numbers in C order, in the type that h5py stores it as. `None` for
/// anything else, which includes all that is unfit.
pub fn elements<'a>(value: &'a Bound<'_, PyAny>) -> PyResult<Option<Elements<'a>>> {
    let py = value.py();
    let scalar = if let Ok(array) = value.cast_exact::<PyUntypedArray>() {
        if !array.is_c_contiguous() {
            return Ok(None);
        }
        let Some(dtype) = type_of_native_number(&array.dtype()) else { return Ok(None) };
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
