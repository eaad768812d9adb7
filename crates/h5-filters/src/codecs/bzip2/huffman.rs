//! One of a block's Huffman codes. It is canonical, and its words are read from the highest bit down.

use array_core::Result;
use array_core::internal::{ensure, error};

use crate::codecs::bit_reader::BitReader;

const MAX_BITS: u32 = 20;
const INDEX_BITS: u32 = 10;

#[derive(Clone, Copy, Default)]
struct Word {
    symbol: u16,
    bits: u16,
}

pub(super) struct Code {
    /// For each pattern of the next bits, the word that it starts with. A longer word has no bits here.
    short: [Word; 1 << INDEX_BITS],
    /// The other words in the order of their codes, each with the first pattern of [`MAX_BITS`] after its own.
    long: Vec<(u32, Word)>,
}

impl Code {
    /// Reads the lengths of `count` words. Each is told by steps up or down from the one before.
    pub(super) fn read(bits: &mut BitReader<'_>, count: usize) -> Result<Self> {
        let mut length = bits.take(5);
        let mut words = Vec::with_capacity(count);
        while words.len() < count {
            ensure!((1..=MAX_BITS).contains(&length), Corrupt, "a code word has {length} bits");
            match bits.take(1) {
                0 => words.push(Word { symbol: words.len() as u16, bits: length as u16 }),
                _ => length = length + 1 - 2 * bits.take(1),
            }
        }
        words.sort_by_key(|word| word.bits);
        let mut code = Self { short: [Word::default(); _], long: Vec::new() };
        let mut end = 0;
        for word in words {
            let start = end;
            end += 1 << (MAX_BITS - u32::from(word.bits));
            ensure!(end <= 1 << MAX_BITS, Corrupt, "a block's code lengths make no Huffman code");
            let index = |pattern: u32| (pattern >> (MAX_BITS - INDEX_BITS)) as usize;
            match u32::from(word.bits) {
                ..=INDEX_BITS => code.short[index(start)..index(end)].fill(word),
                _ => code.long.push((end, word)),
            }
        }
        Ok(code)
    }

    /// Takes one symbol.
    #[inline(always)]
    pub(super) fn take(&self, bits: &mut BitReader<'_>) -> Result<usize> {
        let ahead = bits.peek(MAX_BITS);
        let mut word = self.short[(ahead >> (MAX_BITS - INDEX_BITS)) as usize];
        if word.bits == 0 {
            word = self.long_word(ahead)?;
        }
        bits.skip(word.bits.into());
        Ok(word.symbol.into())
    }

    #[cold]
    fn long_word(&self, pattern: u32) -> Result<Word> {
        let found = self.long.get(self.long.partition_point(|&(end, _)| end <= pattern));
        found.map(|&(_, word)| word).ok_or_else(|| error!(Corrupt, "a code stands for no symbol"))
    }
}
