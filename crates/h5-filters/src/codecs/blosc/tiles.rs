//! The `b2nd` layout: an array cut into chunks, and each chunk into tiles (Blosc's blocks). Both are padded to full size
//! and stored in C order.

use std::ops::Range;

use array_core::Result;
use array_core::internal::ensure;

use super::frame::big_endian;
use crate::codecs::cursor::Cursor;

#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    chunk_len: usize,
    tile_len: usize,
}

impl Axis {
    fn tiles(self) -> usize {
        self.chunk_len.div_ceil(self.tile_len)
    }

    fn times(self, factor: usize) -> Self {
        let [len, chunk_len, tile_len] =
            [self.len, self.chunk_len, self.tile_len].map(|len| len.saturating_mul(factor));
        Self { len, chunk_len, tile_len }
    }
}

/// A row is counted in bytes, and includes the axes after it that nothing cuts. All lengths saturate.
pub(super) struct Tiles {
    outer: Vec<Axis>,
    row: Axis,
}

impl Tiles {
    /// Takes the shapes of the array, of a chunk and of a tile.
    pub(super) fn new([shape, chunk, tile]: [&[usize]; 3], item_size: usize) -> Result<Self> {
        let axis = |index: usize| Axis { len: shape[index], chunk_len: chunk[index], tile_len: tile[index] };
        let mut outer: Vec<_> = (0..shape.len()).map(axis).collect();
        let fits =
            item_size > 0 && outer.iter().all(|axis| axis.len > 0 && (1..=axis.chunk_len).contains(&axis.tile_len));
        ensure!(
            fits,
            Corrupt,
            "no array of {shape:?} times {item_size} bytes has chunks {chunk:?} and blocks {tile:?}"
        );
        let mut row = Axis { len: item_size, chunk_len: item_size, tile_len: item_size };
        while (row.len, row.len) == (row.chunk_len, row.tile_len)
            && let Some(axis) = outer.pop()
        {
            row = axis.times(row.len);
        }
        Ok(Self { outer, row })
    }

    pub(super) fn decode(mut layer: Cursor<'_>, item_size: usize) -> Result<Self> {
        let [_, _version, rank] = layer.array()?;
        ensure!((1..=32).contains(&rank), Corrupt, "an array has {rank} axes");
        // Each list has a marker, and so has each number in it.
        let mut list = |width: usize| -> Result<Vec<usize>> {
            layer.byte()?;
            (0..rank).map(|_| Ok(big_endian(&layer.take(1 + width)?[1..]))).collect()
        };
        Self::new([&list(8)?, &list(4)?, &list(4)?], item_size)
    }

    fn product(&self, factor: impl Fn(&Axis) -> usize) -> usize {
        self.outer.iter().map(&factor).fold(factor(&self.row), usize::saturating_mul)
    }

    pub(super) fn tile_bytes(&self) -> usize {
        self.product(|axis| axis.tile_len)
    }

    pub(super) fn array_len(&self) -> usize {
        self.product(|axis| axis.len)
    }

    pub(super) fn chunk_count(&self) -> usize {
        self.product(|axis| axis.len.div_ceil(axis.chunk_len))
    }

    pub(super) fn padded_chunk_len(&self) -> usize {
        self.product(|axis| axis.tiles().saturating_mul(axis.tile_len))
    }

    /// Whether the only chunk holds the array as it is.
    pub(super) fn are_in_order(&self) -> bool {
        let is_unpadded = self.chunk_count() == 1 && self.padded_chunk_len() == self.array_len();
        is_unpadded && self.outer.iter().all(|axis| axis.tile_len == 1)
    }

    /// Gives `copy` each row of each tile of a chunk, without padding: where it is in the array, and where in the chunk.
    pub(super) fn for_each_piece(&self, chunk: usize, mut copy: impl FnMut(Range<usize>, Range<usize>)) {
        let tile_bytes = self.tile_bytes();
        for tile in 0..self.product(|axis| axis.tiles()) {
            self.for_each_row(chunk, tile, |in_array, in_tile| {
                let start = tile * tile_bytes + in_tile;
                copy(in_array.clone(), start..start + in_array.len());
            });
        }
    }

