//! Arrays of objects as the library's strings and sequences, without an array for each element.

use arrayio::{DType, DynArray, Rows};
use numpy::{PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::buffers::{self, Descr, NdArray, contiguous, numpy};
use crate::calls::OrRaise;

/// An array of `dtype` along one axis. `add` is given each object of `array`, in C order.
pub fn collect<'py>(
    array: &NdArray<'py>,
    dtype: &DType,
    mut add: impl FnMut(&Bound<'py, PyAny>, &mut Rows) -> PyResult<()>,
) -> PyResult<DynArray> {
    let py = array.py();
    let mut rows = Rows::with_capacity(dtype.clone(), array.len() as u64).or_raise::<PyTypeError>(py)?;
    let array = contiguous(array)?;
    match array.cast::<PyArrayDyn<Py<PyAny>>>() {
        Ok(objects) if objects.is_aligned() => {
            // `add` can run Python code, so the array is borrowed for only a few objects at a time.
            const BATCH: usize = 256;
            let mut batch = Vec::with_capacity(BATCH);
            for start in (0..objects.len()).step_by(BATCH) {
                let borrowed = objects.try_readonly()?;
                batch.extend(borrowed.as_slice()?.iter().skip(start).take(BATCH).map(|object| object.bind(py).clone()));
                drop(borrowed);
                batch.drain(..).try_for_each(|object| add(&object, &mut rows))?;
            }
        }
        _ => {
            let objects = array.call_method0(intern!(py, "ravel"))?.call_method0(intern!(py, "tolist"))?;
            objects.cast::<PyList>()?.iter().try_for_each(|object| add(&object, &mut rows))?;
        }
    }
    Ok(rows.finish())
}

/// Sequences of `dtype`, whose items are stored as NumPy's `items` lie in memory.
pub fn of_plain_items(array: &NdArray<'_>, dtype: &DType, items: &Descr<'_>) -> PyResult<DynArray> {
    let py = array.py();
    let as_array = numpy(py)?.getattr(intern!(py, "ascontiguousarray"))?;
    collect(array, dtype, |row, rows| {
        let ready = match row.cast::<numpy::PyUntypedArray>() {
            Ok(row) if row.is_c_contiguous() && row.dtype().is_equiv_to(items) => row.clone(),
            _ if row.is_none() => return rows.push(&[]).or_raise::<PyTypeError>(py),
            _ => as_array.call1((row, items))?.cast_into()?,
        };
        rows.push(buffers::bytes(&ready)?).or_raise::<PyTypeError>(py)
    })
}
