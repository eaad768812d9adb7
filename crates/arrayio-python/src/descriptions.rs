//! Types as `h5t` describes them, in the package's `Description`, and back. Unlike a dtype, that loses nothing.
//!
//! Sizes and offsets are those in memory, where libhdf5 has a pointer for a string of any length.

use arrayio::h5::foreign::TypeClass;
use arrayio::{
    ByteOrder, DType, DynArray, Encoding, Field, FloatFormat, FloatType, IntType, Kind, Padding, ReferenceKind,
    StringType, Variant,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};

use crate::buffers::{self, Descr, NdArray, contiguous};
use crate::calls::OrRaise;
use crate::dtypes::{from_numpy, record_of, to_numpy};
use crate::values::{Strings, build, to_array};

// The position of each is its number in `h5t`, or for references in `h5r`.
const ORDERS: [ByteOrder; 3] = [ByteOrder::Little, ByteOrder::Big, ByteOrder::Vax];
const PADDINGS: [Padding; 3] = [Padding::NullTerminated, Padding::NullPadded, Padding::SpacePadded];
const ENCODINGS: [Encoding; 2] = [Encoding::Ascii, Encoding::Utf8];
const REFERENCES: [ReferenceKind; 3] = [ReferenceKind::Object, ReferenceKind::Region, ReferenceKind::Any];

/// `has_complex_class` tells HDF5's own complex numbers from the records that stand for them.
pub fn to_description<'py>(py: Python<'py>, dtype: &DType, has_complex_class: bool) -> PyResult<Bound<'py, PyAny>> {
    let inner = |dtype: &DType| to_description(py, dtype, false);
    let part = |size, kind| inner(&DType::new(size, kind).or_raise::<PyTypeError>(py)?);
    let fields = PyDict::new(py);
    let dtype = &dtype.in_c_memory().or_raise::<PyTypeError>(py)?;
    let size = dtype.size();
    let mut class = TypeClass::of(dtype);
    match dtype.kind() {
        Kind::Int(int) | Kind::Bitfield(int) | Kind::Time(int) => {
            fields.set_item("order", code(&ORDERS, int.order()))?;
            fields.set_item("is_signed", int.is_signed())?;
            fields.set_item("precision", int.precision())?;
            fields.set_item("offset", int.offset())?;
        }
        Kind::Float(float) => {
            let format = float.format();
            let [exponent, mantissa] = [format.exponent(), format.mantissa()];
            let offset = format.sign().min(exponent.start).min(mantissa.start);
            fields.set_item("order", code(&ORDERS, float.order()))?;
            fields.set_item("precision", (format.sign() + 1).max(exponent.end).max(mantissa.end) - offset)?;
            fields.set_item("offset", offset)?;
            fields
                .set_item("fields", (format.sign(), exponent.start, exponent.len(), mantissa.start, mantissa.len()))?;
            fields.set_item("bias", format.bias())?;
            fields.set_item("has_implied_one", format.has_implied_one())?;
        }
        Kind::Complex(float) if has_complex_class => {
            fields.set_item("base", part(size / 2, Kind::Float(*float))?)?;
        }
        Kind::Complex(float) => {
            let half = part(size / 2, Kind::Float(*float))?;
            fields.set_item("members", (("r", 0, &half), ("i", size / 2, &half)))?;
            class = TypeClass::Compound;
        }
        Kind::String(text) | Kind::VarString(text) => {
            fields.set_item("cset", code(&ENCODINGS, text.encoding()))?;
            fields.set_item("padding", code(&PADDINGS, text.padding()))?;
            fields.set_item("is_variable", dtype.has_pointers())?;
        }
        Kind::Opaque(tag) => fields.set_item("tag", &**tag)?,
        Kind::Bool => {
            fields.set_item("base", inner(&DType::of::<i8>())?)?;
            fields.set_item("values", (("FALSE", 0), ("TRUE", 1)))?;
        }
        Kind::Enum(int, variants) => {
            let values = PyTuple::new(py, variants.iter().map(|variant| (variant.name(), variant.value())))?;
            fields.set_item("base", part(size, Kind::Int(*int))?)?;
            fields.set_item("values", values)?;
        }
        Kind::Record(members) => {
            let member = |field: &Field| Ok((field.name().to_owned(), field.offset(), inner(field.dtype())?));
            let members = members.iter().map(member).collect::<PyResult<Vec<_>>>()?;
            fields.set_item("members", PyTuple::new(py, members)?)?;
        }
        Kind::Array(base, shape) => {
            fields.set_item("base", inner(base)?)?;
            fields.set_item("dims", PyTuple::new(py, shape.iter())?)?;
        }
        Kind::Sequence(base) => fields.set_item("base", inner(base)?)?,
        Kind::Reference(kind) => fields.set_item("reference", code(&REFERENCES, *kind))?,
        _ => return Err(PyTypeError::new_err(format!("HDF5 has no equivalent of {dtype}"))),
    }
    let make = py.import("arrayio.h5._descriptions")?.getattr("Description")?;
    make.call((class as i32, size), Some(&fields))
}

