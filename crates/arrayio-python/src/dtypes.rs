//! HDF5's types as NumPy's dtypes and back. What NumPy cannot say is in a dtype's metadata, under h5py's keys.

use arrayio::{
    ByteOrder, DType, Encoding, Error, ErrorKind, Field, FloatFormat, FloatType, IntType, Kind, Padding, ReferenceKind,
    Result, StringType, Variant, npy,
};
use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString, PyTuple};

use crate::buffers::{Descr, numpy};
use crate::calls::OrRaise;
use crate::references::{Reference, RegionReference};

/// h5py tags NumPy's own types with this and their type string, to store them as opaque bytes.
const OPAQUE_TAG: &str = "NUMPY:";

/// The nearest type that NumPy has, which is `stored` itself for nearly all.
pub fn in_memory(stored: &DType) -> Result<DType> {
    let size = stored.size();
    let whole = |int: &IntType| match size.next_power_of_two() {
        size @ ..=8 => Ok((size, IntType::new(int.is_signed(), 8 * size as u32, int.order()))),
        _ => Err(no_equivalent(stored)),
    };
    match stored.kind() {
        _ if stored.is_plain_number() => Ok(stored.clone()),
        Kind::Int(int) | Kind::Bitfield(int) | Kind::Time(int) => {
            whole(int).and_then(|(size, int)| DType::new(size, Kind::Int(int)))
        }
        Kind::Enum(int, variants) => {
            whole(int).and_then(|(size, int)| DType::new(size, Kind::Enum(int, variants.clone())))
        }
        Kind::Float(float) => float_for(*float, size).and_then(|(size, float)| DType::new(size, Kind::Float(float))),
        Kind::Complex(part) => match float_for(*part, size / 2)? {
            (2, half) => {
                DType::new(2, Kind::Float(half)).and_then(|half| DType::record([("r", half.clone()), ("i", half)]))
            }
            (size, part) => DType::new(2 * size, Kind::Complex(part)),
        },
        Kind::String(text) => DType::fixed_string(size, text.encoding()),
        Kind::Array(base, shape) => DType::array(in_memory(base)?, &shape[..]),
        Kind::Record(fields) => {
            let convert = |field: &Field| Ok(Field::new(field.name(), field.offset(), in_memory(field.dtype())?));
            let converted: Vec<Field> = fields.iter().map(convert).collect::<Result<_>>()?;
            if converted.iter().zip(stored.fields()).all(|(new, old)| new.dtype().size() == old.dtype().size()) {
                return DType::new(size, Kind::Record(converted.into()));
            }
            DType::record(converted.iter().map(|field| (field.name(), field.dtype().clone())))
        }
        _ => Ok(stored.clone()),
    }
}

/// The smallest of NumPy's floats that holds every value of `stored`, or else its largest.
fn float_for(stored: FloatType, size: usize) -> Result<(usize, FloatType)> {
    let order = if stored.order() == ByteOrder::Big { ByteOrder::Big } else { ByteOrder::Little };
    let needed = stored.format();
    let long_double = npy::parse_descr("<f16").ok();
    let long_double =
        long_double.and_then(|dtype| if let Kind::Float(float) = dtype.kind() { Some(*float) } else { None });
    let holds = |&(own_size, format): &(usize, FloatFormat)| {
        own_size >= size
            && format.mantissa().len() >= needed.mantissa().len()
            && exponents(format).start <= exponents(needed).start
            && exponents(format).end >= exponents(needed).end
    };
    let (size, format) = [(2, FloatFormat::F16), (4, FloatFormat::F32), (8, FloatFormat::F64)]
        .into_iter()
        .find(holds)
        .unwrap_or(long_double.map_or((8, FloatFormat::F64), |float| (16, float.format())));
    Ok((size, FloatType::new(format, order)))
}

/// The powers of two that the normal numbers of a format span. An unusual bias can move them anywhere.
fn exponents(format: FloatFormat) -> std::ops::Range<i128> {
    let bias = i128::from(format.bias());
    1 - bias..(1 << format.exponent().len().min(64)) - 1 - bias
}

fn no_equivalent(dtype: &DType) -> Error {
    Error::new(ErrorKind::TypeMismatch, format!("NumPy has no equivalent of {dtype}"))
}

