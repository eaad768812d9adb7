//! The library's arrays as NumPy's and back. Types with pointers travel column by column, as arrays of objects.

use std::io::Write;

use arrayio::{DType, DynArray, DynArrayView, Encoding, Kind, ReadArray, ReferenceKind, Selection, Value, Values};
use numpy::PyUntypedArrayMethods;
use pyo3::exceptions::{PyOSError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString, PyTuple};

use crate::buffers::{self, Descr, NdArray, contiguous, filled, numpy, shape_of, unwrap_scalar};
use crate::calls::{OrRaise, Threads};
use crate::dtypes::{from_numpy, in_memory, to_numpy};
use crate::references::{self, Reference};
use crate::{rows, text};

/// What strings of any length become. h5py gives text for attributes, and bytes for all else.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strings {
    Bytes,
    Text,
}

pub fn to_array<'py>(py: Python<'py>, data: &DynArray, strings: Strings) -> PyResult<NdArray<'py>> {
    gather(data.dtype(), &to_numpy(py, data.dtype())?, &[data.values()], data.shape(), strings)
}

/// Like [`to_array`], but gives the one element of an array without axes.
pub fn to_value<'py>(py: Python<'py>, data: &DynArray, strings: Strings) -> PyResult<Bound<'py, PyAny>> {
    if data.shape().is_empty()
        && let Kind::VarString(_) = data.dtype().kind()
        && let Some(Value::String(text)) = data.values().next()
    {
        return string(py, &text, strings);
    }
    unwrap_scalar(to_array(py, data, strings)?)
}

/// The elements of all `runs`, which fill `shape`. `descr` is what [`to_numpy`] gives for `dtype`.
fn gather<'py>(
    dtype: &DType,
    descr: &Descr<'py>,
    runs: &[Values<'_>],
    shape: &[u64],
    strings: Strings,
) -> PyResult<NdArray<'py>> {
    let py = descr.py();
    if !dtype.has_pointers() {
        return copy_plain(dtype, runs, shape, descr);
    }
    let values = || runs.iter().cloned().flatten();
    match dtype.kind() {
        Kind::Record(fields) => {
            let out = buffers::zeros(shape, descr)?;
            for (index, field) in fields.iter().enumerate() {
                let member = |value| if let Value::Record(record) = value { record.member(index) } else { None };
                let column: Vec<_> = values().filter_map(member).collect();
                let descr = to_numpy(py, field.dtype())?;
                out.set_item(field.name(), gather(field.dtype(), &descr, &column, shape, Strings::Bytes)?)?;
            }
            Ok(out)
        }
        Kind::Array(base, axes) => {
            let items: Vec<_> =
                values().filter_map(|value| if let Value::List(items) = value { Some(items) } else { None }).collect();
            gather(base, &to_numpy(py, base)?, &items, &[shape, axes].concat(), strings)
        }
        Kind::VarString(_) => {
            let objects = runs.iter().flat_map(text::strings_of).map(|bytes| string(py, bytes, strings));
            buffers::of_objects(shape, descr, objects)
        }
        kind => {
            let base = if let Kind::Sequence(base) = kind { Some(to_numpy(py, base)?) } else { None };
            let object = |value| match (value, &base) {
                (Value::List(items), Some(base)) => {
                    let len = items.len() as u64;
                    gather(items.dtype(), base, &[items], &[len], Strings::Bytes).map(Bound::into_any)
                }
                (Value::Reference(reference), _) => {
                    let is_region = reference.is_region() || *kind == Kind::Reference(ReferenceKind::Region);
                    Ok(references::to_python(py, reference, is_region)?.into_bound(py))
                }
                _ => Err(PyTypeError::new_err(format!("NumPy has no equivalent of {dtype}"))),
            };
            buffers::of_objects(shape, descr, values().map(object))
        }
    }
}