pub fn from_description(description: &Bound<'_, PyAny>) -> PyResult<DType> {
    let py = description.py();
    let field = |name: &str| description.getattr(name);
    let size: usize = field("size")?.extract()?;
    let base = || from_description(&field("base")?);
    let int = || -> PyResult<_> {
        let int = IntType::new(
            field("is_signed")?.extract()?,
            field("precision")?.extract()?,
            named(&ORDERS, field("order"))?,
        );
        Ok(int.with_offset(field("offset")?.extract()?))
    };
    let class = field("kind")?.extract()?;
    let kind = match TypeClass::from_number(class) {
        Some(TypeClass::Integer) => Kind::Int(int()?),
        Some(TypeClass::Bitfield) => Kind::Bitfield(int()?),
        Some(TypeClass::Time) => Kind::Time(int()?),
        Some(TypeClass::Float) => {
            let [sign, exponent, exponent_bits, mantissa, mantissa_bits] =
                field("fields")?.extract::<[u16; 5]>()?.map(u32::from);
            let format = FloatFormat::new(
                sign,
                exponent..exponent + exponent_bits,
                mantissa..mantissa + mantissa_bits,
                field("bias")?.extract()?,
                field("has_implied_one")?.extract()?,
            );
            Kind::Float(FloatType::new(format, named(&ORDERS, field("order"))?))
        }
        Some(TypeClass::String) => {
            let text = StringType::new(named(&ENCODINGS, field("cset"))?, named(&PADDINGS, field("padding"))?);
            if field("is_variable")?.extract()? {
                return DType::new(DType::of::<String>().size(), Kind::VarString(text)).or_raise::<PyTypeError>(py);
            }
            Kind::String(text)
        }
        Some(TypeClass::Opaque) => Kind::Opaque(field("tag")?.extract::<String>()?.into()),
        Some(TypeClass::Enum) => enum_of(&base()?, field("values")?.extract()?)?,
        Some(TypeClass::Complex) => {
            let Kind::Float(float) = *base()?.kind() else { return Err(PyTypeError::new_err("The base is no float")) };
            Kind::Complex(float)
        }
        Some(TypeClass::Compound) => {
            let members: Vec<(String, usize, Bound<'_, PyAny>)> = field("members")?.extract()?;
            let member = |(name, offset, member)| Ok(Field::new(name, offset, from_description(&member)?));
            let members = members.into_iter().map(member).collect::<PyResult<Vec<_>>>()?;
            match complex_of(&members, size) {
                Some(kind) => kind,
                None => return record_of(members, size).or_raise::<PyTypeError>(py),
            }
        }
        Some(TypeClass::Array) => {
            return DType::array(base()?, field("dims")?.extract::<Vec<u64>>()?).or_raise::<PyTypeError>(py);
        }
        Some(TypeClass::Sequence) => return base().map(DType::sequence),
        Some(TypeClass::Reference) => return named(&REFERENCES, field("reference")).map(DType::reference),
        _ => return Err(PyValueError::new_err(format!("There is no class of types with the number {class}"))),
    };
    DType::new(size, kind).or_raise::<PyTypeError>(py)
}

fn enum_of(base: &DType, values: Vec<(String, i128)>) -> PyResult<Kind> {
    let Kind::Int(int) = *base.kind() else { return Err(PyTypeError::new_err("The base of an enum is an integer")) };
    let variants: Vec<_> = values.into_iter().map(|(name, value)| Variant::new(name, value)).collect();
    let is_bool = *base == DType::of::<i8>() && variants == [Variant::new("FALSE", 0), Variant::new("TRUE", 1)];
    Ok(if is_bool { Kind::Bool } else { Kind::Enum(int, variants.into()) })
}

/// The complex number that h5py takes these members for, if any.
fn complex_of(members: &[Field], size: usize) -> Option<Kind> {
    let part = members.first()?.dtype();
    let Kind::Float(float) = *part.kind() else { return None };
    let pair = [Field::new("r", 0, part.clone()), Field::new("i", part.size(), part.clone())];
    (members == pair && size == 2 * part.size()).then_some(Kind::Complex(float))
}

fn code<T: PartialEq>(all: &[T], value: T) -> Option<usize> {
    all.iter().position(|listed| *listed == value)
}

fn named<T: Copy>(all: &[T], code: PyResult<Bound<'_, PyAny>>) -> PyResult<T> {
    let code: usize = code?.extract()?;
    all.get(code).copied().ok_or_else(|| PyValueError::new_err(format!("{code} is no valid setting of the type")))
}

/// The type in which h5py stores elements of `descr`.
#[pyfunction]
pub fn describe<'py>(descr: &Descr<'py>) -> PyResult<Bound<'py, PyAny>> {
    to_description(descr.py(), &from_numpy(descr)?, false)
}

#[pyfunction]
pub fn dtype_of<'py>(description: &Bound<'py, PyAny>) -> PyResult<Descr<'py>> {
    to_numpy(description.py(), &from_description(description)?)
}

/// The values of elements that have no pointers, along one axis and as [`dtype_of`] gives.
#[pyfunction]
pub fn decode<'py>(bytes: &NdArray<'py>, description: &Bound<'py, PyAny>) -> PyResult<NdArray<'py>> {
    let py = bytes.py();
    let dtype = from_description(description)?;
    let bytes = buffers::bytes(bytes)?.to_vec();
    let elements = DynArray::from_bytes([bytes.len() / dtype.size().max(1)], dtype, bytes);
    to_array(py, &elements.or_raise::<PyTypeError>(py)?, Strings::Bytes)
}

/// The reverse of [`decode`].
#[pyfunction]
pub fn encode<'py>(values: &NdArray<'py>, description: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
    let py = values.py();
    let bytes = build(&contiguous(values)?, &from_description(description)?)?.into_bytes();
    Ok(PyBytes::new(py, &bytes.or_raise::<PyTypeError>(py)?))
}
