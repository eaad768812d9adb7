//! The symbols of a deflate stream and what they stand for (RFC 1951, 3.2.2 to 3.2.7).

pub(super) const MIN_MATCH: usize = 3;
/// The most bytes that one symbol stands for.
pub const MAX_MATCH: usize = 258;
pub(super) const MAX_CODE_BITS: usize = 15;

/// The main alphabet has the 256 literals, this symbol, and then the lengths.
pub(super) const END_OF_BLOCK: usize = 256;
pub(super) const FIRST_LENGTH: usize = 257;
pub(super) const MAIN_SYMBOLS: usize = FIRST_LENGTH + LENGTHS.len();

/// The kinds of block.
pub(super) const STORED: u64 = 0;
pub(super) const FIXED: u64 = 1;
pub(super) const DYNAMIC: u64 = 2;

/// A symbol that stands for `base` plus the number in the `extra_bits` after its code.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub base: u16,
    pub extra_bits: u8,
}

pub(super) const LENGTHS: [Span; 29] = {
    let mut lengths = spans(MIN_MATCH as u16, 4);
    lengths[28] = Span { base: MAX_MATCH as u16, extra_bits: 0 };
    lengths
};

pub(super) const DISTANCES: [Span; 30] = spans(1, 2);

/// Adjoining spans, of which `group` in a row have the same width. The first two groups have no extra bits.
const fn spans<const N: usize>(first: u16, group: usize) -> [Span; N] {
    let mut spans = [Span { base: first, extra_bits: 0 }; N];
    let mut index = 1;
    while index < N {
        let base = spans[index - 1].base + (1 << spans[index - 1].extra_bits);
        spans[index] = Span { base, extra_bits: (index / group).saturating_sub(1) as u8 };
        index += 1;
    }
    spans
}

/// The alphabet of a block's header has the code lengths, and then these three ways to repeat one.
pub(super) const REPEAT_LAST: usize = 16;
pub(super) const REPEATS: [Span; 3] =
    [Span { base: 3, extra_bits: 2 }, Span { base: 3, extra_bits: 3 }, Span { base: 11, extra_bits: 7 }];

/// The order in which a header gives the code lengths of its own alphabet.
pub(super) const HEADER_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// The code lengths of a fixed block. Each code has two symbols that must not occur.
pub(super) const FIXED_DISTANCE: [u8; 32] = [5; 32];
pub(super) const FIXED_MAIN: [u8; 288] = {
    let mut lengths = [8; 288];
    let mut symbol = 144;
    while symbol < 280 {
        lengths[symbol] = if symbol < END_OF_BLOCK { 9 } else { 7 };
        symbol += 1;
    }
    lengths
};

/// How many codes there are of each length, but for length zero.
pub(super) fn count_lengths(lengths: &[u8]) -> [u16; MAX_CODE_BITS + 1] {
    let mut counts = [0; MAX_CODE_BITS + 1];
    lengths.iter().for_each(|&length| counts[usize::from(length)] += 1);
    counts[0] = 0;
    counts
}

/// The first code of each length. Within a length, codes count up in the order of the symbols.
pub(super) fn first_codes(counts: &[u16; MAX_CODE_BITS + 1]) -> [u32; MAX_CODE_BITS + 1] {
    let mut firsts = [0; MAX_CODE_BITS + 1];
    for length in 1..=MAX_CODE_BITS {
        firsts[length] = (firsts[length - 1] + u32::from(counts[length - 1])) << 1;
    }
    firsts
}

/// A code is written from its highest bit down, and all else from the lowest up.
#[inline]
pub(super) fn reversed(code: u32, bits: usize) -> u16 {
    // x86 has no instruction for this, and two look-ups are quicker than the dozen that stand in for one.
    const BYTES: [u8; 256] = {
        let mut bytes = [0; 256];
        let mut byte = 0;
        while byte < bytes.len() {
            bytes[byte] = (byte as u8).reverse_bits();
            byte += 1;
        }
        bytes
    };
    u16::from_be_bytes((code as u16).to_le_bytes().map(|byte| BYTES[usize::from(byte)])) >> (16 - bits)
}
