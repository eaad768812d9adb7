//! Reverses the axes of an array in memory, which turns C order into Fortran order and back.

use crate::model::{Dims, strides};

/// The side of the squares that are transposed at once: both their rows and their columns stay in the first cache.
const BLOCK: usize = 16;

/// Writes the array of `shape` in `from` to `to` with its axes reversed.
///
/// # Panics
/// If a buffer is shorter than the array.
pub fn transpose(from: &[u8], to: &mut [u8], shape: &[u64], element_size: usize) {
    if element_size == 0 || shape.contains(&0) {
        return;
    }
    let shape: Dims = shape.iter().copied().filter(|&extent| extent > 1).collect();
    let [rows, ref middle @ .., columns] = shape[..] else {
        let size = shape.iter().product::<u64>() as usize * element_size;
        return to[..size].copy_from_slice(&from[..size]);
    };
    // For each position on the middle axes, the first and the last axis form a matrix.
    let planes = middle.iter().product::<u64>();
    let matrix = Matrix { rows: rows as usize, columns: columns as usize, planes: planes as usize };
    let middle_strides = strides(middle);
    let packed = &mut [0; _];
    for plane in 0..planes {
        // The same plane's number once the middle axes are reversed: for axes of 2 and 3, (1, 0) is 3 and becomes 1.
        let axes = middle.iter().zip(&middle_strides).rev();
        let reversed = axes.fold(0, |index, (extent, stride)| index * extent + plane / stride % extent);
        let from = &from[(plane * columns) as usize * element_size..];
        let to = &mut to[(reversed * rows) as usize * element_size..];
        // With the size as a constant, each element is one move instead of a call.
        match element_size {
            1 => matrix.transpose(from, to, 1, packed),
            2 => matrix.transpose(from, to, 2, packed),
            4 => matrix.transpose(from, to, 4, packed),
            8 => matrix.transpose(from, to, 8, packed),
            16 => matrix.transpose(from, to, 16, packed),
            size => matrix.transpose(from, to, size, packed),
        }
    }
}

/// One block of elements of up to 16 bytes.
type Packed = [u8; BLOCK * BLOCK * 16];

struct Matrix {
    rows: usize,
    columns: usize,
    planes: usize,
}

impl Matrix {
    #[inline(always)]
    fn transpose(&self, from: &[u8], to: &mut [u8], size: usize, packed: &mut Packed) {
        let from_row = self.planes * self.columns * size;
        let to_row = self.planes * self.rows * size;
        for first_row in (0..self.rows).step_by(BLOCK) {
            let height = BLOCK.min(self.rows - first_row);
            for first_column in (0..self.columns).step_by(BLOCK) {
                let width = BLOCK.min(self.columns - first_column);
                let from = &from[first_row * from_row + first_column * size..];
                let to = &mut to[first_column * to_row + first_row * size..];
                if height == BLOCK && width == BLOCK && size <= 16 {
                    transpose_whole_block(from, from_row, to, to_row, size, packed);
                    continue;
                }
                for column in 0..width {
                    for (row, to) in to[column * to_row..][..height * size].chunks_exact_mut(size).enumerate() {
                        to.copy_from_slice(&from[row * from_row + column * size..][..size]);
                    }
                }
            }
        }
    }
}

/// Goes through a packed copy, because rows a power of two apart would evict each other from the cache.
#[inline(always)]
fn transpose_whole_block(from: &[u8], from_row: usize, to: &mut [u8], to_row: usize, size: usize, packed: &mut Packed) {
    let line = BLOCK * size;
    for row in 0..BLOCK {
        packed[row * line..][..line].copy_from_slice(&from[row * from_row..][..line]);
    }
    for column in 0..BLOCK {
        let to = &mut to[column * to_row..][..line];
        for row in 0..BLOCK {
            to[row * size..][..size].copy_from_slice(&packed[row * line + column * size..][..size]);
        }
    }
}
