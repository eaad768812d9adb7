//! An array cut into boxes that fit in memory.

use crate::engine::Backend;
use crate::model::{Dims, Selection, element_count, slab_shape};

/// One box of an array.
///
/// ```
/// use array_core::{DynArray, ReadArray};
///
/// let data = DynArray::new([1u8, 2, 3, 4, 5])?;
/// let last = data.blocks(2).last().unwrap();
/// assert_eq!((last.origin(), last.shape()), (&[4][..], &[1][..]));
/// assert_eq!(data.read_slice::<u8>(last.selection())?[..], [5]);
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    origin: Dims,
    shape: Dims,
}

impl Block {
    #[doc(hidden)]
    pub fn new(origin: &[u64], shape: &[u64]) -> Self {
        Self { origin: origin.into(), shape: shape.into() }
    }

    /// The coordinates of its first element.
    pub fn origin(&self) -> &[u64] {
        &self.origin
    }

    /// Its extent on each axis.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The number of its elements, or `u64::MAX` if they are more.
    pub fn element_count(&self) -> u64 {
        element_count(&self.shape).unwrap_or(u64::MAX)
    }

    /// The selection that reads or writes it.
    pub fn selection(&self) -> Selection {
        self.origin.iter().zip(&self.shape).map(|(&start, length)| start..start + length).collect()
    }
}

/// The boxes of [`ReadArray::blocks`](crate::ReadArray::blocks). Together they hold each element once.
///
/// ```
/// use array_core::{Array, DynArray, ReadArray};
///
/// let data = DynArray::new(&Array::from_shape_vec([4, 6], vec![0u8; 24])?)?;
/// assert!(data.blocks(12).all(|block| block.shape() == [2, 6]));
/// assert!(data.blocks(12).aligned_to(&[4, 3]).all(|block| block.shape() == [4, 3]));
/// assert!(data.blocks(12).up_to(20).map(|block| block.element_count()).eq([12, 6, 2]));
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Blocks {
    extent: Dims,
    chunk: Dims,
    max_elements: u64,
    /// The shape of a box that is not cut short.
    shape: Dims,
    next_origin: Option<Dims>,
    /// How many elements are still to come, if `up_to` has bounded them.
    elements_left: Option<u64>,
}

impl Blocks {
    pub(super) fn of_array(array: &dyn Backend, max_bytes: u64) -> Self {
        let max_elements = max_bytes.checked_div(array.stored_dtype().size() as u64).unwrap_or(u64::MAX);
        Self::over(array.stored_shape(), array.stored_chunk().unwrap_or_default(), max_elements)
    }

    /// Boxes of whole chunks that cover `extent`. Where `chunk` lacks an axis, it counts as 1 long.
    #[doc(hidden)]
    pub fn over(extent: &[u64], chunk: &[u64], max_elements: u64) -> Self {
        let lengths = chunk.iter().chain(std::iter::repeat(&1));
        let chunk: Dims = extent.iter().zip(lengths).map(|(&extent, &length)| length.min(extent).max(1)).collect();
        let grid: Dims = extent.iter().zip(&chunk).map(|(extent, &chunk)| extent.div_ceil(chunk)).collect();
        let chunks = slab_shape(&grid, max_elements / element_count(&chunk).unwrap_or(u64::MAX));
        let shape = chunks.iter().zip(&chunk).map(|(count, &chunk)| count.saturating_mul(chunk)).collect();
        Self {
            extent: extent.into(),
            chunk,
            max_elements,
            shape,
            next_origin: first_origin(extent),
            elements_left: None,
        }
    }

    /// Starts over with boxes that follow chunks of this shape instead of the array's own, such as those of a dataset
    /// that it is copied to. Where `chunk` lacks an axis, it counts as 1 long.
    #[must_use]
    pub fn aligned_to(self, chunk: &[u64]) -> Self {
        Self::over(&self.extent, chunk, self.max_elements)
    }

    /// Starts over with boxes whose elements, one box after another, are those of the array in C order. A chunk may
    /// then lie in several boxes.
    #[must_use]
    pub fn in_c_order(mut self) -> Self {
        self.shape = slab_shape(&self.extent, self.max_elements);
        for ((length, extent), chunk) in self.shape.iter_mut().zip(&self.extent).zip(&self.chunk) {
            if *length < *extent && *length > *chunk {
                *length -= *length % chunk;
            }
        }
        Self { next_origin: first_origin(&self.extent), elements_left: None, ..self }
    }

    /// Like [`in_c_order`](Self::in_c_order), but the boxes hold only the first `count` elements.
    #[must_use]
    pub fn up_to(self, count: u64) -> Self {
        Self { elements_left: Some(count), ..self.in_c_order() }
    }

    /// The next elements in C order as a box, which has at least one and at most `room`.
    #[doc(hidden)]
    pub fn next_stretch(&mut self, room: u64) -> Option<Block> {
        self.elements_left = Some(room.max(1));
        self.next()
    }

    pub(super) fn extent(&self) -> &[u64] {
        &self.extent
    }

    pub(super) fn shape(&self) -> &[u64] {
        &self.shape
    }

    pub(super) fn max_elements(&self) -> u64 {
        self.max_elements
    }

    /// The longest stretch in C order from `origin` that is a box, of at most `room` elements.
    fn stretch_from(&self, origin: &[u64], mut room: u64) -> Dims {
        let mut shape = Dims::from_elem(1, origin.len());
        for axis in (0..origin.len()).rev() {
            shape[axis] = room.min(self.extent[axis] - origin[axis]);
            if shape[axis] < self.extent[axis] {
                break;
            }
            room /= self.extent[axis];
        }
        shape
    }
}

fn first_origin(extent: &[u64]) -> Option<Dims> {
    (!extent.contains(&0)).then(|| Dims::from_elem(0, extent.len()))
}

impl Iterator for Blocks {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        let origin = self.next_origin.take()?;
        let shape = match self.elements_left {
            None => (0..origin.len()).map(|axis| self.shape[axis].min(self.extent[axis] - origin[axis])).collect(),
            Some(0) => return None,
            Some(left) => {
                let shape = self.stretch_from(&origin, left.min(self.shape.iter().product()));
                self.elements_left = Some(left - shape.iter().product::<u64>());
                shape
            }
        };
        if let Some(axis) = (0..origin.len()).rfind(|&axis| origin[axis] + shape[axis] < self.extent[axis]) {
            let next = self.next_origin.insert(origin.clone());
            next[axis] += shape[axis];
            next[axis + 1..].fill(0);
        }
        Some(Block { origin, shape })
    }
}
