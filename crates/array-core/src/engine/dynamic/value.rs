//! Single elements of any type, for walking a [`DynArray`](crate::DynArray).

use std::borrow::Cow;
use std::fmt;

use crate::engine::convert::number::{Layout, Number, NumberType, load_float};
use crate::engine::convert::text::unpadded;
use crate::model::{DType, Field, Heap, IntType, Kind, Reference, TimeUnit, element_count};

/// One element.
///
/// ```
/// use array_core::{DynArray, Value};
///
/// let array = DynArray::new([(7, "Oslo")])?;
/// let Some(Value::Record(row)) = array.values().next() else { panic!("no record") };
/// assert_eq!(row.get("f0"), Some(Value::Int(7)));
/// assert_eq!(row.get("f1").unwrap().to_string(), "Oslo");
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// A bool.
    Bool(bool),
    /// A signed integer, or HDF5's time.
    Int(i128),
    /// An unsigned integer or a bitfield.
    UInt(u128),
    /// A float; the nearest `f64` for a wider format.
    Float(f64),
    /// The real and the imaginary part.
    Complex(f64, f64),
    /// A string of any kind, without padding. It is meant to be UTF-8, but a file can hold any bytes.
    String(Cow<'a, [u8]>),
    /// Opaque bytes.
    Opaque(&'a [u8]),
    /// An enum's integer, and its name if it has one.
    Enum(i128, Option<&'a str>),
    /// Ticks since 1970; `i64::MIN` is "not a time".
    DateTime(i64, TimeUnit),
    /// A duration in ticks; `i64::MIN` is "not a time".
    TimeDelta(i64, TimeUnit),
    /// A record.
    Record(Record<'a>),
    /// The items of a sequence, or of an array in C order.
    List(Values<'a>),
    /// An HDF5 reference.
    Reference(Reference),
}

impl<'a> Value<'a> {
    pub(super) fn new(dtype: &'a DType, bytes: &'a [u8], heap: &'a Heap) -> Self {
        let load = |int: &IntType| NumberType { layout: Layout::Int(*int), size: bytes.len() }.load(bytes);
        match dtype.kind() {
            Kind::Bool => Self::Bool(bytes[0] != 0),
            Kind::Int(int) | Kind::Bitfield(int) | Kind::Time(int) => match load(int) {
                Number::UInt(value) => Self::UInt(value),
                signed => Self::Int(signed.to_i128()),
            },
            Kind::Float(float) => Self::Float(load_float(*float, bytes)),
            Kind::Complex(part) => {
                let (real, imaginary) = bytes.split_at(bytes.len() / 2);
                Self::Complex(load_float(*part, real), load_float(*part, imaginary))
            }
            Kind::String(text) => Self::String(unpadded(*text, bytes)),
            Kind::VarString(_) => Self::String(heap.bytes(bytes).into()),
            Kind::Opaque(_) => Self::Opaque(bytes),
            Kind::Enum(int, variants) => {
                let value = load(int).to_i128();
                let variant = variants.iter().find(|variant| variant.value() == value);
                Self::Enum(value, variant.map(|variant| variant.name()))
            }
            Kind::DateTime(int, unit) => Self::DateTime(load(int).to_i128() as i64, *unit),
            Kind::TimeDelta(int, unit) => Self::TimeDelta(load(int).to_i128() as i64, *unit),
            Kind::Record(fields) => Self::Record(Record { fields, bytes, heap }),
            Kind::Array(base, shape) => {
                Self::List(Values::new(base, bytes, element_count(shape).unwrap_or(0) as usize, heap))
            }
            Kind::Sequence(base) => {
                let items = heap.bytes(bytes);
                Self::List(Values::new(base, items, items.len().checked_div(base.size()).unwrap_or(0), heap))
            }
            Kind::Reference(_) => Self::Reference(heap.reference(bytes)),
        }
    }
}

/// Elements of one type: an iterator that can also be indexed.
///
/// ```
/// use array_core::{DynArray, Value};
///
/// let array = DynArray::new([1u8, 2, 3])?;
/// assert_eq!(array.values().get(2), Some(Value::UInt(3)));
/// assert_eq!(array.values().map(|value| value.to_string()).collect::<String>(), "123");
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Values<'a> {
    dtype: &'a DType,
    bytes: &'a [u8],
    count: usize,
    heap: &'a Heap,
}

impl<'a> Values<'a> {
    pub(crate) fn new(dtype: &'a DType, bytes: &'a [u8], count: usize, heap: &'a Heap) -> Self {
        Self { dtype, bytes, count, heap }
    }

    /// The type of the elements.
    pub fn dtype(&self) -> &'a DType {
        self.dtype
    }

    /// The elements that are left, as they are stored; `None` if the type has pointers.
    pub fn as_bytes(&self) -> Option<&'a [u8]> {
        (!self.dtype.has_pointers()).then(|| &self.bytes[..self.count * self.dtype.size()])
    }

    /// The `index`th of the elements that are left.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Value<'a>> {
        let size = self.dtype.size();
        let bytes = (index < self.count).then(|| &self.bytes[index * size..][..size])?;
        // Loops over many strings are common, and the call would cost more than the look-up.
        Some(match self.dtype.kind() {
            Kind::VarString(_) => Value::String(self.heap.bytes(bytes).into()),
            _ => Value::new(self.dtype, bytes, self.heap),
        })
    }
}

