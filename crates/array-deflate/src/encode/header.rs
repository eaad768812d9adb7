//! The header of a block with codes of its own (RFC 1951, 3.2.7).

use super::bits::Bits;
use super::huffman::{self, Word};
use crate::alphabet::{FIRST_LENGTH, HEADER_ORDER, REPEAT_LAST, REPEATS};

/// The widths of the fields that count the three kinds of code lengths, and of a length in the header's own code.
const MAIN_COUNT_BITS: u32 = 5;
const DISTANCE_COUNT_BITS: u32 = 5;
const OWN_COUNT_BITS: u32 = 4;
const OWN_LENGTH_BITS: u32 = 3;
const MIN_OWN_COUNT: usize = 4;

/// Positions in [`REPEATS`].
const SAME_AGAIN: usize = 0;
const FEW_ZEROS: usize = 1;
const MANY_ZEROS: usize = 2;

const MAX_OWN_BITS: usize = 7;

pub(super) struct Header {
    main_count: usize,
    distance_count: usize,
    /// The header's own symbols, each with the value of its extra bits.
    items: Vec<(u8, u8)>,
    /// The lengths of the code in which `items` are written.
    own_lengths: [u8; HEADER_ORDER.len()],
}

impl Header {
    pub fn new(main: &[u8], distances: &[u8]) -> Self {
        let used = |lengths: &[u8]| lengths.iter().rposition(|&length| length > 0).map_or(0, |last| last + 1);
        let main_count = used(main);
        let distance_count = used(distances);
        let items = shorten(&[&main[..main_count], &distances[..distance_count]].concat());
        let mut counts = [0; HEADER_ORDER.len()];
        items.iter().for_each(|&(symbol, _)| counts[usize::from(symbol)] += 1);
        Self { main_count, distance_count, items, own_lengths: huffman::lengths(&counts, MAX_OWN_BITS) }
    }

    pub fn bits(&self) -> usize {
        let item_bits = |&(symbol, _): &(u8, u8)| self.own_lengths[usize::from(symbol)] + extra_bits(symbol);
        let counts = (MAIN_COUNT_BITS + DISTANCE_COUNT_BITS + OWN_COUNT_BITS) as usize;
        counts
            + OWN_LENGTH_BITS as usize * self.own_count()
            + self.items.iter().map(item_bits).map(usize::from).sum::<usize>()
    }

    pub fn write(&self, bits: &mut Bits<'_>) {
        bits.put((self.main_count - FIRST_LENGTH) as u64, MAIN_COUNT_BITS);
        bits.put(self.distance_count as u64 - 1, DISTANCE_COUNT_BITS);
        bits.put((self.own_count() - MIN_OWN_COUNT) as u64, OWN_COUNT_BITS);
        HEADER_ORDER[..self.own_count()]
            .iter()
            .for_each(|&symbol| bits.put(self.own_lengths[symbol].into(), OWN_LENGTH_BITS));
        let words: [Word; HEADER_ORDER.len()] = huffman::words(&self.own_lengths);
        for &(symbol, extra) in &self.items {
            let word = words[usize::from(symbol)];
            bits.put(u64::from(word.value) | u64::from(extra) << word.bits, word.bits + u32::from(extra_bits(symbol)));
        }
    }

    fn own_count(&self) -> usize {
        HEADER_ORDER
            .iter()
            .rposition(|&symbol| self.own_lengths[symbol] > 0)
            .map_or(0, |last| last + 1)
            .max(MIN_OWN_COUNT)
    }
}

fn extra_bits(symbol: u8) -> u8 {
    usize::from(symbol).checked_sub(REPEAT_LAST).map_or(0, |repeat| REPEATS[repeat].extra_bits)
}

/// Replaces runs of equal lengths by the symbols that repeat.
fn shorten(lengths: &[u8]) -> Vec<(u8, u8)> {
    let mut items = Vec::with_capacity(lengths.len());
    for run in lengths.chunk_by(|a, b| a == b) {
        let length = run[0];
        let mut left = run.len();
        if length > 0 {
            items.push((length, 0));
            left -= 1;
        }
        for &repeat in if length == 0 { &[MANY_ZEROS, FEW_ZEROS][..] } else { &[SAME_AGAIN] } {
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
