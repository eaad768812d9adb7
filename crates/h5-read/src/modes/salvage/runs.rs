//! Runs of positions in C order, and the boxes that they make up.

use std::ops::Range;

use array_core::internal::{Dims, strides};
use array_core::{Block, Error};

/// Runs that are lost, in ascending order. Neighbours are joined, and keep the first cause.
#[derive(Default)]
pub(super) struct Runs(pub Vec<(Range<u64>, Error)>);

impl Runs {
    pub fn add(&mut self, run: Range<u64>, cause: &Error) {
        match self.0.last_mut() {
            _ if run.is_empty() => {}
            Some((last, _)) if last.end >= run.start => last.end = last.end.max(run.end),
            _ => self.0.push((run, cause.clone())),
        }
    }

    pub fn boxes(&self, shape: &[u64]) -> impl Iterator<Item = (Block, &Error)> {
        self.0.iter().flat_map(|(run, cause)| boxes(shape, run.clone()).into_iter().map(move |block| (block, cause)))
    }
}

/// Cuts a run into few boxes: in shape (4, 10), 8..31 is the end of row 0, rows 1 and 2, and the start of row 3.
pub(super) fn boxes(shape: &[u64], mut run: Range<u64>) -> Vec<Block> {
    let strides = strides(shape);
    let mut blocks = Vec::new();
    while !run.is_empty() {
        let origin: Dims = strides.iter().zip(shape).map(|(stride, extent)| run.start / stride % extent).collect();
        let mut size = Dims::from_slice(shape);
        let left = run.end - run.start;
        // The outermost axis along which a whole step fits. A scalar has none.
        if let Some(axis) = strides.iter().position(|&stride| run.start.is_multiple_of(stride) && stride <= left) {
            size[..axis].fill(1);
            size[axis] = (left / strides[axis]).min(shape[axis] - origin[axis]);
        }
        let block = Block::new(&origin, &size);
        run.start += block.element_count();
        blocks.push(block);
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_cut_at_the_ends_of_rows() {
        let expected = [([0, 8], [1, 2]), ([1, 0], [2, 10]), ([3, 0], [1, 1])];
        assert_eq!(boxes(&[4, 10], 8..31), expected.map(|(origin, shape)| Block::new(&origin, &shape)));
        assert_eq!(boxes(&[], 0..1), [Block::new(&[], &[])]);
    }
}
