//! Bit planes: the lowest bits of all elements' first bytes, then the next bits, and so on.
//!
//! Elements are first split into byte planes. Each of those, read as 8 x 8 bit matrices and transposed, holds its eight
//! bit planes interleaved.

use multiversion::multiversion;
use multiversion::target::match_target;

use super::bytes;

/// Splits `input` into planes. Bytes past the last whole group of eight elements are copied. All three slices have the
/// same length.
pub(crate) fn shuffle(input: &[u8], size: usize, output: &mut [u8], spare: &mut [u8]) {
    let Some(plane_len) = copy_tail(input, size, output) else { return };
    let spare = &mut spare[..plane_len * size];
    bytes::shuffle(&input[..spare.len()], size, spare);
    for (from, to) in spare.chunks_exact_mut(plane_len).zip(output.chunks_exact_mut(plane_len)) {
        split_bits(from, to);
    }
}

/// The inverse of [`shuffle`].
pub(crate) fn unshuffle(input: &[u8], size: usize, output: &mut [u8], spare: &mut [u8]) {
    let Some(plane_len) = copy_tail(input, size, output) else { return };
    let spare = &mut spare[..plane_len * size];
    for (from, to) in input.chunks_exact(plane_len).zip(spare.chunks_exact_mut(plane_len)) {
        join_bits(from, to);
    }
    bytes::unshuffle(spare, size, &mut output[..spare.len()]);
}

/// Returns the number of elements before the tail, if there are any.
fn copy_tail(input: &[u8], size: usize, output: &mut [u8]) -> Option<usize> {
    let count = input.len() / size / 8 * 8;
    output[count * size..].copy_from_slice(&input[count * size..]);
    (count > 0).then_some(count)
}

/// `plane` is overwritten.
#[multiversion(targets("x86_64+avx2"))]
fn split_bits(plane: &mut [u8], bit_planes: &mut [u8]) {
    match_target! {
        "x86_64+avx2" => if plane.len() >= 8 * super::avx2::LANES {
            return super::avx2::split::<8, true>(plane, bit_planes);
        },
        _ => (),
    };
    transpose_matrices(plane);
    bytes::shuffle(plane, 8, bit_planes);
}

#[multiversion(targets("x86_64+avx2"))]
fn join_bits(bit_planes: &[u8], plane: &mut [u8]) {
    match_target! {
        "x86_64+avx2" => if plane.len() >= 8 * super::avx2::LANES {
            return super::avx2::join::<8, true>(bit_planes, 0, plane);
        },
        _ => (),
    };
    bytes::unshuffle(bit_planes, 8, plane);
    transpose_matrices(plane);
}

#[inline(always)]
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