    /// Gives `copy` each row of one tile, without padding: where it is in the array, and where it starts in the tile.
    pub(super) fn for_each_row(&self, mut chunk: usize, mut tile: usize, mut copy: impl FnMut(Range<usize>, usize)) {
        let mut strides = Offsets { in_array: 1, in_tile: 1 };
        let mut first = 0;
        let extent_on = |axis: &Axis| {
            let chunks = axis.len.div_ceil(axis.chunk_len);
            let chunk_start = chunk % chunks * axis.chunk_len;
            let start = chunk_start + tile % axis.tiles() * axis.tile_len;
            let end = axis.len.min(chunk_start + axis.chunk_len).min(start + axis.tile_len);
            let extent = (end.saturating_sub(start), strides);
            first += start.min(axis.len) * strides.in_array;
            chunk /= chunks;
            tile /= axis.tiles();
            strides = Offsets { in_array: strides.in_array * axis.len, in_tile: strides.in_tile * axis.tile_len };
            extent
        };
        let extents: Vec<_> = std::iter::once(&self.row).chain(self.outer.iter().rev()).map(extent_on).collect();
        if extents.iter().all(|&(count, _)| count > 0) {
            let (width, _) = extents[0];
            let mut copy_row = |at: Offsets| copy(at.in_array..at.in_array + width, at.in_tile);
            repeat(&extents[1..], Offsets { in_array: first, in_tile: 0 }, &mut copy_row);
        }
    }

    /// Visits the places in the only chunk that hold the array's `bytes`, in the order of those.
    pub(super) fn for_each_place(&self, mut bytes: Range<usize>, visit: &mut dyn FnMut(Range<usize>)) {
        while !bytes.is_empty() {
            let mut index = bytes.start / self.row.len;
            let start = bytes.start % self.row.len;
            let columns = start..self.row.len.min(start + bytes.len());
            bytes.start += columns.len();
            let positions = self.outer.iter().rev().map(|axis| {
                let position = index % axis.len;
                index /= axis.len;
                position
            });
            self.places(self.row_start(positions), columns).for_each(&mut *visit);
        }
    }

    /// Where a row starts in its chunk. Its `positions` in the chunk begin with that on the last of the outer axes.
    #[inline]
    fn row_start(&self, positions: impl Iterator<Item = usize>) -> usize {
        let mut start = 0;
        let mut row_stride = self.row.tile_len;
        let mut tile_stride = self.tile_bytes() * self.row.tiles();
        for (axis, position) in self.outer.iter().rev().zip(positions) {
            start += position / axis.tile_len * tile_stride + position % axis.tile_len * row_stride;
            row_stride *= axis.tile_len;
            tile_stride *= axis.tiles();
        }
        start
    }

    /// Where a chunk has the `columns` of the row that begins at `row_start`: one place for each tile.
    #[inline]
    fn places(&self, mut row_start: usize, mut columns: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let tile_bytes = self.tile_bytes();
        let width = self.row.tile_len;
        row_start += columns.start / width * tile_bytes;
        let mut skipped = columns.start % width;
        std::iter::from_fn(move || {
            let len = columns.len().min(width - skipped);
            let start = row_start + skipped;
            columns.start += len;
            row_start += tile_bytes;
            skipped = 0;
            (len > 0).then_some(start..start + len)
        })
    }
}

/// A place, or a step along an axis, in bytes.
#[derive(Clone, Copy)]
struct Offsets {
    in_array: usize,
    in_tile: usize,
}

/// Visits each combination of positions on the `axes`, which have a count and a step each. The last is the outermost.
fn repeat(axes: &[(usize, Offsets)], start: Offsets, visit: &mut impl FnMut(Offsets)) {
    let Some((&(count, step), inner)) = axes.split_last() else { return visit(start) };
    for index in 0..count {
        let at =
            Offsets { in_array: start.in_array + index * step.in_array, in_tile: start.in_tile + index * step.in_tile };
        if inner.is_empty() { visit(at) } else { repeat(inner, at, visit) }
    }
}

/// Tiles of about `items` elements that are stretches of the array, so that they are quick to gather. If their length
/// can divide its axis, there is no padding and nothing to gather at all.
pub(super) fn tile_shape(shape: &[usize], mut items: usize) -> Vec<usize> {
    let mut tile = vec![1; shape.len()];
    for (tile_len, &len) in tile.iter_mut().zip(shape).rev() {
        let fewest = len.div_ceil(items.max(1)).max(1);
        let count = (fewest..2 * fewest).find(|&count| len.is_multiple_of(count)).unwrap_or(fewest);
        *tile_len = len.div_ceil(count);
        items /= len.max(1);
    }
    tile
}
