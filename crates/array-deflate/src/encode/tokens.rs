//! Literals and matches before they have codes, and how often each symbol occurs.

use crate::alphabet::{DISTANCES, END_OF_BLOCK, FIRST_LENGTH, LENGTHS, MAIN_SYMBOLS, MAX_MATCH, MIN_MATCH, Span};

/// A literal or a match, in a form that lets both be counted and written without a branch. From the lowest bit up:
///
/// | field | literal | match |
/// | --- | --- | --- |
/// | head, 9 bits | the byte | 256 + length - 3 |
/// | tail, 5 bits | 30, which gets an empty code | the distance's symbol |
/// | extra | 0 | the distance's extra bits |
#[derive(Clone, Copy)]
pub(super) struct Token(u32);

impl Token {
    const TAIL_SHIFT: u32 = 9;
    const EXTRA_SHIFT: u32 = 14;
    /// The number of heads: one for each literal, then one for each length.
    pub const HEADS: usize = 512;
    /// The number of tails: one for each distance symbol, then one that all literals share.
    pub const TAILS: usize = 32;

    #[inline(always)]
    pub fn literal(byte: u8) -> Self {
        Self((DISTANCES.len() as u32) << Self::TAIL_SHIFT | u32::from(byte))
    }

    #[inline(always)]
    pub fn of_match(length: usize, distance: usize) -> Self {
        // Each power of two has two symbols, which differ in the bit below the highest (RFC 1951, 3.2.5).
        let from_zero = distance as u32 - 1;
        let extra_bits = (from_zero | 2).ilog2() - 1;
        let symbol = 2 * extra_bits + (from_zero >> extra_bits);
        let extra = from_zero & ((1 << extra_bits) - 1);
        Self(extra << Self::EXTRA_SHIFT | symbol << Self::TAIL_SHIFT | (256 + length - MIN_MATCH) as u32)
    }

    #[inline(always)]
    pub fn head(self) -> usize {
        self.0 as usize % Self::HEADS
    }

    #[inline(always)]
    pub fn tail(self) -> usize {
        (self.0 >> Self::TAIL_SHIFT) as usize % Self::TAILS
    }

    /// The extra bits of the distance.
    #[inline(always)]
    pub fn extra(self) -> u32 {
        self.0 >> Self::EXTRA_SHIFT
    }
}

/// For each length symbol: its number, its base and extra bits, and the heads of the lengths that it stands for.
pub(super) fn length_heads() -> impl Iterator<Item = (usize, Span, std::ops::Range<usize>)> {
    let head = |length: usize| 256 + length - MIN_MATCH;
    LENGTHS.iter().enumerate().map(move |(index, &span)| {
        let end = LENGTHS.get(index + 1).map_or(MAX_MATCH + 1, |next| next.base.into());
        (FIRST_LENGTH + index, span, head(span.base.into())..head(end))
    })
}

/// How often each symbol occurs in a block.
pub(super) struct Counts {
    pub main: [u32; MAIN_SYMBOLS],
    pub distances: [u32; DISTANCES.len()],
    estimate: f32,
}

impl Counts {
    fn new(mut main: [u32; MAIN_SYMBOLS], distances: [u32; DISTANCES.len()]) -> Self {
        main[END_OF_BLOCK] = 1;
        let used = main.iter().chain(&distances).filter(|&&count| count > 0).count();
        // A header takes about three bits for each symbol that has a code.
        let header = 100.0 + 3.0 * used as f32;
        Self { main, distances, estimate: header + entropy(&main) + entropy(&distances) }
    }

    pub fn of(tokens: &[Token]) -> Self {
        // With two sets, an increment seldom waits for the one before.
        let mut heads = [[0u32; Token::HEADS]; 2];
        let mut tails = [[0u32; Token::TAILS]; 2];
        let mut count = |set: usize, token: &Token| {
            heads[set][token.head()] += 1;
            tails[set][token.tail()] += 1;
        };
        let (pairs, odd) = tokens.as_chunks();
        for [first, second] in pairs {
            count(0, first);
            count(1, second);
        }
        odd.iter().for_each(|token| count(0, token));
        let head_count = |head: usize| heads[0][head] + heads[1][head];
        let mut main = std::array::from_fn(head_count);
        length_heads().for_each(|(symbol, _, heads)| main[symbol] = heads.map(head_count).sum());
        Self::new(main, std::array::from_fn(|tail| tails[0][tail] + tails[1][tail]))
    }

    pub fn joined(&self, other: &Self) -> Self {
        Self::new(
            std::array::from_fn(|symbol| self.main[symbol] + other.main[symbol]),
            std::array::from_fn(|symbol| self.distances[symbol] + other.distances[symbol]),
        )
    }

    /// About the bits of the codes, and of the header that describes them.
    pub fn estimate(&self) -> f32 {
        self.estimate
    }

    pub fn bits_per_byte(&self, bytes: usize) -> f32 {
        (self.estimate + self.extra_bits() as f32) / bytes as f32
    }

    /// The bits of the symbols in codes of these lengths.
    pub fn code_bits(&self, main: &[u8], distances: &[u8]) -> usize {
        let codes = self.main.iter().zip(main).chain(self.distances.iter().zip(distances));
        codes.map(|(&count, &bits)| count as usize * usize::from(bits)).sum()
    }

    pub fn extra_bits(&self) -> usize {
        let spans = self.main[FIRST_LENGTH..].iter().zip(&LENGTHS).chain(self.distances.iter().zip(&DISTANCES));
        spans.map(|(&count, span)| count as usize * usize::from(span.extra_bits)).sum()
    }
}

/// The bits that an ideal code needs for symbols with these counts.
pub(super) fn entropy(counts: &[u32]) -> f32 {
    let total = log2(counts.iter().sum());
    counts.iter().map(|&count| count as f32 * (total - log2(count))).sum()
}

/// A logarithm that is right to within 0.001. Unlike the library's, it is the same on every platform, so the output is
/// too.
#[inline(always)]
pub(super) fn log2(count: u32) -> f32 {
    // A float's exponent is the whole part, and a polynomial of its mantissa gives the rest.
    let bits = (count as f32).to_bits();
    let fraction = (bits & 0x7f_ffff) as f32 / (1 << 23) as f32;
    ((bits >> 23) as f32 - 127.0) + fraction + fraction * (1.0 - fraction) * (0.4229 - 0.1561 * fraction)
}
