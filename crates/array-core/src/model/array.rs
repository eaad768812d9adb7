//! An array in memory whose element type is known at compile time.

use std::fmt;
use std::ops::{self, Deref, DerefMut, Index, IndexMut};

use crate::model::{Dims, NestedText, RawArray, Result, Storable, ToArray, ToShape, element_count, ensure};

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
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array<T> {
    shape: Dims,
    values: Vec<T>,
}

impl<T> Array<T> {
    /// Gives `values`, which are in C order, a shape.
    ///
    /// ```
    /// use array_core::Array;
    ///
    /// assert_eq!(Array::from_shape_vec([2, 2], vec![1, 2, 3, 4])?[[1, 0]], 3);
    /// assert!(Array::from_shape_vec([2, 2], vec![1, 2, 3]).is_err());
    /// # Ok::<(), array_core::Error>(())
    /// ```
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

/// An array of one axis.
///
/// ```
/// let squares: array_core::Array<u32> = (1..4).map(|number| number * number).collect();
/// assert_eq!(squares.shape(), [3]);
/// assert_eq!(Vec::from(squares), [1, 4, 9]);
/// ```
impl<T> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

/// The values in C order, without a copy.
impl<T> From<Array<T>> for Vec<T> {
    fn from(array: Array<T>) -> Self {
        array.values
    }
}

/// An empty array of one axis.
impl<T> Default for Array<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

/// Nested brackets with a line for each row. Width and precision apply to each element. Over 1,000 elements, only the
/// first and last three of each axis are shown, unless the format is `{:#}`.
///
/// ```
/// let grid = array_core::Array::from_shape_vec([2, 2], vec![0.5, 1.0, 1.5, 2.0])?;
/// assert_eq!(format!("{grid:.1}"), "[[0.5, 1.0],\n [1.5, 2.0]]");
/// # Ok::<(), array_core::Error>(())
/// ```
impl<T: fmt::Display> fmt::Display for Array<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        NestedText { shape: &self.shape, has_lines: true, element: &|f, index| self.values[index].fmt(f) }.write(f)
    }
}

impl<T> AsRef<[T]> for Array<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> AsMut<[T]> for Array<T> {
    fn as_mut(&mut self) -> &mut [T] {
        self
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

impl<'a, T> IntoIterator for &'a mut Array<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.values.iter_mut()
    }
}

impl<T: Storable> ToArray for Array<T> {
    fn to_raw(&self) -> Result<RawArray<'_>> {
        RawArray::from_values(&self.shape, &self.values)
    }
}

pub(super) fn shape_of(shape: impl ToShape, count: usize) -> Result<Dims> {
    let shape = shape.to_shape()?;
    let needed = element_count(&shape)?;
    ensure!(needed == count as u64, InvalidInput, "shape {shape:?} holds {needed} elements, not {count}");
    Ok(shape)
}
