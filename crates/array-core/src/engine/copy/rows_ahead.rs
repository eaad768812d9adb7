//! Has the processor fetch a chunk's rows of an array before they are copied.

#![allow(unsafe_code)]

pub(super) const CACHE_LINE: usize = 64;

/// In longer rows the processor looks ahead by itself.
pub(super) const LONGEST_ROW: usize = 2048;

/// A chunk with shorter rows is done before a fetch would arrive. There, the fetch is for the chunks that come next,
/// which lie [`SIDEWAYS_BYTES`] further along the same row of the array.
const SHORTEST_ROW: usize = 2 * CACHE_LINE;
const SIDEWAYS_BYTES: usize = 4 * CACHE_LINE;

/// About what memory delivers while one request is under way.
const LEAD_BYTES: usize = 2048;

/// A chunk's rows lie far apart in the array, and each would otherwise start with a wait for memory.
#[derive(Default)]
pub(super) struct RowsAhead {
    /// The address of the row before this one.
    last_row: usize,
}

impl RowsAhead {
    #[inline]
    pub(super) fn fetch_after(&mut self, row: &[u8]) {
        if row.len() < SHORTEST_ROW {
            fetch(row.as_ptr().wrapping_add(SIDEWAYS_BYTES));
        } else if row.len() <= LONGEST_ROW {
            let later = self.later_than(row);
            (0..row.len() + CACHE_LINE).step_by(CACHE_LINE).for_each(|at| fetch(later.wrapping_add(at)));
        }
    }

    /// Fetches only the lines that a later row shares with its neighbours.
    #[inline]
    pub(super) fn fetch_ends_after(&mut self, row: &[u8]) {
        let later = self.later_than(row);
        [later, later.wrapping_add(row.len())].into_iter().filter(|end| end.addr() % CACHE_LINE > 0).for_each(fetch);
    }

    /// The address of a row that will be copied soon, if the rows go on at the distance of the last two.
    #[inline]
    fn later_than(&mut self, row: &[u8]) -> *const u8 {
        let address = row.as_ptr().addr();
        let distance = address.wrapping_sub(self.last_row);
        self.last_row = address;
        // About `LEAD_BYTES / row.len()`, without the cost of a division. The `| 1` is for an empty row.
        let rows_ahead = LEAD_BYTES >> (row.len() | 1).ilog2();
        row.as_ptr().wrapping_add(distance.wrapping_mul(rows_ahead))
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn fetch(address: *const u8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 processor has the instruction, which is a hint and accepts any address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}

#[cfg(not(target_arch = "x86_64"))]
fn fetch(_: *const u8) {}
