//! Shapes, and the integers that callers write them with.

use smallvec::SmallVec;

use crate::model::{Result, ensure, error};

/// One number for each axis.
pub type Dims = SmallVec<[u64; 4]>;

/// Any primitive integer of up to 64 bits.
pub trait Integer: Copy {
    fn widen(self) -> i128;
}

macro_rules! integers {
    ($($int:ty)*) => {$(
        impl Integer for $int {
            #[inline]
            fn widen(self) -> i128 {
                self as i128
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

/// A shape as an argument: an array, slice or `Vec` of any integer type, or `()` for a scalar.
///
/// ```
/// use array_core::Array;
///
/// let rows: usize = 2;
/// assert_eq!(Array::from_shape_vec([rows, 1], vec![0; rows])?.shape(), [2, 1]);
/// assert!(Array::from_shape_vec((), vec![0])?.shape().is_empty());
/// # Ok::<(), array_core::Error>(())
/// ```
pub trait ToShape {
    #[doc(hidden)]
    fn to_shape(&self) -> Result<Dims>;
}

impl<I: Integer> ToShape for [I] {
    fn to_shape(&self) -> Result<Dims> {
        let extent =
            |value: i128| value.try_into().map_err(|_| error!(InvalidInput, "an extent of {value} is negative"));
        self.iter().map(|value| extent(value.widen())).collect()
    }
}

impl<I: Integer, const N: usize> ToShape for [I; N] {
    fn to_shape(&self) -> Result<Dims> {
        self[..].to_shape()
    }
}

impl<I: Integer> ToShape for Vec<I> {
    fn to_shape(&self) -> Result<Dims> {
        self[..].to_shape()
    }
}

impl ToShape for () {
    fn to_shape(&self) -> Result<Dims> {
        Ok(Dims::new())
    }
}

impl<S: ToShape + ?Sized> ToShape for &S {
    fn to_shape(&self) -> Result<Dims> {
        S::to_shape(self)
    }
}

/// The number of elements in `shape`, or an error if that overflows.
#[inline]
pub fn element_count(shape: &[u64]) -> Result<u64> {
    if shape.contains(&0) {
        return Ok(0);
    }
    let count = shape.iter().try_fold(1u64, |count, &extent| count.checked_mul(extent));
    count.ok_or_else(|| error!(Limit, "shape {shape:?} has more than 2^64 elements"))
}

/// The number of bytes in `shape` elements of `element_size`, or an error if that overflows.
#[inline]
pub fn byte_count(shape: &[u64], element_size: usize) -> Result<u64> {
    let bytes = element_count(shape)?.checked_mul(element_size as u64);
    bytes.ok_or_else(|| error!(Limit, "shape {shape:?} takes more than 2^64 bytes"))
}

/// Checks that values of the shape `given` can be repeated to fill `wanted`, by NumPy's rules for assignment.
pub fn check_broadcast(given: &[u64], wanted: &[u64]) -> Result<()> {
    let mut pairs = given.iter().rev().zip(wanted.iter().rev().chain(std::iter::repeat(&1)));
    let fits = pairs.all(|(given, wanted)| given == wanted || *given == 1);
    ensure!(fits, InvalidInput, "values of shape {given:?} cannot be broadcast to shape {wanted:?}");
    Ok(())
}

/// How many elements apart neighbours on each axis lie in C order. The shape's element count must not overflow.
pub fn strides(shape: &[u64]) -> Dims {
    let mut strides = Dims::from_elem(1, shape.len());
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].saturating_mul(shape[axis]);
    }
    strides
}

/// The largest box of at most `budget` elements that is contiguous in C order; one element at the least.
pub fn slab_shape(shape: &[u64], mut budget: u64) -> Dims {
    let mut slab = Dims::from_elem(1, shape.len());
    for (length, &extent) in slab.iter_mut().zip(shape).rev() {
        *length = extent.min(budget).max(1);
        budget /= extent.max(1);
    }
    slab
}
