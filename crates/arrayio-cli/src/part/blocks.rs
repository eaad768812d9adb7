//! Cuts a shape into boxes of a bounded number of elements.

use std::collections::BTreeSet;
use std::iter;
use std::ops::Range;

use arrayio::h5::Chunk;

/// A box: a range on each axis.
pub type Block = Vec<Range<u64>>;

/// Saturating.
pub fn product(extents: impl IntoIterator<Item = u64>) -> u64 {
    extents.into_iter().fold(1, u64::saturating_mul)
}

pub fn volume(block: &[Range<u64>]) -> u64 {
    product(block.iter().map(|range| range.end - range.start))
}

/// What a chunk holds of an array of `shape`.
pub fn of_chunk(chunk: &Chunk, chunk_shape: &[u64], shape: &[u64]) -> Block {
    let axes = chunk.origin().iter().zip(chunk_shape).zip(shape);
    axes.map(|((&start, &size), &extent)| start..start.saturating_add(size).min(extent)).collect()
}

/// Boxes of at most `room` elements that hold the first `count` elements of `shape`, in C order.
pub fn in_c_order(shape: &[u64], count: u64, room: u64) -> impl Iterator<Item = Block> + use<> {
    let (shape, mut done) = (shape.to_vec(), 0);
    iter::from_fn(move || {
        let block = (done < count).then(|| longest(&shape, done, room.clamp(1, count - done)))?;
        done += volume(&block);
        Some(block)
    })
}

/// The longest run of at most `room` elements from number `first` on that is a box.
fn longest(shape: &[u64], mut first: u64, mut room: u64) -> Block {
    let mut block = vec![0..0; shape.len()];
    for (range, &extent) in block.iter_mut().zip(shape).rev() {
        let start = first % extent;
        let length = room.min(extent - start);
        *range = start..start + length;
        first /= extent;
        room = if length == extent { room / extent } else { 1 };
    }
    block
}

/// Boxes of whole cells of shape `cell` that cover `shape`. Each has at most `room` elements, or else one cell.
pub fn aligned(shape: &[u64], cell: &[u64], room: u64) -> impl Iterator<Item = Block> + use<> {
    let grid = Grid::new(shape, cell);
    let counts: Vec<_> = iter::zip(shape, cell).map(|(extent, &size)| extent.div_ceil(size)).collect();
    in_c_order(&counts, product(counts.iter().copied()), grid.cells_in(room)).map(move |cells| grid.elements(&cells))
}

/// As [`aligned`], but only the cells that touch one of `parts`.
pub fn aligned_around(parts: &[Block], shape: &[u64], cell: &[u64], room: u64) -> Vec<Block> {
    let (grid, mut touched) = (Grid::new(shape, cell), BTreeSet::new());
    for part in parts {
        let cells: Block =
            iter::zip(part, cell).map(|(range, &size)| range.start / size..range.end.div_ceil(size)).collect();
        let counts: Vec<_> = cells.iter().map(|range| range.end - range.start).collect();
        for one in in_c_order(&counts, volume(&cells), 1) {
            touched.insert(iter::zip(&one, &cells).map(|(at, range)| range.start + at.start).collect::<Vec<_>>());
        }
    }
    let mut runs: Vec<Block> = Vec::new();
    for position in touched {
        let next: Block = position.iter().map(|&at| at..at + 1).collect();
        match (runs.last_mut().and_then(|run| run.split_last_mut()), next.split_last()) {
            (Some((run, row)), Some((cell, next_row)))
                if row == next_row && run.end == cell.start && run.end - run.start < grid.cells_in(room) =>
            {
                run.end = cell.end;
            }
            _ => runs.push(next),
        }
    }
    runs.iter().map(|cells| grid.elements(cells)).collect()
}

/// The extent and the size of a cell on each axis.
struct Grid(Vec<(u64, u64)>);

impl Grid {
    fn new(shape: &[u64], cell: &[u64]) -> Self {
        Self(iter::zip(shape, cell).map(|(&extent, &size)| (extent, size)).collect())
    }

    fn cells_in(&self, room: u64) -> u64 {
        room / product(self.0.iter().map(|&(extent, size)| size.min(extent))).max(1)
    }

    fn elements(&self, cells: &[Range<u64>]) -> Block {
        iter::zip(cells, &self.0)
            .map(|(cells, &(extent, size))| cells.start * size..cells.end.saturating_mul(size).min(extent))
            .collect()
    }
}