fn copy_plain<'py>(dtype: &DType, runs: &[Values<'_>], shape: &[u64], descr: &Descr<'py>) -> PyResult<NdArray<'py>> {
    let mut stored = runs.iter().filter_map(Values::as_bytes);
    let fill = |mut bytes: &mut [u8]| {
        if dtype.is_plain_number() {
            return Ok(stored.try_for_each(|run| bytes.write_all(run))?);
        }
        let stored = DynArray::from_bytes(shape, dtype.clone(), stored.collect::<Vec<_>>().concat())?;
        stored.cast().read_slice_into_bytes(Selection::default(), &in_memory(dtype)?, bytes)
    };
    filled(shape, descr, |bytes| fill(bytes).or_raise::<PyOSError>(descr.py()))
}

/// In text, bytes that are not UTF-8 become lone surrogates, as in h5py.
fn string<'py>(py: Python<'py>, bytes: &[u8], strings: Strings) -> PyResult<Bound<'py, PyAny>> {
    match strings {
        Strings::Bytes => Ok(PyBytes::new(py, bytes).into_any()),
        Strings::Text => text::decode(py, bytes, None, c"surrogateescape"),
    }
}

/// Elements that are ready for the writer.
pub enum Elements<'a> {
    Borrowed(DynArrayView<'a>),
    Converted(DynArray),
}

/// Calls a generic function of the writer with whichever [`Elements`] these are.
macro_rules! with_elements {
    ($elements:expr, $name:ident => $call:expr) => {
        match $elements {
            $crate::values::Elements::Borrowed($name) => $call,
            $crate::values::Elements::Converted($name) => $call,
        }
    };
}
pub(crate) use with_elements;

/// `array` as elements of `stored` in `shape`. It is in C order, and has the dtype that [`to_numpy`] gives.
pub fn elements<'a>(array: &'a NdArray<'_>, stored: &DType, shape: &[u64]) -> PyResult<Elements<'a>> {
    let py = array.py();
    if !stored.has_pointers() && in_memory(stored).or_raise::<PyTypeError>(py)? == *stored {
        let view = DynArrayView::new(shape, stored.clone(), buffers::bytes(array)?);
        return view.map(Elements::Borrowed).or_raise::<PyValueError>(py);
    }
    build(array, stored)?.reshape(shape).map(Elements::Converted).or_raise::<PyValueError>(py)
}

/// All elements of `array` along one axis.
pub fn build(array: &NdArray<'_>, dtype: &DType) -> PyResult<DynArray> {
    let py = array.py();
    let flat = || array.call_method0(intern!(py, "ravel"));
    let objects = || Ok::<_, PyErr>(flat()?.call_method0(intern!(py, "tolist"))?.cast_into::<PyList>()?);
    let built = match dtype.kind() {
        _ if !dtype.has_pointers() => {
            let bytes = buffers::bytes(&contiguous(array)?)?.to_vec();
            let own = in_memory(dtype).or_raise::<PyTypeError>(py)?;
            let is_narrowed = own != *dtype && matches!(dtype.kind(), Kind::Int(_) | Kind::Float(_));
            let given = DynArray::from_bytes([bytes.len() / own.size().max(1)], own, bytes);
            if is_narrowed { given.and_then(|given| rounded(&given, dtype)) } else { given }
        }
        Kind::Record(fields) => {
            let flat = flat()?;
            let mut columns = Vec::new();
            for field in fields.iter() {
                columns.push((field.name(), build(flat.get_item(field.name())?.cast()?, field.dtype())?));
            }
            DynArray::from_fields([array.len()], columns)
        }
        Kind::Array(base, shape) => blocks_of(build(array, base)?, shape),
        Kind::Sequence(base) if base.is_plain_number() => {
            return rows::of_plain_items(array, dtype, &to_numpy(py, base)?);
        }
        Kind::Sequence(base) => {
            let descr = to_numpy(py, base)?;
            let as_array = numpy(py)?.getattr(intern!(py, "asarray"))?;
            let descr = descr.getattr(intern!(py, "base"))?;
            let row = |row: Bound<'_, PyAny>| {
                let row = if row.is_none() { PyList::empty(py).into_any() } else { row };
                build(as_array.call1((row, &descr))?.cast()?, base)
            };
            DynArray::from_sequences(base, objects()?.iter().map(row).collect::<PyResult<Vec<_>>>()?)
        }
        Kind::VarString(text) => {
            return rows::collect(array, dtype, |object, rows| {
                rows.push(encode(object, text.encoding())?).or_raise::<PyTypeError>(py)
            });
        }
        kind => DynArray::new(objects()?.iter().map(|object| reference(&object, kind)).collect::<PyResult<Vec<_>>>()?),
    };
    built.and_then(|built| built.astype(dtype)).or_raise::<PyTypeError>(py)
}

