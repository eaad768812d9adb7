//! Borrowed values as an array whose element type is known at compile time.

use std::fmt;
use std::ops::Deref;

use super::array::shape_of;
use crate::model::{Dims, NestedText, RawArray, Result, Storable, ToArray, ToShape};

/// Borrowed values with a shape: the way to write a plain slice as an array of several axes, without a copy.
///
/// ```
/// use array_core::{ArrayView, DynArray};
///
/// let pixels = [0u8, 1, 2, 3, 4, 5];
/// assert_eq!(DynArray::new(ArrayView::from_shape([2, 3], &pixels)?)?.shape(), [2, 3]);
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayView<'a, T> {
    shape: Dims,
    values: &'a [T],
}

impl<'a, T> ArrayView<'a, T> {
    /// Gives `values`, which are in C order, a shape.
    ///
    /// # Errors
    /// If the shape holds another number of elements.
    pub fn from_shape(shape: impl ToShape, values: &'a [T]) -> Result<Self> {
        Ok(Self { shape: shape_of(shape, values.len())?, values })
    }

    /// The extent of each axis; empty for a scalar.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }
}

impl<T> Deref for ArrayView<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.values
    }
}

impl<T: Storable> ToArray for ArrayView<'_, T> {
    fn to_raw(&self) -> Result<RawArray<'_>> {
        RawArray::from_values(&self.shape, self.values)
    }
}

/// The elements are laid out as those of an [`Array`](crate::Array).
impl<T: fmt::Display> fmt::Display for ArrayView<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        NestedText { shape: &self.shape, has_lines: true, element: &|f, index| self.values[index].fmt(f) }.write(f)
    }
}
