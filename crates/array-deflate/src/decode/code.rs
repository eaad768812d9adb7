//! A canonical Huffman code, from its lengths (RFC 1951, 3.2.2).

use super::Damage;
use super::bits::Bits;
use crate::alphabet::{FIXED_MAIN, MAX_CODE_BITS, count_lengths, first_codes, reversed};

pub(super) struct Code {
    counts: [u16; MAX_CODE_BITS + 1],
    firsts: [u32; MAX_CODE_BITS + 1],
    /// Where the symbols of each length start in `symbols`.
    starts: [u16; MAX_CODE_BITS + 1],
    /// In the order of their codes.
    symbols: [u16; FIXED_MAIN.len()],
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

    /// Fills `table`, which is indexed by the next bits of the stream. `entry` gets a symbol and its code's length.
    /// Where the code is longer than the index, the entry is `other`.
    #[inline]
    pub fn tabulate<E: Copy, const N: usize>(&self, table: &mut [E; N], other: E, entry: impl Fn(usize, u8) -> E) {
        table[0] = other;
        for length in 1..=N.ilog2() as usize {
            // One more bit of index changes nothing for the shorter codes.
            table.copy_within(..1 << (length - 1), 1 << (length - 1));
            let symbols = &self.symbols[self.starts[length].into()..][..self.counts[length].into()];
            for (code, &symbol) in (self.firsts[length]..).zip(symbols) {
                table[usize::from(reversed(code, length))] = entry(symbol.into(), length as u8);
            }
        }
    }
}
