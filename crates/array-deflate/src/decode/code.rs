//! A canonical Huffman code, from its lengths (RFC 1951, 3.2.2).

use super::Damage;
use super::bits::Bits;
use crate::alphabet::{END_OF_BLOCK, FIXED_MAIN, MAX_CODE_BITS, count_lengths, first_codes, reversed};

pub(super) struct Code {
    counts: [u16; MAX_CODE_BITS + 1],
    firsts: [u32; MAX_CODE_BITS + 1],
    /// For each length, the first code after its own, padded to 16 bits.
    ends: [u32; MAX_CODE_BITS + 1],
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
    pub const EMPTY: Self = Self { counts: [0; _], firsts: [0; _], ends: [0; _], starts: [0; _], symbols: [0; _] };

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
            code.ends[length] = (code.firsts[length] + u32::from(counts[length])) << (16 - length);
        }
        let mut next = code.starts;
        // Unused symbols go to the end, which spares a branch that is hard to guess.
        next[0] = code.starts[MAX_CODE_BITS] + counts[MAX_CODE_BITS];
        for (symbol, &length) in lengths.iter().enumerate() {
            code.symbols[usize::from(next[usize::from(length)])] = symbol as u16;
            next[usize::from(length)] += 1;
        }
        Ok(code)
    }

    /// Takes one symbol.
    #[inline]
    pub fn take(&self, bits: &mut Bits<'_>) -> Result<usize, Damage> {
        let ahead = u32::from(reversed(bits.peek() as u32, 16));
        // The codes of each length follow those of the shorter ones. Counting is quicker than a search that branches.
        let length = 1 + self.ends[1..].iter().map(|&end| usize::from(ahead >= end)).sum::<usize>();
        if length > MAX_CODE_BITS {
            bits.position += 1;
            return Err(Damage("a code stands for no symbol"));
        }
        bits.position += length as u64;
        let rank = (ahead >> (16 - length)) - self.firsts[length];
        Ok(self.symbols[usize::from(self.starts[length]) + rank as usize].into())
    }

    /// How many patterns of `index_bits` start with a literal. A symbol is about as frequent as its patterns.
    pub fn literal_patterns(&self, index_bits: u8) -> usize {
        (1..=index_bits).map(|bits| self.count_below(END_OF_BLOCK, bits) << (index_bits - bits)).sum()
    }

    /// How many symbols below `end` have words of that many `bits`.
    #[inline]
    fn count_below(&self, end: usize, bits: u8) -> usize {
        self.symbols_of(bits).iter().rposition(|&symbol| usize::from(symbol) < end).map_or(0, |last| last + 1)
    }

    /// The symbols whose words have that many `bits`. They ascend.
    #[inline]
    fn symbols_of(&self, bits: u8) -> &[u16] {
        &self.symbols[self.starts[usize::from(bits)].into()..][..self.counts[usize::from(bits)].into()]
    }

    /// The words of up to `max_bits` whose symbols are `first` or above.
    #[inline]
    pub fn words_from(&self, first: usize, max_bits: u8) -> impl Iterator<Item = Word> {
        (1..max_bits + 1).flat_map(move |bits| self.words_of(bits, self.count_below(first, bits)))
    }

    /// The words of that many `bits`, but for the first `skipped`.
    #[inline]
    fn words_of(&self, bits: u8, skipped: usize) -> impl Iterator<Item = Word> {
        let length = usize::from(bits);
        let codes = (self.firsts[length] + skipped as u32..).zip(&self.symbols_of(bits)[skipped..]);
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
            self.words_of(bits, 0).for_each(|word| table[word.pattern] = entry(word.symbol, bits));
        }
    }
}
