//! Finds the stretches that deflate cannot shrink.
//!
//! After a shuffle, the low byte planes of measured data are noise, and deflate spends most of its time on them for
//! nothing. Deflate gains in two ways, from uneven byte frequencies and from repeats, so both are estimated.

use std::ops::Range;

use super::tokens::entropy;
use crate::WINDOW;
use crate::hash::hash_word;

/// About the length of one of deflate's blocks on noise.
const STRETCH: usize = 16 << 10;
/// Bytes that are enough to tell that a stretch is far from noise.
const GLANCE: usize = 1 << 10;
/// The share of a stretch that may be given away.
const NEGLIGIBLE_GAIN: f32 = 0.012;
/// One position in this many is tested for a repeat.
const SAMPLING: u8 = 32;
/// Beyond this distance, a repeat of only three bytes saves next to nothing.
const NEAR: usize = 1 << 10;
/// The positions that are sampled together.
const GROUP: usize = u64::BITS as usize;

/// The noisy ranges of `input` from `start` on, in order and not touching.
pub(super) fn find(input: &[u8], start: usize) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    let mut repeats = None;
    for (at, stretch) in (start..).step_by(STRETCH).zip(input[start..].chunks(STRETCH)) {
        if stretch.len() < 4 * GLANCE || frequency_gain(&stretch[..GLANCE]) > 4.0 * NEGLIGIBLE_GAIN {
            continue;
        }
        let range = at..at + stretch.len();
        let allowance = NEGLIGIBLE_GAIN - frequency_gain(stretch);
        if allowance > 0.0 && repeats.get_or_insert_with(Repeats::new).gain(input, range.clone()) < allowance {
            match found.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => found.push(range),
            }
        }
    }
    found
}

/// The share of `bytes` that an ideal code for single bytes would save.
fn frequency_gain(bytes: &[u8]) -> f32 {
    let mut counts = [0u32; 256];
    for &byte in bytes {
        counts[usize::from(byte)] += 1;
    }
    let total = bytes.len() as f32;
    let bits = entropy(&counts);
    // A sample of pure noise looks uneven by this much (the Miller-Madow correction).
    let bias = 255.0 / 2.0 * std::f32::consts::LOG2_E;
    (1.0 - (bits + bias) / (8.0 * total)).max(0.0)
}

/// Where sampled triples of bytes, the shortest matches, were last seen. The sample is chosen by content and not by
/// position, so that a repeat is sampled at the same places as its original, whatever the distance between them.
struct Repeats {
    /// Indexed by the hash of a triple: its bytes and the next one, and the position up to which it can be matched.
    seen: Vec<(u32, usize)>,
    scanned: usize,
}

impl Repeats {
    const HASH_BITS: u32 = 12;

    fn new() -> Self {
        Self { seen: vec![(0, 0); 1 << Self::HASH_BITS], scanned: 0 }
    }

    /// The share of `range` that matches would save. A match of n bytes repeats n - 2 triples, and saves about as many
    /// bytes.
    fn gain(&mut self, input: &[u8], range: Range<usize>) -> f32 {
        self.scan(input, self.scanned.max(range.start.saturating_sub(WINDOW))..range.start);
        self.scanned = range.end;
        self.scan(input, range.clone()) as f32 * f32::from(SAMPLING) / range.len() as f32
    }

    fn scan(&mut self, input: &[u8], range: Range<usize>) -> usize {
        let mut hits = 0;
        for (start, group) in range.clone().step_by(GROUP).zip(input[range].windows(GROUP + 3).step_by(GROUP)) {
            let mut sampled = sample(group);
            while sampled != 0 {
                let at = sampled.trailing_zeros() as usize;
                sampled &= sampled - 1;
                let word = u32::from_le_bytes([group[at], group[at + 1], group[at + 2], group[at + 3]]);
                let slot = &mut self.seen[hash_word(word << 8, Self::HASH_BITS)];
                let reach = if slot.0 == word { slot.1 } else { slot.1.saturating_sub(WINDOW - NEAR) };
                hits += usize::from(slot.0 << 8 == word << 8 && start + at <= reach);
                *slot = (word, start + at + WINDOW);
            }
        }
        hits
    }
}

/// A bit for each of the first [`GROUP`] bytes that is in the sample: those with one arbitrary remainder.
fn sample(group: &[u8]) -> u64 {
    let flags: [u8; GROUP] = std::array::from_fn(|at| u8::from(group[at] % SAMPLING == 11));
    // The product gathers the lowest bit of each byte in its highest byte.
    let gather = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |mask, flags| mask << 8 | gather(flags))
}
