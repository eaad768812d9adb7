//! Writes to the output with one check of the room for a few literals and a match. With a check for each store,
//! decoding takes a third longer.

#![allow(unsafe_code)]

use super::Output;
use crate::alphabet::MAX_MATCH;

/// The sizes of the steps in which a match is copied, whatever its length.
pub(super) const SHORT: usize = 16;
const WIDE: usize = 32;

/// The most literals that are written before the match.
pub(super) const LITERALS: usize = 4;

/// What a [`Room`] may write: the literals, a match, and the rest of its last steps.
const BYTES: usize = LITERALS + MAX_MATCH + 2 * WIDE;

/// Proof that [`BYTES`] follow the position of an output, less the literals that have been written since.
pub(super) struct Room<'r, 'a> {
    output: &'r mut Output<'a>,
    literals: usize,
}

impl<'r, 'a> Room<'r, 'a> {
    #[inline(always)]
    pub fn of(output: &'r mut Output<'a>) -> Option<Self> {
        (output.position < output.bytes.len().saturating_sub(BYTES)).then_some(Self { output, literals: 0 })
    }

    #[inline(always)]
    pub fn put_literal(&mut self, byte: u8) {
        assert!(self.literals < LITERALS);
        // SAFETY: the room has space for this many literals.
        unsafe { self.store(self.output.position, [byte]) };
        self.output.position += 1;
        self.literals += 1;
    }

    /// Returns false, and writes nothing, if there can be no such match.
    #[inline(always)]
    pub fn put_match(mut self, distance: usize, length: usize) -> bool {
        let start = self.output.position;
        let Some(from) = start.checked_sub(distance) else { return false };
        // SAFETY: every step starts less than `2 * WIDE` after a place below `start + MAX_MATCH` and ends no later
        // than that, so it is within the room. Its source is no further on than itself, and not before `from`.
        unsafe {
            if length <= SHORT && length <= distance {
                self.store(start, self.load::<SHORT>(from));
            } else if length > MAX_MATCH || distance == 0 {
                return false;
            } else if distance >= WIDE {
                self.copy_in_steps::<WIDE>(distance, length);
            } else if distance >= SHORT {
                self.copy_in_steps::<SHORT>(distance, length);
            } else {
                self.repeat(distance, length);
            }
        }
        self.output.position += length;
        true
    }

    /// Writes a `leading` literal, which counts if its flag is set. Then it writes `literal`, and copies [`SHORT`] bytes
    /// to `literal_count` bytes after that; of these, `length` bytes count. The `distance` is from `literal`, and the
    /// copy has the bytes that were there before this call. Returns false, and writes nothing, if it reaches back before
    /// the start.
    #[inline(always)]
    pub fn put_step(
        mut self,
        leading: Option<(u8, bool)>,
        literal: u8,
        literal_count: u8,
        distance: usize,
        length: u8,
    ) -> bool {
        let start = self.output.position + leading.map_or(0, |(_, counts)| usize::from(counts));
        let Some(from) = start.checked_sub(distance) else { return false };
        // SAFETY: the room has space for its literals, one more, any `u8` and `SHORT` more, and the source is no further
        // on than the copy.
        unsafe {
            // The source is often the end of the last match. A load of just what one store wrote gets its bytes at
            // once. With a literal stored on top of them, it would wait until all are in the cache.
            let source = u128::from_ne_bytes(self.load(from));
            if let Some((leading, _)) = leading {
                self.store(self.output.position, [leading]);
            }
            self.store(start, [literal]);
            self.store(start + usize::from(literal_count), source.to_ne_bytes());
        }
        self.output.position = start + usize::from(length);
        true
    }

    /// # Safety
    /// The match starts within the output, and has at most [`MAX_MATCH`] bytes.
    #[inline(always)]
    unsafe fn copy_in_steps<const N: usize>(&mut self, distance: usize, length: usize) {
        let mut to = self.output.position;
        let end = self.output.position + length;
        while to < end {
            for _ in 0..2 {
                // SAFETY: the step ends less than `2 * N` after the match, and its source is before it.
                unsafe { self.store(to, self.load::<N>(to - distance)) };
                to += N;
            }
        }
    }

    /// Holds a short period in a register. Loading what was just stored would stall every step.
    ///
    /// # Safety
    /// As for [`Self::copy_in_steps`], and the period is not zero and below [`SHORT`].
    #[inline(always)]
    unsafe fn repeat(&mut self, period: usize, length: usize) {
        let mut to = self.output.position;
        let end = self.output.position + length;
        // SAFETY: the source is before the room, which is longer than a step.
        let source: [u8; SHORT] = unsafe { self.load(to - period) };
        let word = match period {
            1 => u64::from_ne_bytes([source[0]; 8]),
            2 => u64::from_ne_bytes(std::array::from_fn(|index| source[index % 2])),
            4 => u64::from_ne_bytes(std::array::from_fn(|index| source[index % 4])),
            8 => u64::from_ne_bytes(std::array::from_fn(|index| source[index])),
            _ => {
                while to < end {
                    // SAFETY: the step ends less than `SHORT` after the match.
                    unsafe { self.store(to, source) };
                    to += period;
                }
                return;
            }
        };
        while to < end {
            // SAFETY: the step ends less than `2 * WIDE` after the match.
            unsafe { self.store::<{ 2 * WIDE }>(to, bytemuck::cast([word; 2 * WIDE / 8])) };
            to += 2 * WIDE;
        }
    }

    #[inline(always)]
    unsafe fn load<const N: usize>(&self, at: usize) -> [u8; N] {
        // SAFETY: the caller has checked the range.
        unsafe { self.output.bytes.get_unchecked(at..at + N).as_ptr().cast::<[u8; N]>().read() }
    }

    #[inline(always)]
    unsafe fn store<const N: usize>(&mut self, at: usize, bytes: [u8; N]) {
        // SAFETY: the caller has checked the range.
        unsafe { self.output.bytes.get_unchecked_mut(at..at + N) }.copy_from_slice(&bytes);
    }
}
