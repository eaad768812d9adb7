//! Writes a chunk's rows of a large result past the caches.
//!
//! An ordinary store first loads its cache line, and pushes out the chunk that is being copied. That only pays where
//! the result fits the caches.

#![allow(unsafe_code)]

use super::rows_ahead::{CACHE_LINE, LONGEST_ROW, RowsAhead};

/// More than the share that a few cores have of the last cache.
const MIN_RESULT_BYTES: usize = 32 << 20;

/// The lines at a row's ends are shared with other rows, and get ordinary stores.
const SHORTEST_ROW: usize = 4 * CACHE_LINE;

pub(super) struct RowsPastCache {
    buffer: [u8; LONGEST_ROW],
    ahead: RowsAhead,
}

impl RowsPastCache {
    pub(super) fn is_worthwhile(result_bytes: usize, row_bytes: usize) -> bool {
        cfg!(target_arch = "x86_64")
            && result_bytes >= MIN_RESULT_BYTES
            && (SHORTEST_ROW..=LONGEST_ROW).contains(&row_bytes)
    }

    pub(super) fn new() -> Self {
        Self { buffer: [0; _], ahead: RowsAhead::default() }
    }

    /// Sets `row` to what `produce` writes into a buffer of its length.
    ///
    /// # Safety
    /// Nothing may touch `row` again before this is dropped.
    #[inline]
    pub(super) unsafe fn write(&mut self, row: &mut [u8], produce: impl FnOnce(&mut [u8])) {
        let Some(bytes) = self.buffer.get_mut(..row.len()) else { return produce(row) };
        self.ahead.fetch_ends_after(row);
        produce(bytes);
        let (head, lines, tail) = bytemuck::pod_align_to_mut::<u8, Line>(row);
        let (first, rest) = bytes.split_at(head.len());
        let (middle, last) = rest.split_at(size_of_val(lines));
        head.copy_from_slice(first);
        for (line, bytes) in lines.iter_mut().zip(middle.as_chunks().0) {
            // SAFETY: dropping `self` is the fence, and the caller vouches for the time until then.
            unsafe { line.store(bytes) };
        }
        tail.copy_from_slice(last);
    }
}

#[cfg(target_arch = "x86_64")]
impl Drop for RowsPastCache {
    fn drop(&mut self) {
        // SAFETY: every x86-64 processor has the instruction.
        unsafe { std::arch::x86_64::_mm_sfence() }
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; CACHE_LINE]);

// SAFETY: it is bytes without padding.
unsafe impl bytemuck::Zeroable for Line {}
// SAFETY: it is bytes without padding.
unsafe impl bytemuck::Pod for Line {}

impl Line {
    /// # Safety
    /// This thread must run a store fence before anything touches the line again.
    #[inline(always)]
    unsafe fn store(&mut self, bytes: &[u8; CACHE_LINE]) {
        #[cfg(target_arch = "x86_64")]
        for (index, part) in bytes.as_chunks::<16>().0.iter().enumerate() {
            use std::arch::x86_64::{__m128i, _mm_stream_si128};
            // SAFETY: the place is aligned and within the line, and every x86-64 processor has the instruction.
            unsafe { _mm_stream_si128((&raw mut *self).cast::<__m128i>().add(index), bytemuck::cast(*part)) };
        }
        #[cfg(not(target_arch = "x86_64"))]
        self.0.copy_from_slice(bytes);
    }
}
