//! The library's arrays as NumPy's and back. Types with pointers travel column by column, as arrays of objects.

use arrayio::{DType, DynArray, DynArrayView, Encoding, Kind, ReadArray, ReferenceKind, Selection, Value, Values};
use numpy::{PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::{PyOSError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString, PyTuple};

use crate::buffers::{self, Descr, NdArray, contiguous, filled, numpy, shape_of};
use crate::calls::{OrRaise, Threads};
use crate::dtypes::{in_memory, to_numpy};
use crate::references::{self, Reference};

/// What strings of any length become. h5py gives text for attributes, and bytes for all else.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strings {
    Bytes,
    Text,
}

pub fn to_array<'py>(py: Python<'py>, data: &DynArray, strings: Strings) -> PyResult<NdArray<'py>> {
    let descr = to_numpy(py, data.dtype())?;
    let flat = gather(data.dtype(), &descr, &[data.values()], strings)?;
    reshaped(&flat, [data.shape(), &shape_of(&flat)[1..]].concat())
}

/// The one element of an array without axes, and any other array as it is.
pub fn unwrap_scalar(array: NdArray<'_>) -> PyResult<Bound<'_, PyAny>> {
    if array.ndim() == 0 { array.get_item(()) } else { Ok(array.into_any()) }
}

fn reshaped<'py>(array: &NdArray<'py>, shape: Vec<u64>) -> PyResult<NdArray<'py>> {
    Ok(array.call_method1(intern!(array.py(), "reshape"), (shape,))?.cast_into()?)
}

/// The elements of all `runs` along one axis. `descr` is what [`to_numpy`] gives for `dtype`.
fn gather<'py>(dtype: &DType, descr: &Descr<'py>, runs: &[Values<'_>], strings: Strings) -> PyResult<NdArray<'py>> {
    let py = descr.py();
    let count = runs.iter().map(|run| run.len() as u64).sum();
    if !dtype.has_pointers() {
        return copy_plain(dtype, runs, count, descr);
    }
    let out = buffers::zeros(&[count], descr)?;
    let values = || runs.iter().cloned().flatten();
    match dtype.kind() {
        Kind::Record(fields) => {
            for (index, field) in fields.iter().enumerate() {
                let member = |value| if let Value::Record(record) = value { record.member(index) } else { None };
                let column: Vec<_> = values().filter_map(member).collect();
                let descr = to_numpy(py, field.dtype())?;
                out.set_item(field.name(), gather(field.dtype(), &descr, &column, Strings::Bytes)?)?;
            }
        }
        Kind::Array(base, _) => {
            let items: Vec<_> =
                values().filter_map(|value| if let Value::List(items) = value { Some(items) } else { None }).collect();
            return reshaped(&gather(base, &to_numpy(py, base)?, &items, strings)?, shape_of(&out));
        }
        kind => {
            let base = if let Kind::Sequence(base) = kind { Some(to_numpy(py, base)?) } else { None };
            let mut objects = out.cast::<PyArray1<Py<PyAny>>>()?.try_readwrite()?;
            for (place, value) in objects.as_slice_mut()?.iter_mut().zip(values()) {
                *place = match (value, &base) {
                    (Value::String(text), _) if strings == Strings::Text => decode(py, &text)?.into_any().unbind(),
                    (Value::String(text), _) => PyBytes::new(py, &text).into_any().unbind(),
                    (Value::List(items), Some(base)) => {
                        gather(items.dtype(), base, &[items], Strings::Bytes)?.into_any().unbind()
                    }
                    (Value::Reference(reference), _) => {
                        let is_region = reference.is_region() || *kind == Kind::Reference(ReferenceKind::Region);
                        references::to_python(py, reference, is_region)?
                    }
                    _ => return Err(PyTypeError::new_err(format!("NumPy has no equivalent of {dtype}"))),
                };
            }
        }
    }
    Ok(out)
}

fn copy_plain<'py>(dtype: &DType, runs: &[Values<'_>], count: u64, descr: &Descr<'py>) -> PyResult<NdArray<'py>> {
    let stored = runs.iter().filter_map(Values::as_bytes).collect::<Vec<_>>().concat();
    let convert = |bytes: &mut [u8]| {
        let stored = DynArray::from_bytes([count], dtype.clone(), stored)?;
        stored.cast().read_slice_into_bytes(Selection::default(), &in_memory(dtype)?, bytes)
    };
    filled(&[count], descr, |bytes| convert(bytes).or_raise::<PyOSError>(descr.py()))
}

/// Bytes that are not UTF-8 become lone surrogates, as in h5py.
fn decode<'py>(py: Python<'py>, text: &[u8]) -> PyResult<Bound<'py, PyString>> {
    match str::from_utf8(text) {
        Ok(text) => Ok(PyString::new(py, text)),
        Err(_) => PyString::from_encoded_object(&PyBytes::new(py, text), Some(c"utf-8"), Some(c"surrogateescape")),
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
            return crate::rows::of_plain_items(array, dtype, &to_numpy(py, base)?);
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
            return crate::rows::collect(array, dtype, |object, rows| {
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
    let to = crate::given::type_of(descr)?;
    let source = contiguous(array)?;
    let source = DynArrayView::new([array.len()], crate::given::type_of(&array.dtype())?, buffers::bytes(&source)?);
    let source = source.or_raise::<PyOSError>(py)?;
    filled(&shape_of(array), descr, |target| {
        Threads::All.run::<PyOSError, _>(py, || source.cast_into_bytes(&to, target))
    })
}

pub fn tuple<'py>(py: Python<'py>, shape: &[u64]) -> PyResult<Bound<'py, PyTuple>> {
    PyTuple::new(py, shape)
}
