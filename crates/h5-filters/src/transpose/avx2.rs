//! Byte planes of elements of 2, 4, 8 or 16 bytes, 32 elements at a time; and the bit planes of a byte plane.
//!
//! Interleaving the two halves of a sequence rotates the bits of each byte's index by one. So log2(size) such rounds
//! turn planes into elements. Each half of a register works on 16 elements of its own.

use std::arch::x86_64::*;

use bytemuck::{bytes_of, pod_read_unaligned};

/// The fewest elements that these functions take.
pub(super) const LANES: usize = 32;

/// Where each block of `count` elements starts. The last may overlap the one before it.
fn blocks(count: usize) -> impl Iterator<Item = usize> {
    (0..count.div_ceil(LANES)).map(move |block| (block * LANES).min(count - LANES))
}

/// With `BITS`, the elements are groups of eight bytes, and the planes are those of the bytes' bits.
#[target_feature(enable = "avx2")]
pub(super) fn split<const SIZE: usize, const BITS: bool>(elements: &[u8], planes: &mut [u8]) {
    let count = elements.len() / SIZE;
    let low_bytes = _mm256_set1_epi16(0xff);
    for first in blocks(count) {
        let block = &elements[first * SIZE..][..LANES * SIZE];
        let mut rows = [_mm256_setzero_si256(); SIZE];
        for pair in 0..SIZE / 2 {
            [rows[2 * pair], rows[2 * pair + 1]] =
                cross(load(block, pair * LANES), load(block, (pair + SIZE / 2) * LANES));
        }
        for _ in 0..SIZE.ilog2() {
            let before = rows;
            for pair in 0..SIZE / 2 {
                let a = before[2 * pair];
                let b = before[2 * pair + 1];
                rows[pair] = _mm256_packus_epi16(_mm256_and_si256(a, low_bytes), _mm256_and_si256(b, low_bytes));
                rows[pair + SIZE / 2] = _mm256_packus_epi16(_mm256_srli_epi16::<8>(a), _mm256_srli_epi16::<8>(b));
            }
        }
        if BITS {
            transpose_bits(&mut rows);
        }
        for (plane, row) in rows.into_iter().enumerate() {
            store(planes, plane * count + first, row);
        }
    }
}

/// The inverse of [`split`], for the elements from `start` on.
#[target_feature(enable = "avx2")]
pub(super) fn join<const SIZE: usize, const BITS: bool>(planes: &[u8], start: usize, elements: &mut [u8]) {
    let plane_len = planes.len() / SIZE;
    for first in blocks(elements.len() / SIZE) {
        let mut rows = [_mm256_setzero_si256(); SIZE];
        for (plane, row) in rows.iter_mut().enumerate() {
            *row = load(planes, plane * plane_len + start + first);
        }
        if BITS {
            transpose_bits(&mut rows);
        }
        for _ in 0..SIZE.ilog2() {
            let before = rows;
            for pair in 0..SIZE / 2 {
                rows[2 * pair] = _mm256_unpacklo_epi8(before[pair], before[pair + SIZE / 2]);
                rows[2 * pair + 1] = _mm256_unpackhi_epi8(before[pair], before[pair + SIZE / 2]);
            }
        }
        let block = &mut elements[first * SIZE..][..LANES * SIZE];
        for pair in 0..SIZE / 2 {
            let [early, late] = cross(rows[2 * pair], rows[2 * pair + 1]);
            store(block, pair * LANES, early);
            store(block, (pair + SIZE / 2) * LANES, late);
        }
    }
}

/// In each byte of eight rows, exchanges bit `i` of row `j` with bit `j` of row `i`.
#[inline]
#[target_feature(enable = "avx2")]
fn transpose_bits(rows: &mut [__m256i]) {
    exchange_quarters::<1, 0x55>(rows, [0, 2, 4, 6]);
    exchange_quarters::<2, 0x33>(rows, [0, 1, 4, 5]);
    exchange_quarters::<4, 0x0f>(rows, [0, 1, 2, 3]);
}

/// Exchanges the off-diagonal quarters of squares of bits whose side is twice the `DISTANCE`.
#[inline]
#[target_feature(enable = "avx2")]
fn exchange_quarters<const DISTANCE: i32, const MASK: i8>(rows: &mut [__m256i], upper_rows: [usize; 4]) {
    for upper in upper_rows {
        let lower = upper + DISTANCE as usize;
        let difference = _mm256_xor_si256(_mm256_srli_epi16::<DISTANCE>(rows[upper]), rows[lower]);
        let difference = _mm256_and_si256(difference, _mm256_set1_epi8(MASK));
        rows[upper] = _mm256_xor_si256(rows[upper], _mm256_slli_epi16::<DISTANCE>(difference));
        rows[lower] = _mm256_xor_si256(rows[lower], difference);
    }
}

/// The low halves of both, and the high halves of both.
#[inline]
#[target_feature(enable = "avx2")]
fn cross(a: __m256i, b: __m256i) -> [__m256i; 2] {
    [_mm256_permute2x128_si256::<0x20>(a, b), _mm256_permute2x128_si256::<0x31>(a, b)]
}

#[inline(always)]
fn load(bytes: &[u8], offset: usize) -> __m256i {
    pod_read_unaligned(&bytes[offset..offset + LANES])
}

#[inline(always)]
fn store(bytes: &mut [u8], offset: usize, row: __m256i) {
    bytes[offset..offset + LANES].copy_from_slice(bytes_of(&row));
}