/// Numbers in a type that NumPy lacks. As in libhdf5, each becomes the nearest that the type has.
fn rounded(numbers: &DynArray, dtype: &DType) -> arrayio::Result<DynArray> {
    let mut bytes = vec![0; numbers.shape()[0] as usize * dtype.size()];
    numbers.cast().read_slice_into_bytes(Selection::default(), dtype, &mut bytes)?;
    DynArray::from_bytes(numbers.shape(), dtype.clone(), bytes)
}

/// Makes each stretch of `items` one element of an array type.
fn blocks_of(items: DynArray, shape: &[u64]) -> arrayio::Result<DynArray> {
    let count = items.shape()[0] / shape.iter().product::<u64>().max(1);
    DynArray::from_fields([count], [("block", items.reshape([&[count], shape].concat())?)])?.field("block")?.read_dyn()
}

fn encode<'a>(object: &'a Bound<'_, PyAny>, encoding: Encoding) -> PyResult<&'a [u8]> {
    let bytes = if let Ok(text) = object.cast::<PyString>() {
        let bytes = text.to_str()?.as_bytes();
        if encoding == Encoding::Ascii && !bytes.is_ascii() {
            // This raises the UnicodeEncodeError.
            text.call_method1("encode", ("ascii",))?;
        }
        bytes
    } else {
        let refusal = |_| PyTypeError::new_err("Can't implicitly convert non-string objects to strings");
        object.cast::<PyBytes>().map_err(refusal)?.as_bytes()
    };
    if bytes.contains(&0) {
        Err(PyValueError::new_err("VLEN strings do not support embedded NULLs"))
    } else {
        Ok(bytes)
    }
}

fn reference(object: &Bound<'_, PyAny>, kind: &Kind) -> PyResult<arrayio::Reference> {
    let fits = |reference: &arrayio::Reference| match kind {
        Kind::Reference(ReferenceKind::Object) => !reference.is_region(),
        Kind::Reference(ReferenceKind::Region) => reference.is_region() || reference.is_null(),
        _ => true,
    };
    match object.cast::<Reference>().map(|reference| &reference.get().0) {
        Ok(reference) if fits(reference) => Ok(reference.clone()),
        _ if object.is_none() => Ok(arrayio::Reference::default()),
        _ => Err(PyTypeError::new_err(format!("Can't convert {object:?} to this kind of HDF5 reference"))),
    }
}

/// Converts numbers as libhdf5 does: what does not fit becomes the nearest value that does, where NumPy would wrap.
#[pyfunction]
pub fn cast<'py>(array: &NdArray<'py>, descr: &Descr<'py>) -> PyResult<NdArray<'py>> {
    let py = array.py();
    let to = from_numpy(descr)?;
    let source = contiguous(array)?;
    let source = DynArrayView::new([array.len()], from_numpy(&array.dtype())?, buffers::bytes(&source)?);
    let source = source.or_raise::<PyOSError>(py)?;
    filled(&shape_of(array), descr, |target| {
        Threads::All.run::<PyOSError, _>(py, || source.cast_into_bytes(&to, target))
    })
}

pub fn tuple<'py>(py: Python<'py>, shape: &[u64]) -> PyResult<Bound<'py, PyTuple>> {
    PyTuple::new(py, shape)
}
