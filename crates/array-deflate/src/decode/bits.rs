//! The input as bits, the lowest of each byte first (RFC 1951, 3.1.1).

use crate::alphabet::Span;

/// Zeros follow the input, so a step reads all that it needs and asks once whether that was there.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    pub bytes: &'a [u8],
    pub position: u64,
}

impl<'a> Bits<'a> {
    /// The fewest valid bits of a word.
    pub const WORD_BITS: usize = 57;

    /// The next bits, unless the end is near.
    #[inline(always)]
    pub fn word(&self) -> Option<u64> {
        let start = (self.position / 8) as usize;
        Some(u64::from_le_bytes(*self.bytes.get(start..start + 8)?.first_chunk()?) >> (self.position % 8))
    }

    #[inline]
    pub fn peek(&self) -> u64 {
        let last_bytes = || self.rest().iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        self.word().unwrap_or_else(|| last_bytes() >> (self.position % 8))
    }

    #[inline]
    pub fn take(&mut self, count: u8) -> u64 {
        let value = low_bits(self.peek(), count);
        self.position += u64::from(count);
        value
    }

    #[inline]
    pub fn take_span(&mut self, span: Span) -> usize {
        usize::from(span.base) + self.take(span.extra_bits) as usize
    }

    pub fn align(&mut self) {
        self.position = self.position.next_multiple_of(8);
    }

    /// From the byte of the position on.
    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get((self.position / 8) as usize..).unwrap_or_default()
    }

    pub fn is_past_end(&self) -> bool {
        self.position > 8 * self.bytes.len() as u64
    }
}

#[inline(always)]
pub(super) fn low_bits(word: u64, count: u8) -> u64 {
    word & (1u64.wrapping_shl(count.into()) - 1)
}
