//! Borrowed bytes as an array whose element type is known only at run time.

use crate::model::{DType, RawArray, Result, ToArray, ToShape, ensure};

/// Borrowed elements with a shape and a type: the way to write a buffer of another library without a copy.
///
/// ```
/// use array_core::{ByteOrder, DType, DynArray, DynArrayView, ReadArray};
///
/// let view = DynArrayView::new([2], DType::of::<u16>().with_order(ByteOrder::Big), &[0, 1, 1, 0])?;
/// assert_eq!(DynArray::new(&view)?.read::<u16>()?[..], [1, 256]);
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DynArrayView<'a>(pub(crate) RawArray<'a>);

impl<'a> DynArrayView<'a> {
    /// Elements given as their bytes, in C order and at any alignment.
    ///
    /// # Errors
    /// If the bytes are not as many as the shape needs, or the type has pointers.
    pub fn new(shape: impl ToShape, dtype: DType, bytes: &'a [u8]) -> Result<Self> {
        ensure!(!dtype.has_pointers(), InvalidInput, "values of {dtype} cannot be given as bytes");
        RawArray::from_bytes(&shape.to_shape()?, dtype, bytes).map(Self)
    }
}

impl ToArray for DynArrayView<'_> {
    fn to_raw(&self) -> Result<RawArray<'_>> {
        Ok(self.0.borrowed())
    }
}
