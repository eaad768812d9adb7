//! The header of a block with codes of its own (RFC 1951, 3.2.7).

use super::bits::Bits;
use super::huffman::{self, Word};
use crate::alphabet::{FIRST_LENGTH, HEADER_ORDER, REPEAT_LAST, REPEATS};

const MAX_OWN_BITS: usize = 7;

pub(super) struct Header {
    main_count: usize,
    distance_count: usize,
    /// The header's own symbols, each with the value of its extra bits.
    items: Vec<(u8, u8)>,
    own_lengths: [u8; HEADER_ORDER.len()],
}

impl Header {
    pub fn new(main: &[u8], distances: &[u8]) -> Self {
        let used = |lengths: &[u8]| lengths.iter().rposition(|&length| length > 0).map_or(0, |last| last + 1);
        let (main_count, distance_count) = (used(main), used(distances));
        let items = shorten(&[&main[..main_count], &distances[..distance_count]].concat());
        let mut counts = [0; HEADER_ORDER.len()];
        items.iter().for_each(|&(symbol, _)| counts[usize::from(symbol)] += 1);
        Self { main_count, distance_count, items, own_lengths: huffman::lengths(&counts, MAX_OWN_BITS) }
    }

    pub fn bits(&self) -> usize {
        let item_bits = |&(symbol, _): &(u8, u8)| self.own_lengths[usize::from(symbol)] + extra_bits(symbol);
        5 + 5 + 4 + 3 * self.own_count() + self.items.iter().map(item_bits).map(usize::from).sum::<usize>()
    }

    pub fn write(&self, bits: &mut Bits<'_>) {
        bits.put((self.main_count - FIRST_LENGTH) as u64, 5);
        bits.put(self.distance_count as u64 - 1, 5);
        bits.put(self.own_count() as u64 - 4, 4);
        HEADER_ORDER[..self.own_count()].iter().for_each(|&symbol| bits.put(self.own_lengths[symbol].into(), 3));
        let words: [Word; HEADER_ORDER.len()] = huffman::words(&self.own_lengths);
        for &(symbol, extra) in &self.items {
            let word = words[usize::from(symbol)];
            bits.put(u64::from(word.value) | u64::from(extra) << word.bits, word.bits + u32::from(extra_bits(symbol)));
        }
    }

    fn own_count(&self) -> usize {
        HEADER_ORDER.iter().rposition(|&symbol| self.own_lengths[symbol] > 0).map_or(0, |last| last + 1).max(4)
    }
}

fn extra_bits(symbol: u8) -> u8 {
    usize::from(symbol).checked_sub(REPEAT_LAST).map_or(0, |repeat| REPEATS[repeat].extra_bits)
}

/// Replaces runs of equal lengths by the symbols that repeat.
fn shorten(lengths: &[u8]) -> Vec<(u8, u8)> {
    let mut items = Vec::with_capacity(lengths.len());
    for run in lengths.chunk_by(|a, b| a == b) {
        let (length, mut left) = (run[0], run.len());
        if length > 0 {
            items.push((length, 0));
            left -= 1;
        }
        for &repeat in if length == 0 { &[2, 1][..] } else { &[0] } {
            let least = usize::from(REPEATS[repeat].base);
            while left >= least {
                let extra = (left - least).min((1 << REPEATS[repeat].extra_bits) - 1);
                items.push(((REPEAT_LAST + repeat) as u8, extra as u8));
                left -= least + extra;
            }
        }
        items.extend(std::iter::repeat_n((length, 0), left));
    }
    items
}