/// The dtype that h5py gives to elements of `stored`. Without pointers, it has the layout of [`in_memory`].
pub fn to_numpy<'py>(py: Python<'py>, stored: &DType) -> PyResult<Descr<'py>> {
    if let Some(descr) = native_number(py, stored) {
        return Ok(descr);
    }
    let dtype = in_memory(stored).or_raise::<PyTypeError>(py)?;
    let spelled =
        |dtype: &DType| npy::type_string(dtype).ok_or_else(|| no_equivalent(dtype)).or_raise::<PyTypeError>(py);
    match dtype.kind() {
        Kind::String(text) => {
            let encoding = if text.encoding() == Encoding::Utf8 { "utf-8" } else { "ascii" };
            annotated(py, &format!("S{}", dtype.size()), "h5py_encoding", encoding)
        }
        Kind::VarString(text) if text.encoding() == Encoding::Utf8 => {
            annotated(py, "O", "vlen", py.get_type::<PyString>())
        }
        Kind::VarString(_) => annotated(py, "O", "vlen", py.get_type::<PyBytes>()),
        Kind::Sequence(base) => annotated(py, "O", "vlen", to_numpy(py, base)?),
        Kind::Reference(ReferenceKind::Region) => annotated(py, "O", "ref", py.get_type::<RegionReference>()),
        Kind::Reference(_) => annotated(py, "O", "ref", py.get_type::<Reference>()),
        Kind::Enum(_, variants) => {
            let values = PyDict::new(py);
            variants.iter().try_for_each(|variant| values.set_item(variant.name(), variant.value()))?;
            annotated(py, &spelled(&dtype.enum_base())?, "enum", values)
        }
        Kind::Opaque(tag) => {
            let named = tag.strip_prefix(OPAQUE_TAG).and_then(|name| annotated(py, name, "h5py_opaque", true).ok());
            let named = named.filter(|named| named.itemsize() == dtype.size() && !named.has_object());
            named.map_or_else(|| PyArrayDescr::new(py, format!("V{}", dtype.size())), Ok)
        }
        Kind::Array(base, shape) => PyArrayDescr::new(py, (to_numpy(py, base)?, PyTuple::new(py, shape.iter())?)),
        Kind::Record(_) => record_to_numpy(py, &dtype),
        _ => PyArrayDescr::new(py, spelled(&dtype)?),
    }
}

/// NumPy's own dtype for the usual numbers, which saves spelling and parsing one.
pub fn native_number<'py>(py: Python<'py>, dtype: &DType) -> Option<Descr<'py>> {
    Some(match (dtype.kind(), dtype.size()) {
        _ if !dtype.is_plain_number() => return None,
        (Kind::Int(int), size) if int.order() == ByteOrder::NATIVE => match (int.is_signed(), size) {
            (true, 1) => numpy::dtype::<i8>(py),
            (true, 2) => numpy::dtype::<i16>(py),
            (true, 4) => numpy::dtype::<i32>(py),
            (true, _) => numpy::dtype::<i64>(py),
            (false, 1) => numpy::dtype::<u8>(py),
            (false, 2) => numpy::dtype::<u16>(py),
            (false, 4) => numpy::dtype::<u32>(py),
            (false, _) => numpy::dtype::<u64>(py),
        },
        (Kind::Float(float), 4) if float.order() == ByteOrder::NATIVE => numpy::dtype::<f32>(py),
        (Kind::Float(float), 8) if float.order() == ByteOrder::NATIVE => numpy::dtype::<f64>(py),
        _ => return None,
    })
}

fn annotated<'py>(py: Python<'py>, base: &str, key: &str, value: impl IntoPyObject<'py>) -> PyResult<Descr<'py>> {
    let metadata = PyDict::new(py);
    let options = PyDict::new(py);
    metadata.set_item(key, value)?;
    options.set_item(intern!(py, "metadata"), metadata)?;
    Ok(py.get_type::<PyArrayDescr>().call((base,), Some(&options))?.cast_into()?)
}

/// h5py lays a record out as C does, and has its objects in the places of the pointers.
fn record_to_numpy<'py>(py: Python<'py>, record: &DType) -> PyResult<Descr<'py>> {
    let record = record.in_c_memory().or_raise::<PyTypeError>(py)?;
    let mut fields: Vec<&Field> = record.fields().iter().collect();
    if record.has_pointers() {
        fields.sort_by_key(|field| field.offset());
    }
    let formats = fields.iter().map(|field| to_numpy(py, field.dtype())).collect::<PyResult<Vec<_>>>()?;
    let layout = PyDict::new(py);
    layout.set_item("names", fields.iter().map(|field| field.name()).collect::<Vec<_>>())?;
    layout.set_item("formats", formats)?;
    layout.set_item("offsets", fields.iter().map(|field| field.offset()).collect::<Vec<_>>())?;
    layout.set_item("itemsize", record.size())?;
    PyArrayDescr::new(py, layout)
}

