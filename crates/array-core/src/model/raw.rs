//! What can be written: any array as a shape, a type and bytes.

use std::borrow::Cow;

use crate::model::dtype::clear_gaps;
use crate::model::element::encode_all;
use crate::model::{DType, Dims, Heap, Reference, Result, Storable, Store, byte_count, ensure, owned, zeroed_bytes};

/// Something that can be written as an array.
///
/// [`Array`](crate::Array), [`DynArray`](crate::DynArray) and ndarray's arrays and views keep their shape. A slice, a
/// `Vec` or a Rust array has one axis, and whatever it contains is the element type: `&[[f32; 3]]` is a list of
/// triples. A number, a string or a derived type is a scalar.
///
/// ```
/// use array_core::{Array, DynArray};
///
/// assert_eq!(DynArray::new(Array::from_shape_vec([2, 3], vec![0; 6])?)?.shape(), [2, 3]);
/// assert_eq!(DynArray::new(vec![[0.0f32; 3]; 2])?.shape(), [2]);
/// assert!(DynArray::new("kelvin")?.shape().is_empty());
/// # Ok::<(), array_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written as an array",
    note = "write an `Array`, a slice, a `Vec` or a single element; a struct or enum of your own needs #[derive(Element)]"
)]
pub trait ToArray {
    #[doc(hidden)]
    fn to_raw(&self) -> Result<RawArray<'_>>;
}

/// Elements in C order, borrowed where they already lie in memory as their type says.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct RawArray<'a> {
    pub(crate) shape: Dims,
    pub(crate) is_null: bool,
    pub(crate) dtype: DType,
    pub(crate) bytes: Cow<'a, [u8]>,
    pub(crate) heap: Cow<'a, Heap>,
}

impl<'a> RawArray<'a> {
    /// `values` must be as many as `shape` holds.
    pub fn from_values<T: Storable>(shape: &[u64], values: &'a [T]) -> Result<Self> {
        let mut heap = Heap::new();
        let bytes = match T::PLAIN {
            Some(plain) => Cow::Borrowed(plain.bytes(values)),
            None => {
                let mut bytes = zeroed_bytes(byte_count(shape, T::SIZE)?)?;
                encode_all(values, &mut bytes, &mut heap)?;
                Cow::Owned(bytes)
            }
        };
        Ok(Self { shape: Dims::from_slice(shape), is_null: false, dtype: T::dtype(), bytes, heap: Cow::Owned(heap) })
    }

    /// One element in which each `Option` is `None` and all else is zero, if `dtype` is that of a Rust type with any.
    pub fn of_nones(dtype: &DType) -> Result<Option<Self>> {
        if !dtype.has_options() {
            return Ok(None);
        }
        let mut element = Self::from_bytes(&[], dtype.clone(), zeroed_bytes(dtype.size() as u64)?)?;
        dtype.encode_nones(element.bytes.to_mut(), element.heap.to_mut())?;
        Ok(Some(element))
    }

    /// Any pointers in `bytes` must be null.
    pub fn from_bytes(shape: &[u64], dtype: DType, bytes: impl Into<Cow<'a, [u8]>>) -> Result<Self> {
        let bytes = bytes.into();
        let needed = byte_count(shape, dtype.size())?;
        let found = bytes.len() as u64;
        ensure!(found == needed, InvalidInput, "shape {shape:?} of {dtype} takes {needed} bytes, not {found}");
        Ok(Self { shape: Dims::from_slice(shape), is_null: false, dtype, bytes, heap: Cow::default() })
    }

    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// Whether this is HDF5's null dataspace; the shape is then `[0]`.
    pub fn is_null(&self) -> bool {
        self.is_null
    }

    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    /// The elements. Pointers in them are indices into [`heap`](Self::heap).
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    pub(crate) fn borrowed(&self) -> RawArray<'_> {
        let bytes = Cow::Borrowed(&*self.bytes);
        let heap = Cow::Borrowed(&*self.heap);
        RawArray { shape: self.shape.clone(), is_null: self.is_null, dtype: self.dtype.clone(), bytes, heap }
    }

    pub fn into_owned(self) -> RawArray<'static> {
        let bytes = Cow::Owned(self.bytes.into_owned());
        let heap = Cow::Owned(self.heap.into_owned());
        RawArray { shape: self.shape, is_null: self.is_null, dtype: self.dtype, bytes, heap }
    }

    /// The same values, with zeros in the gaps of records. Whatever is written passes through this.
    pub fn with_clear_gaps(self) -> Result<Self> {
        Ok(Self { bytes: clear_gaps(&self.dtype, self.bytes)?, ..self })
    }

    /// The elements as a file stores them, after `file` has stored what they point to.
    pub fn into_stored(self, file: &mut dyn Store) -> Result<Cow<'a, [u8]>> {
        let mut bytes = self.bytes;
        if self.dtype.has_pointers() {
            bytes = owned(bytes)?.into();
            self.heap.store(&self.dtype, bytes.to_mut(), file)?;
        }
        Ok(bytes)
    }
}

macro_rules! scalars {
    ($($scalar:ty),*) => {$(
        impl $crate::ToArray for $scalar {
            fn to_raw(&self) -> $crate::Result<$crate::model::RawArray<'_>> {
                $crate::model::RawArray::from_values(&[], std::slice::from_ref(self))
            }
        }
    )*};
}
pub(crate) use scalars;
scalars!(bool, Reference);

impl<T: Storable> ToArray for [T] {
    fn to_raw(&self) -> Result<RawArray<'_>> {
        RawArray::from_values(&[self.len() as u64], self)
    }
}

impl<T: Storable, const N: usize> ToArray for [T; N] {
    fn to_raw(&self) -> Result<RawArray<'_>> {
        self[..].to_raw()
    }
}

impl<T: Storable> ToArray for Vec<T> {
    fn to_raw(&self) -> Result<RawArray<'_>> {
        self[..].to_raw()
    }
}

impl<A: ToArray + ?Sized> ToArray for &A {
    fn to_raw(&self) -> Result<RawArray<'_>> {
        A::to_raw(self)
    }
}