impl<'a> Iterator for Values<'a> {
    type Item = Value<'a>;

    #[inline]
    fn next(&mut self) -> Option<Value<'a>> {
        let value = self.get(0)?;
        self.bytes = &self.bytes[self.dtype.size()..];
        self.count -= 1;
        Some(value)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count, Some(self.count))
    }
}

impl ExactSizeIterator for Values<'_> {}

/// Compares the values that are left, whatever their layout.
impl PartialEq for Values<'_> {
    fn eq(&self, other: &Self) -> bool {
        Iterator::eq(self.clone(), other.clone())
    }
}

impl fmt::Debug for Values<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// The members of one record.
///
/// ```
/// use array_core::{DynArray, Value};
///
/// let table = DynArray::from_fields([1], [("x", [3]), ("y", [4])])?;
/// let Some(Value::Record(point)) = table.values().next() else { panic!("no record") };
/// assert_eq!(point.get("y"), Some(Value::Int(4)));
/// assert_eq!(point.to_string(), "{x: 3, y: 4}");
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Record<'a> {
    fields: &'a [Field],
    bytes: &'a [u8],
    heap: &'a Heap,
}

impl<'a> Record<'a> {
    /// The value of the member `name`.
    pub fn get(&self, name: &str) -> Option<Value<'a>> {
        self.fields.iter().find(|field| field.name() == name).map(|field| self.value_of(field))
    }

    /// The member at `index` in the type's order, as a list of one element: the way to its
    /// [stored bytes](Values::as_bytes).
    pub fn member(&self, index: usize) -> Option<Values<'a>> {
        self.fields.get(index).map(|field| Values::new(field.dtype(), &self.bytes[field.span()], 1, self.heap))
    }

    /// Each member with its value, in the type's order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&'a Field, Value<'a>)> + use<'a> {
        let record = *self;
        self.fields.iter().map(move |field| (field, record.value_of(field)))
    }

    fn value_of(&self, field: &'a Field) -> Value<'a> {
        Value::new(field.dtype(), &self.bytes[field.span()], self.heap)
    }
}

/// Compares the names and values in their order, whatever their layout.
impl PartialEq for Record<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.fields.iter().map(Field::name).eq(other.fields.iter().map(Field::name))
            && self.iter().zip(other.iter()).all(|((_, own), (_, other))| own == other)
    }
}

impl fmt::Debug for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter().map(|(field, value)| (field.name(), value))).finish()
    }
}
