//! An array in memory whose element type is known at compile time.

use std::ops::{self, Deref, DerefMut, Index, IndexMut};

use crate::model::{Dims, RawArray, Result, Storable, ToArray, ToShape, element_count, ensure};

/// Values with a shape, in C order. It dereferences to a slice, and is indexed by position, range or coordinates.
///
/// ```
/// use array_core::Array;
///
/// let mut grid = Array::from_shape_vec([2, 3], vec![0, 1, 2, 3, 4, 5])?;
/// grid[[1, 0]] = 30;
/// assert_eq!((grid[3], &grid[..2], grid.iter().max()), (30, &[0, 1][..], Some(&30)));
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array<T> {
    shape: Dims,
    values: Vec<T>,
}

impl<T> Array<T> {
    /// Gives `values`, which are in C order, a shape.
    ///
    /// # Errors
    /// If the shape holds another number of elements.
    pub fn from_shape_vec(shape: impl ToShape, values: Vec<T>) -> Result<Self> {
        Ok(Self { shape: shape_of(shape, values.len())?, values })
    }

    /// The extent of each axis; empty for a scalar.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The values in C order.
    pub fn into_vec(self) -> Vec<T> {
        self.values
    }

    fn position(&self, coordinates: &[usize]) -> usize {
        let axes = coordinates.iter().zip(&self.shape);
        let is_inside = coordinates.len() == self.shape.len() && axes.clone().all(|(&at, &size)| (at as u64) < size);
        assert!(is_inside, "{coordinates:?} is outside shape {:?}", self.shape);
        axes.fold(0, |position, (&at, &size)| position * size as usize + at)
    }
}

/// An array of one axis.
impl<T> From<Vec<T>> for Array<T> {
    fn from(values: Vec<T>) -> Self {
        Self { shape: Dims::from_elem(values.len() as u64, 1), values }
    }
}

impl<T> Deref for Array<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}

impl<T> DerefMut for Array<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values
    }
}

impl<T, const N: usize> Index<[usize; N]> for Array<T> {
    type Output = T;

    fn index(&self, coordinates: [usize; N]) -> &T {
        &self.values[self.position(&coordinates)]
    }
}

impl<T, const N: usize> IndexMut<[usize; N]> for Array<T> {
    fn index_mut(&mut self, coordinates: [usize; N]) -> &mut T {
        let position = self.position(&coordinates);
        &mut self.values[position]
    }
}

macro_rules! index_as_slice {
    ($output:ty: $($index:ty),*) => {$(
        impl<T> Index<$index> for Array<T> {
            type Output = $output;

            fn index(&self, index: $index) -> &$output {
                &self.values[index]
            }
        }

        impl<T> IndexMut<$index> for Array<T> {
            fn index_mut(&mut self, index: $index) -> &mut $output {
                &mut self.values[index]
            }
        }
    )*};
}
index_as_slice!(T: usize);
index_as_slice!([T]: ops::RangeFull, ops::Range<usize>, ops::RangeFrom<usize>, ops::RangeTo<usize>);
index_as_slice!([T]: ops::RangeInclusive<usize>, ops::RangeToInclusive<usize>);

impl<T> IntoIterator for Array<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.values.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a Array<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.values.iter()
    }
}

impl<T: Storable> ToArray for Array<T> {
    fn to_raw(&self) -> Result<RawArray<'_>> {
        RawArray::from_values(&self.shape, &self.values)
    }
}

/// Borrowed values with a shape: the way to write a plain slice as an array of several axes, without a copy.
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

fn shape_of(shape: impl ToShape, count: usize) -> Result<Dims> {
    let shape = shape.to_shape()?;
    let needed = element_count(&shape)?;
    ensure!(needed == count as u64, InvalidInput, "shape {shape:?} holds {needed} elements, not {count}");
    Ok(shape)
}
