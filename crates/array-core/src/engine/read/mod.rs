//! The one way to read an array, whatever holds it.

pub(crate) mod backend;
mod blocks;
mod columns;
mod decoded;
mod decoder;
mod projection;
mod rechunked;
mod slice;
pub(crate) mod target;

use std::borrow::Borrow;

pub use blocks::{Block, Blocks};
pub use columns::Columns;
pub use decoded::Decoded;
pub use projection::Projection;
pub use rechunked::Rechunked;
pub use slice::Slice;

use self::backend::{Backend, read_array, read_dyn, read_into, read_into_bytes, regroup, with_plan};
use self::columns::Table;
use crate::engine::{DynArray, Mode};
use crate::model::{Array, DType, Element, Result, Selection, element_count, ensure, error};

/// An array that can be read: an `.npy` file, an `.npz` member, an HDF5 dataset or attribute, or a [`DynArray`].
///
/// Results are in C order. A typed read converts only where no value can change: byte order, widening, any string or
/// enum to `String`, record members and enum values by name. The last axes of what is read become those of a `[T; N]`
/// element, and the axes of a stored array type become the result's last. Only arrayio's own types implement this trait.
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
    ///
    /// ```
    /// use array_core::{Array, DynArray, ReadArray};
    ///
    /// let points = DynArray::new(Array::from_shape_vec([2, 3], vec![0, 1, 2, 3, 4, 5])?)?;
    /// assert_eq!(points.read::<i64>()?.shape(), [2, 3]);
    /// assert_eq!(points.read::<[i32; 3]>()?[..], [[0, 1, 2], [3, 4, 5]]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    fn read<T: Element>(&self) -> Result<Array<T>> {
        self.read_slice(Selection::default())
    }

    /// Reads a part, and only the bytes or chunks that it needs.
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray, sel};
    ///
    /// assert_eq!(DynArray::new([10, 20, 30])?.read_slice::<i32>(sel![1..])?[..], [20, 30]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    fn read_slice<T: Element>(&self, selection: impl Borrow<Selection>) -> Result<Array<T>> {
        with_plan(self, selection.borrow(), |plan| read_array(self, plan, regroup::<T>(self, plan)?))
    }

    /// Reads a part into `buffer`, which must hold exactly as many elements. After an error its contents are unspecified.
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray, sel};
    ///
    /// let mut buffer = [0.0; 2];
    /// DynArray::new([10, 20, 30])?.read_slice_into(sel![..2], &mut buffer)?;
    /// assert_eq!(buffer, [10.0, 20.0]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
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
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray};
    ///
    /// assert_eq!(DynArray::new("kelvin")?.read_scalar::<String>()?, "kelvin");
    /// assert_eq!(DynArray::new([3, 4])?.read_scalar::<[i32; 2]>()?, [3, 4]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    fn read_scalar<T: Element>(&self) -> Result<T> {
        with_plan(self, &Selection::default(), |plan| {
            let regrouping = regroup::<T>(self, plan)?;
            let shape = &regrouping.shape;
            ensure!(element_count(shape)? <= 1, InvalidInput, "shape {shape:?} holds more than one element");
            let value = read_array(self, plan, regrouping)?.into_vec().pop();
            value.ok_or_else(|| error!(InvalidInput, "the array holds no element"))
        })
    }

    /// Reads everything in the stored type.
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray};
    ///
    /// let anything = DynArray::new([true, false])?.read_dyn()?;
    /// assert_eq!(anything.to_string(), "[true, false]");
    /// # Ok::<(), array_core::Error>(())
    /// ```
    fn read_dyn(&self) -> Result<DynArray> {
        self.read_slice_dyn(Selection::default())
    }

    /// Reads a part in the stored type.
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray, sel};
    ///
    /// let part = DynArray::new(["a", "b", "c"])?.read_slice_dyn(sel![..;2])?;
    /// assert_eq!(part.to_string(), r#"["a", "c"]"#);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    fn read_slice_dyn(&self, selection: impl Borrow<Selection>) -> Result<DynArray> {
        with_plan(self, selection.borrow(), |plan| read_dyn(self, plan))
    }

    /// Lets reads convert between any numbers: floats round to nearest, and what becomes an integer is truncated and
    /// saturates, with NaN as zero. Times round down.
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray};
    ///
    /// assert_eq!(DynArray::new([2.9, -1.0])?.cast().read::<u8>()?[..], [2, 0]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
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

    /// One member of each record, as an array of the same shape. For several, use
    /// [`read_columns`](Self::read_columns).
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray};
    ///
    /// let pairs = DynArray::new([(1, 0.5), (2, 1.5)])?;
    /// assert_eq!(pairs.field("f1")?.read::<f64>()?[..], [0.5, 1.5]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the elements have no such member.
    fn field(&self, name: &str) -> Result<Projection<'_, Self>> {
        Projection::field(self, name)
    }

    /// Records with only these members, in this order. A typed read needs no such step: it takes the members that its
    /// struct names.
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray};
    ///
    /// let table = DynArray::new([(1, "a", 0.5)])?;
    /// assert_eq!(table.fields(["f2", "f0"])?.read_dyn()?.to_string(), "[{f2: 0.5, f0: 1}]");
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If one of them does not exist.
    fn fields(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Projection<'_, Self>> {
        Projection::fields(self, names)
    }

    /// Reads several members of each record, each as an array of its own, in one pass over the file.
    ///
    /// ```
    /// use array_core::{Array, DynArray, ReadArray};
    ///
    /// let members = [("station", DynArray::new(["Oslo", "Bergen"])?), ("rain", DynArray::new([0.5f32, 12.0])?)];
    /// let table = DynArray::from_fields([2], members)?;
    /// let (rain, station): (Array<f64>, Array<String>) = table.read_columns(["rain", "station"])?;
    /// assert_eq!((rain[1], station[1].as_str()), (12.0, "Bergen"));
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of any read, and if a member does not exist, is named twice, or the names are not as many as the [`Columns`].
    fn read_columns<C: Columns>(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<C> {
        self.read_slice_columns(Selection::default(), names)
    }

    /// Reads several members of a part of the records, each as an array of its own, in one pass over the file.
    ///
    /// ```
    /// use array_core::{Array, DynArray, ReadArray, sel};
    ///
    /// let table = DynArray::new([(1, 10), (2, 20), (3, 30)])?;
    /// let [ones, tens]: [Array<i32>; 2] = table.read_slice_columns(sel![1..], ["f0", "f1"])?;
    /// assert_eq!((&ones[..], &tens[..]), (&[2, 3][..], &[20, 30][..]));
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`read_columns`](Self::read_columns).
    fn read_slice_columns<C: Columns>(
        &self,
        selection: impl Borrow<Selection>,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<C> {
        with_plan(self, selection.borrow(), |plan| C::read(&Table::new(self, plan, names)?))
    }

    /// Cuts the array into boxes of about `max_bytes` at most, for data that is larger than memory. They follow the
    /// chunks, so that each chunk is decoded once; a box is never smaller than a chunk.
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray};
    ///
    /// let data = DynArray::new(vec![1u8; 1000])?;
    /// let mut sum = 0;
    /// for block in data.blocks(256) {
    ///     sum += data.read_slice::<u32>(block.selection())?.iter().sum::<u32>();
    /// }
    /// assert_eq!(sum, 1000);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    fn blocks(&self, max_bytes: u64) -> Blocks {
        Blocks::of_array(self, max_bytes)
    }
}
