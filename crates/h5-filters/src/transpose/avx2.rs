//! Byte planes of elements of 2, 4, 8 or 16 bytes, 32 elements at a time.
//!
//! Interleaving the two halves of a sequence rotates the bits of each byte's index by one. So log2(size) such rounds
//! turn planes into elements. Each half of a register works on 16 elements of its own.

use std::arch::x86_64::{
    __m256i, _mm256_and_si256, _mm256_packus_epi16, _mm256_permute2x128_si256, _mm256_set1_epi16, _mm256_setzero_si256,
    _mm256_srli_epi16, _mm256_unpackhi_epi8, _mm256_unpacklo_epi8,
};

use bytemuck::{bytes_of, pod_read_unaligned};

/// The fewest elements that these functions take.
pub(super) const LANES: usize = 32;

/// Where each block of `count` elements starts. The last may overlap the one before it.
fn blocks(count: usize) -> impl Iterator<Item = usize> {
    (0..count.div_ceil(LANES)).map(move |block| (block * LANES).min(count - LANES))
}

#[target_feature(enable = "avx2")]
pub(super) fn split<const SIZE: usize>(elements: &[u8], planes: &mut [u8]) {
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
                let (a, b) = (before[2 * pair], before[2 * pair + 1]);
                rows[pair] = _mm256_packus_epi16(_mm256_and_si256(a, low_bytes), _mm256_and_si256(b, low_bytes));
                rows[pair + SIZE / 2] = _mm256_packus_epi16(_mm256_srli_epi16::<8>(a), _mm256_srli_epi16::<8>(b));
            }
        }
        for (plane, row) in rows.into_iter().enumerate() {
            store(planes, plane * count + first, row);
        }
    }
}

#[target_feature(enable = "avx2")]
pub(super) fn join<const SIZE: usize>(planes: &[u8], start: usize, elements: &mut [u8]) {
    let plane_len = planes.len() / SIZE;
    for first in blocks(elements.len() / SIZE) {
        let mut rows = [_mm256_setzero_si256(); SIZE];
        for (plane, row) in rows.iter_mut().enumerate() {
            *row = load(planes, plane * plane_len + start + first);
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
