//! An array in memory whose element type is known only at run time.

mod build;
mod display;
pub(super) mod rows;
mod runs;
pub(super) mod value;

use std::borrow::Cow;

use crate::engine::{Backend, Input, MemorySource, Mode, ReadArray, Target, Values, repeat};
use crate::model::{
    DType, Plan, RawArray, Reference, Result, ToArray, ToShape, byte_count, element_count, ensure, to_usize,
    zeroed_bytes,
};

/// Elements of any type, exactly as they were stored, with what their pointers point to.
///
/// It can be walked, written, and read like a file through [`ReadArray`].
///
/// ```
/// use array_core::{DynArray, Value};
///
/// let array = DynArray::new([1.5f32, 2.5])?;
/// assert!(matches!(array.values().get(1), Some(Value::Float(2.5))));
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DynArray(pub(crate) RawArray<'static>);

impl DynArray {
    /// Whether two reads of the same elements have given the same bytes.
    #[doc(hidden)]
    pub fn is_identical(&self, other: &Self) -> bool {
        self.0.bytes == other.0.bytes && self.0.heap.has_same_entries(&other.0.heap)
    }

    /// A copy of anything that can be written.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn new(data: impl ToArray) -> Result<Self> {
        Ok(Self(data.to_raw()?.into_owned()))
    }

    /// Elements given as their bytes, in C order.
    ///
    /// ```
    /// use array_core::{ByteOrder, DType, DynArray, ReadArray};
    ///
    /// let array = DynArray::from_bytes([2], DType::of::<u16>().with_order(ByteOrder::Big), vec![0, 1, 1, 0])?;
    /// assert_eq!(array.read::<u16>()?[..], [1, 256]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the bytes are not as many as the shape needs, or the type has pointers.
    pub fn from_bytes(shape: impl ToShape, dtype: DType, bytes: Vec<u8>) -> Result<Self> {
        ensure!(!dtype.has_pointers(), InvalidInput, "values of {dtype} cannot be given as bytes");
        RawArray::from_bytes(&shape.to_shape()?, dtype, bytes).map(Self)
    }

    /// HDF5's null dataspace: a type without any element, like h5py's `Empty`.
    ///
    /// ```
    /// use array_core::{DType, DynArray, ReadArray};
    ///
    /// assert!(DynArray::null(DType::of::<f32>()).is_null());
    /// ```
    pub fn null(dtype: DType) -> Self {
        Self(RawArray { shape: [0][..].into(), is_null: true, dtype, bytes: Cow::default(), heap: Cow::default() })
    }

    /// The extent of each axis; empty for a scalar.
    pub fn shape(&self) -> &[u64] {
        self.0.shape()
    }

    /// The type of the elements.
    pub fn dtype(&self) -> &DType {
        self.0.dtype()
    }

    /// The elements in C order, one by one.
    pub fn values(&self) -> Values<'_> {
        let count = element_count(self.shape()).unwrap_or(u64::MAX);
        Values::new(self.dtype(), self.0.bytes(), count.try_into().unwrap_or(usize::MAX), self.0.heap())
    }

    /// The elements in C order as they are stored; `None` if the type has pointers.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        (!self.dtype().has_pointers()).then(|| self.0.bytes())
    }

    /// Gives up the elements in C order as they are stored, without a copy.
    ///
    /// ```
    /// use array_core::DynArray;
    ///
    /// assert_eq!(DynArray::new([true, false])?.into_bytes()?, [1, 0]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the type has pointers.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        ensure!(!self.dtype().has_pointers(), InvalidInput, "values of {} cannot be taken as bytes", self.dtype());
        Ok(self.0.bytes.into_owned())
    }

    /// The same elements, without a copy, in the type that [`DType::untagged`] gives. Dates and durations from an HDF5
    /// file then have values such as [`Value::DateTime`](crate::Value::DateTime), instead of opaque bytes.
    #[must_use]
    pub fn untagged(self) -> Self {
        Self(RawArray { dtype: self.dtype().untagged(), ..self.0 })
    }

    /// The same elements in another shape.
    ///
    /// ```
    /// use array_core::DynArray;
    ///
    /// assert_eq!(DynArray::new([0; 6])?.reshape([2, 3])?.shape(), [2, 3]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shape holds another number of elements.
    pub fn reshape(self, shape: impl ToShape) -> Result<Self> {
        let old = self.shape();
        let shape = shape.to_shape()?;
        ensure!(element_count(old)? == element_count(&shape)?, InvalidInput, "cannot reshape {old:?} to {shape:?}");
        Ok(Self(RawArray { shape, is_null: false, ..self.0 }))
    }

    /// The elements repeated to fill `shape`, by NumPy's rules. Axes of length 1 in front of those are dropped.
    #[doc(hidden)]
    pub fn broadcast_to(self, shape: &[u64]) -> Result<Self> {
        let own = self.0.shape.clone();
        let mut extents = own.iter().rev().copied().chain(std::iter::repeat(1));
        let RawArray { mut bytes, dtype, heap, .. } = self.0;
        // The bytes of one position on the axis, once the axes after it are filled.
        let mut row = dtype.size();
        for (&wanted, extent) in shape.iter().rev().zip(&mut extents) {
            ensure!(extent == wanted || extent == 1, InvalidInput, "cannot broadcast {own:?} to {shape:?}");
            let longer_row = to_usize(byte_count(&[wanted], row)?)?;
            if extent != wanted {
                let mut longer = zeroed_bytes(byte_count(&[wanted], bytes.len())?)?;
                for (from, to) in bytes.chunks(row.max(1)).zip(longer.chunks_mut(longer_row.max(1))) {
                    repeat(from, to);
                }
                bytes = Cow::Owned(longer);
            }
            row = longer_row;
        }
        ensure!(bytes.len() == row, InvalidInput, "cannot broadcast {own:?} to {shape:?}");
        Ok(Self(RawArray { shape: shape.into(), is_null: false, dtype, bytes, heap }))
    }

    /// The same values in another type, as NumPy's `astype`. Numbers change as under [`ReadArray::cast`].
    ///
    /// ```
    /// use array_core::{DType, DynArray};
    ///
    /// assert_eq!(DynArray::new([1.9, 300.0])?.astype(&DType::of::<u8>())?.into_bytes()?, [1, 255]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the types have nothing in common, or a string does not fit.
    pub fn astype(self, dtype: &DType) -> Result<Self> {
        self.0.convert(dtype, Mode::Cast).map(Self)
    }

    /// Like [`astype`](Self::astype), by the rule for writing: nothing may change or be lost.
    ///
    /// ```
    /// use array_core::{DType, DynArray};
    ///
    /// assert!(DynArray::new(255)?.astype_checked(&DType::of::<u8>()).is_ok());
    /// assert!(DynArray::new(256)?.astype_checked(&DType::of::<u8>()).is_err());
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// As `astype`, and if a number would change or a member of a record be left out.
    pub fn astype_checked(self, dtype: &DType) -> Result<Self> {
        self.0.convert(dtype, Mode::Checked).map(Self)
    }

    /// Every reference in the array that is not null, at any depth: a copy into another file has to replace them.
    pub fn references_mut(&mut self) -> &mut [Reference] {
        self.0.heap.to_mut().references_mut()
    }
}

impl ToArray for DynArray {
    fn to_raw(&self) -> Result<RawArray<'_>> {
        Ok(self.0.borrowed())
    }
}

impl Backend for DynArray {
    fn stored_shape(&self) -> &[u64] {
        self.shape()
    }

    fn stored_dtype(&self) -> &DType {
        self.dtype()
    }

    fn stores_null(&self) -> bool {
        self.0.is_null()
    }

    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        target.read_contiguous(plan, &Input::new(MemorySource::new(self.0.bytes()))?, 0)?;
        target.resolve(&mut self.0.heap())
    }
}

impl ReadArray for DynArray {}