/// The reverse of [`native_number`]. NumPy has one object for each of these types, and any with metadata or another byte
/// order is another object.
pub fn type_of_native_number(descr: &Descr<'_>) -> Option<DType> {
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

/// The type in which h5py stores elements of `descr`.
pub fn from_numpy(descr: &Descr<'_>) -> PyResult<DType> {
    if let Some(number) = type_of_native_number(descr) {
        return Ok(number);
    }
    let py = descr.py();
    let size = descr.itemsize();
    let metadata = descr.getattr(intern!(py, "metadata"))?;
    let note = |key: &str| if metadata.is_none() { None } else { metadata.get_item(key).ok() };
    let type_string = || descr.getattr(intern!(py, "str"))?.extract::<String>();
    let variable_text = |encoding| Kind::VarString(StringType::new(encoding, Padding::NullTerminated));
    let pointer_size = DType::of::<String>().size();
    if size == 0 {
        return Err(PyValueError::new_err(format!("Size must be positive, but that of {descr:?} is zero")));
    }
    let dtype = match descr.kind() {
        _ if note("h5py_opaque").is_some() && !descr.has_object() => {
            DType::new(size, Kind::Opaque(format!("{OPAQUE_TAG}{}", type_string()?).into()))
        }
        b'i' | b'u' => {
            let order = match descr.byteorder() {
                b'>' => ByteOrder::Big,
                b'<' => ByteOrder::Little,
                _ => ByteOrder::NATIVE,
            };
            let int = IntType::new(descr.kind() == b'i', 8 * size as u32, order);
            let variants = note("enum").map(|values| variants_of(&values)).transpose()?;
            DType::new(size, variants.map_or(Kind::Int(int), |variants| Kind::Enum(int, variants.into())))
        }
        b'b' | b'f' | b'c' => npy::parse_descr(&type_string()?),
        b'S' => {
            let is_utf8 = note("h5py_encoding").map_or(Ok(false), |encoding| encoding.eq("utf-8"))?;
            DType::fixed_string(size, if is_utf8 { Encoding::Utf8 } else { Encoding::Ascii })
        }
        b'T' => DType::new(pointer_size, variable_text(Encoding::Utf8)),
        b'V' if descr.has_subarray() => DType::array(from_numpy(&descr.base())?, descr.shape()),
        b'V' if descr.has_fields() => return record_from_numpy(descr),
        b'V' => DType::new(size, Kind::Opaque("".into())),
        b'O' => match (note("vlen"), note("ref")) {
            (Some(base), _) if base.is(py.get_type::<PyString>()) => {
                DType::new(pointer_size, variable_text(Encoding::Utf8))
            }
            (Some(base), _) if base.is(py.get_type::<PyBytes>()) => {
                DType::new(pointer_size, variable_text(Encoding::Ascii))
            }
            (Some(base), _) => {
                let base = numpy(py)?.call_method1("dtype", (base,))?;
                Ok(DType::sequence(from_numpy(base.cast()?)?))
            }
            (_, Some(class)) if class.is(py.get_type::<RegionReference>()) => {
                Ok(DType::reference(ReferenceKind::Region))
            }
            (_, Some(_)) => Ok(DType::reference(ReferenceKind::Object)),
            _ => return Err(PyTypeError::new_err(format!("Object dtype {descr:?} has no native HDF5 equivalent"))),
        },
        _ => return Err(PyTypeError::new_err(format!("No conversion path for dtype: {descr:?}"))),
    };
    dtype.or_raise::<PyTypeError>(py)
}

/// The variants of an enum. h5py sorts them by name.
fn variants_of(values: &Bound<'_, PyAny>) -> PyResult<Vec<Variant>> {
    let variant = |item: PyResult<Bound<'_, PyAny>>| {
        let (name, value): (Bound<'_, PyAny>, i128) = item?.extract()?;
        let name = match name.cast::<PyBytes>() {
            Ok(name) => String::from_utf8_lossy(name.as_bytes()).into_owned(),
            Err(_) => name.str()?.to_string(),
        };
        Ok(Variant::new(name, value))
    };
    let mut variants: Vec<Variant> = values.call_method0("items")?.try_iter()?.map(variant).collect::<PyResult<_>>()?;
    variants.sort_by(|a, b| a.name().cmp(b.name()));
    Ok(variants)
}

fn record_from_numpy(descr: &Descr<'_>) -> PyResult<DType> {
    let mut members = Vec::new();
    for name in descr.names().unwrap_or_default() {
        let (member, offset) = descr.get_field(&name)?;
        members.push(Field::new(name, offset, from_numpy(&member)?));
    }
    record_of(members, descr.itemsize()).or_raise::<PyTypeError>(descr.py())
}

/// The record in a file whose `members` and `size` are given in h5py's layout.
pub fn record_of(mut members: Vec<Field>, size: usize) -> Result<DType> {
    if !members.iter().any(|member| member.dtype().has_pointers()) {
        return DType::new(size, Kind::Record(members.into()));
    }
    members.sort_by_key(Field::offset);
    let mut end = 0;
    for member in &mut members {
        let dtype = member.dtype().in_c_memory()?;
        // NumPy's objects are smaller than C's sequences, so members can have to move.
        let offset = member.offset().max(end);
        end = offset + dtype.size();
        *member = Field::new(member.name(), offset, dtype);
    }
    DType::new(size.max(end), Kind::Record(members.into()))?.in_hdf5_file()
}
