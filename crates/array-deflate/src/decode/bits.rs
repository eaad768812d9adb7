//! The input as bits, the lowest of each byte first (RFC 1951, 3.1.1).

use crate::alphabet::Span;

/// Zeros follow the input, so a step reads all that it needs and asks once whether that was there.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    pub bytes: &'a [u8],
    pub position: u64,
}

impl<'a> Bits<'a> {
    /// At least the next 57 bits, unless the end is near.
    #[inline(always)]
    fn word(&self) -> Option<u64> {
        let start = (self.position / 8) as usize;
        Some(u64::from_le_bytes(*self.bytes.get(start..start + 8)?.first_chunk()?) >> (self.position % 8))
    }

    #[inline(always)]
    pub fn peek(&self) -> u64 {
        self.word().unwrap_or_else(|| last_bits(self.rest(), self.position % 8))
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

    /// The input from the byte that holds the position on.
    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get((self.position / 8) as usize..).unwrap_or_default()
    }

    pub fn is_past_end(&self) -> bool {
        self.position > 8 * self.bytes.len() as u64
    }
}

#[cold]
#[inline(never)]
fn last_bits(bytes: &[u8], skipped: u64) -> u64 {
    bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)) >> skipped
}

/// The next bits, held in a register for the inner loops. Where a refill loads from is known since the refill before,
/// so the load never waits for a look-up.
pub(super) struct Held<'a> {
    bytes: &'a [u8],
    pub word: u64,
    /// Modulo 64, the valid bits of the word. They end where the byte `next` starts.
    count: u64,
    next: usize,
}

impl<'a> Held<'a> {
    /// The fewest valid bits after a refill.
    pub const BITS: usize = 56;

    /// `None` near the end of the input.
    #[inline(always)]
    pub fn of(bits: &Bits<'a>) -> Option<Self> {
        let next = (bits.position / 8) as usize + Self::BITS / 8;
        let count = Self::BITS as u64 - bits.position % 8;
        Some(Self { bytes: bits.bytes, word: bits.word()?, count, next })
    }

    /// Returns false near the end of the input.
    #[inline(always)]
    pub fn refill(&mut self) -> bool {
        let Some(fresh) = self.bytes.get(self.next..self.next + 8).and_then(<[u8]>::first_chunk) else { return false };
        // Beyond the valid bits the word has zeros, or the very bits that come in.
        self.word |= u64::from_le_bytes(*fresh) << (self.count % 64);
        self.next += (!self.count % 64 / 8) as usize;
        self.count |= Self::BITS as u64;
        true
    }

    /// The count is taken modulo 64, as the processor's shifts take it.
    #[inline(always)]
    pub fn skip(&mut self, count: u32) {
        self.word = self.word.wrapping_shr(count);
        self.count = self.count.wrapping_sub(count.into());
    }

    pub fn position(&self) -> u64 {
        8 * self.next as u64 - self.count % 64
    }
}

#[inline(always)]
pub(super) fn low_bits(word: u64, count: u8) -> u64 {
    word & (1u64.wrapping_shl(count.into()) - 1)
}
