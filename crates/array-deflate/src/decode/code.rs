//! A canonical Huffman code, from its lengths (RFC 1951, 3.2.2).

use super::Damage;
use super::bits::Bits;
use crate::alphabet::{FIXED_MAIN, MAX_CODE_BITS, count_lengths, first_codes, reversed};

pub(super) struct Code {
    counts: [u16; MAX_CODE_BITS + 1],
    firsts: [u32; MAX_CODE_BITS + 1],
    /// Where the symbols of each length start in `symbols`.
    starts: [u16; MAX_CODE_BITS + 1],
    /// The symbols, in the order of their codes.
    symbols: [u16; FIXED_MAIN.len()],
}

/// A symbol's code word.
#[derive(Clone, Copy)]
pub(super) struct Word {
    pub symbol: usize,
    pub bits: u8,
    /// The bits of the code, in the order in which the stream has them.
    pub pattern: usize,
}

impl Code {
    pub const EMPTY: Self = Self { counts: [0; _], firsts: [0; _], starts: [0; _], symbols: [0; _] };

    /// Like zlib, this accepts unused bit patterns only in a code of one symbol or none.
    pub fn new(lengths: &[u8]) -> Result<Self, Damage> {
        let counts = count_lengths(lengths);
        let mut code = Self { counts, firsts: first_codes(&counts), ..Self::EMPTY };
        let used = code.firsts[MAX_CODE_BITS] + u32::from(counts[MAX_CODE_BITS]);
        if used != 1 << MAX_CODE_BITS && (counts[1] > 1 || counts[2..].iter().any(|&count| count > 0)) {
            return Err(Damage("a block's code lengths make no Huffman code"));
        }
        for length in 1..=MAX_CODE_BITS {
            code.starts[length] = code.starts[length - 1] + counts[length - 1];
        }
        let mut next = code.starts;
        for (symbol, &length) in lengths.iter().enumerate().filter(|(_, length)| **length > 0) {
            code.symbols[usize::from(next[usize::from(length)])] = symbol as u16;
            next[usize::from(length)] += 1;
        }
        Ok(code)
    }

    /// Takes one symbol.
    #[inline]
    pub fn take(&self, bits: &mut Bits<'_>) -> Result<usize, Damage> {
        let ahead = u32::from(reversed(bits.peek() as u32, 16));
        for length in 1..=MAX_CODE_BITS {
            let rank = (ahead >> (16 - length)).wrapping_sub(self.firsts[length]);
            if rank < self.counts[length].into() {
                bits.position += length as u64;
                return Ok(self.symbols[usize::from(self.starts[length]) + rank as usize].into());
            }
        }
        bits.position += 1;
        Err(Damage("a code stands for no symbol"))
    }

    /// The words of up to `max_bits`.
    #[inline]
    pub fn words(&self, max_bits: u8) -> impl Iterator<Item = Word> {
        (1..max_bits + 1).flat_map(|bits| self.words_of(bits))
    }

    #[inline]
    fn words_of(&self, bits: u8) -> impl Iterator<Item = Word> {
        let length = usize::from(bits);
        let symbols = &self.symbols[self.starts[length].into()..][..self.counts[length].into()];
        let codes = (self.firsts[length]..).zip(symbols);
        codes.map(move |(code, &symbol)| Word { symbol: symbol.into(), bits, pattern: reversed(code, length).into() })
    }

    /// Fills `table`, which is indexed by the next bits of the stream. `entry` gets a symbol and its code's length.
    /// Where the code is longer than the index, the entry is `other`.
    #[inline]
    pub fn tabulate<E: Copy, const N: usize>(&self, table: &mut [E; N], other: E, entry: impl Fn(usize, u8) -> E) {
        table[0] = other;
        for bits in 1..=N.ilog2() as u8 {
            // One more bit of index changes nothing for the shorter codes.
            table.copy_within(..1 << (bits - 1), 1 << (bits - 1));
            self.words_of(bits).for_each(|word| table[word.pattern] = entry(word.symbol, bits));
        }
    }
}
