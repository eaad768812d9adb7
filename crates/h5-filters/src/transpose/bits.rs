//! Bit planes: the lowest bits of all elements' first bytes, then the next bits, and so on.
//!
//! A byte plane, read as 8 x 8 bit matrices and transposed, holds its eight bit planes interleaved. So byte shuffles do
//! most of the work.

use multiversion::multiversion;

use super::bytes;

/// Splits `input` into planes. Bytes past the last whole group of eight elements are copied. All three slices have the
/// same length.
pub(crate) fn shuffle(input: &[u8], size: usize, output: &mut [u8], spare: &mut [u8]) {
    let Some(plane_len) = copy_tail(input, size, output) else { return };
    let spare = &mut spare[..plane_len * size];
    bytes::shuffle(&input[..spare.len()], size, spare);
    transpose_matrices(spare);
    for (from, to) in spare.chunks_exact(plane_len).zip(output.chunks_exact_mut(plane_len)) {
        bytes::shuffle(from, 8, to);
    }
}

/// The inverse of [`shuffle`].
pub(crate) fn unshuffle(input: &[u8], size: usize, output: &mut [u8], spare: &mut [u8]) {
    let Some(plane_len) = copy_tail(input, size, output) else { return };
    let spare = &mut spare[..plane_len * size];
    for (from, to) in input.chunks_exact(plane_len).zip(spare.chunks_exact_mut(plane_len)) {
        bytes::unshuffle(from, 8, to);
    }
    transpose_matrices(spare);
    bytes::unshuffle(spare, size, &mut output[..spare.len()]);
}

/// Returns the number of elements before the tail, if there are any.
fn copy_tail(input: &[u8], size: usize, output: &mut [u8]) -> Option<usize> {
    let count = input.len() / size / 8 * 8;
    output[count * size..].copy_from_slice(&input[count * size..]);
    (count > 0).then_some(count)
}

#[multiversion(targets("x86_64+avx2"))]
fn transpose_matrices(bytes: &mut [u8]) {
    for matrix in bytes.as_chunks_mut().0 {
        let mut bits = u64::from_le_bytes(*matrix);
        // Exchanges the off-diagonal quarters of squares of side 2, 4 and 8.
        for (distance, mask) in [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0x0000_0000_f0f0_f0f0)] {
            let difference = (bits ^ bits >> distance) & mask;
            bits ^= difference ^ difference << distance;
        }
        *matrix = bits.to_le_bytes();
    }
}
