//! An array cut into boxes that fit in memory.

use crate::Selection;
use crate::internal::{Backend, Dims, element_count, slab_shape};

/// One box of an array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    origin: Dims,
    shape: Dims,
}

impl Block {
    /// The coordinates of its first element.
    pub fn origin(&self) -> &[u64] {
        &self.origin
    }

    /// Its extent on each axis.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The selection that reads or writes it.
    pub fn selection(&self) -> Selection {
        self.origin.iter().zip(&self.shape).map(|(&start, length)| start..start + length).collect()
    }
}

/// The boxes of [`ReadArray::blocks`](crate::ReadArray::blocks). Together they hold each element once.
#[derive(Clone, Debug)]
pub struct Blocks {
    extent: Dims,
    chunk: Dims,
    budget: u64,
    shape: Dims,
    next: Option<Dims>,
}

impl Blocks {
    pub(super) fn new(array: &dyn Backend, max_bytes: u64) -> Self {
        let extent = Dims::from_slice(array.stored_shape());
        let chunk: Dims = match array.stored_chunk() {
            Some(chunk) if chunk.len() == extent.len() => {
                chunk.iter().zip(&extent).map(|(&a, &b)| a.min(b).max(1)).collect()
            }
            _ => Dims::from_elem(1, extent.len()),
        };
        let budget = max_bytes.checked_div(array.stored_dtype().size() as u64).unwrap_or(u64::MAX);
        let grid: Dims = extent.iter().zip(&chunk).map(|(extent, &chunk)| extent.div_ceil(chunk)).collect();
        let chunks = slab_shape(&grid, budget / element_count(&chunk).unwrap_or(u64::MAX));
        let shape = chunks.iter().zip(&chunk).map(|(count, &chunk)| count.saturating_mul(chunk)).collect();
        let next = (!extent.contains(&0)).then(|| Dims::from_elem(0, extent.len()));
        Self { extent, chunk, budget, shape, next }
    }

    /// Starts over with boxes whose elements, one box after another, are those of the array in C order. A chunk may
    /// then lie in several boxes.
    #[must_use]
    pub fn in_c_order(mut self) -> Self {
        self.shape = slab_shape(&self.extent, self.budget);
        for ((length, extent), chunk) in self.shape.iter_mut().zip(&self.extent).zip(&self.chunk) {
            if *length < *extent && *length > *chunk {
                *length -= *length % chunk;
            }
        }
        self.next = (!self.extent.contains(&0)).then(|| Dims::from_elem(0, self.extent.len()));
        self
    }
}

impl Iterator for Blocks {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        let origin = self.next.take()?;
        let shape: Dims =
            (0..origin.len()).map(|axis| self.shape[axis].min(self.extent[axis] - origin[axis])).collect();
        if let Some(axis) = (0..origin.len()).rfind(|&axis| origin[axis] + shape[axis] < self.extent[axis]) {
            let next = self.next.insert(origin.clone());
            next[axis] += shape[axis];
            next[axis + 1..].fill(0);
        }
        Some(Block { origin, shape })
    }
}
