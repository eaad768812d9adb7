//! The one way to read an array, whatever holds it.

pub(crate) mod backend;
mod blocks;
mod decoded;
mod decoder;
mod projection;
mod rechunked;
mod slice;
pub(crate) mod target;

use std::borrow::Borrow;

pub use blocks::{Block, Blocks};
pub use decoded::Decoded;
pub use projection::Projection;
pub use rechunked::Rechunked;
pub use slice::Slice;

use self::backend::{Backend, read_dyn, read_into, read_into_bytes, read_vec, with_plan};
use crate::engine::{DynArray, Mode};
use crate::model::{Array, DType, Element, Result, Selection, ensure, error};

/// An array that can be read: an `.npy` file, an `.npz` member, an HDF5 dataset or attribute, or a [`DynArray`].
///
/// Results are in C order. A typed read converts only where no value can change: byte order, widening, any string to
/// `String`, record members and enum values by name. Only arrayio's own types implement this trait.
///
/// # Errors
/// Besides the errors of the file, a read fails with [`TypeMismatch`](crate::ErrorKind::TypeMismatch) where the
/// conversion could change values, with [`OutOfBounds`](crate::ErrorKind::OutOfBounds) where the selection does not fit,
/// and with [`Limit`](crate::ErrorKind::Limit) where the result is too large.
///
/// ```
/// use array_core::{DynArray, ReadArray, sel};
///
/// let data = DynArray::new([1.5f32, 2.5, 300.0])?;
/// assert_eq!(data.read_slice::<f64>(sel![..2])?[..], [1.5, 2.5]);
/// assert!(data.read::<u8>().is_err());
/// assert_eq!(data.cast().read::<u8>()?[..], [1, 2, 255]);
/// # Ok::<(), array_core::Error>(())
/// ```
pub trait ReadArray: Backend + Sized {
    /// The extent of each axis: empty for a scalar, `[0]` for a null dataspace.
    fn shape(&self) -> &[u64] {
        self.stored_shape()
    }

    /// The type of the stored elements.
    fn dtype(&self) -> &DType {
        self.stored_dtype()
    }

    /// Whether this is HDF5's null dataspace, which has a type but no elements.
    fn is_null(&self) -> bool {
        self.stores_null()
    }

    /// Reads everything.
    fn read<T: Element>(&self) -> Result<Array<T>> {
        self.read_slice(Selection::default())
    }

    /// Reads a part, and only the bytes or chunks that it needs.
    fn read_slice<T: Element>(&self, selection: impl Borrow<Selection>) -> Result<Array<T>> {
        with_plan(self, selection.borrow(), |plan| Array::from_shape_vec(plan.shape(), read_vec(self, plan)?))
    }

    /// Reads a part into `buffer`, which must hold exactly as many elements. After an error its contents are unspecified.
    fn read_slice_into<T: Element>(&self, selection: impl Borrow<Selection>, buffer: &mut [T]) -> Result<()> {
        with_plan(self, selection.borrow(), |plan| read_into(self, plan, buffer))
    }

    /// Like [`read_slice_into`](Self::read_slice_into), for a type that is known only at run time. `buffer` takes the
    /// elements as `dtype`, which has no pointers, at any alignment.
    ///
    /// ```
    /// use array_core::{ByteOrder, DType, DynArray, ReadArray, sel};
    ///
    /// let data = DynArray::new([1u8, 2, 3])?;
    /// let mut buffer = [0; 4];
    /// data.read_slice_into_bytes(sel![1..], &DType::of::<u16>().with_order(ByteOrder::Big), &mut buffer)?;
    /// assert_eq!(buffer, [0, 2, 0, 3]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    fn read_slice_into_bytes(&self, selection: impl Borrow<Selection>, dtype: &DType, buffer: &mut [u8]) -> Result<()> {
        with_plan(self, selection.borrow(), |plan| read_into_bytes(self, plan, dtype, buffer))
    }

    /// Reads the one element of a scalar, or of any array that has just one.
    fn read_scalar<T: Element>(&self) -> Result<T> {
        with_plan(self, &Selection::default(), |plan| {
            ensure!(plan.len() <= 1, InvalidInput, "shape {:?} holds more than one element", plan.shape());
            read_vec(self, plan)?.pop().ok_or_else(|| error!(InvalidInput, "the array holds no element"))
        })
    }

    /// Reads everything in the stored type.
    fn read_dyn(&self) -> Result<DynArray> {
        self.read_slice_dyn(Selection::default())
    }

    /// Reads a part in the stored type.
    fn read_slice_dyn(&self, selection: impl Borrow<Selection>) -> Result<DynArray> {
        with_plan(self, selection.borrow(), |plan| read_dyn(self, plan))
    }

    /// Lets reads convert between any numbers: floats round to nearest, and what becomes an integer is truncated and
    /// saturates, with NaN as zero.
    fn cast(&self) -> Projection<'_, Self> {
        Projection::converting(self, Mode::Cast)
    }

    /// Lets reads convert between any numbers, as long as the values that are read stay the same.
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray, sel};
    ///
    /// let indices = DynArray::new([4i32, 7, -1])?;
    /// assert_eq!(indices.checked().read_slice::<usize>(sel![..2])?[..], [4, 7]);
    /// assert!(indices.checked().read::<usize>().is_err());
    /// # Ok::<(), array_core::Error>(())
    /// ```
    fn checked(&self) -> Projection<'_, Self> {
        Projection::converting(self, Mode::CheckedRead)
    }

    /// One member of each record, as an array of the same shape.
    ///
    /// # Errors
    /// If the elements have no such member.
    fn field(&self, name: &str) -> Result<Projection<'_, Self>> {
        Projection::field(self, name)
    }

    /// Records with only these members, in this order. A typed read needs no such step: it takes the members that its
    /// struct names.
    ///
    /// # Errors
    /// If one of them does not exist.
    fn fields(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Projection<'_, Self>> {
        Projection::fields(self, names)
    }

    /// Cuts the array into boxes of about `max_bytes` at most, for data that is larger than memory. They follow the
    /// chunks, so that each chunk is decoded once; a box is never smaller than a chunk.
    fn blocks(&self, max_bytes: u64) -> Blocks {
        Blocks::of_array(self, max_bytes)
    }
}
