//! How hard the encoder searches, and what it takes a match to be worth.

use super::chains::Match;
use super::tokens::{Counts, entropy, log2};
use crate::alphabet::{END_OF_BLOCK, FIRST_LENGTH, MAX_MATCH};

const QUICK_TRIES: u32 = 4;

/// Matches of this length are so few that every level can afford a second search.
const LONG: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The candidates for one position.
    pub tries: u32,
    lazy_below: usize,
}

impl Effort {
    /// Chosen so that no kind of data gets much larger than with zlib at that level.
    pub fn of(level: u32) -> Self {
        let (tries, lazy_below) = match level {
            ..=1 => (4, 6),
            2 => (8, 8),
            3 => (14, 16),
            4 => (18, 16),
            5 => (32, 32),
            6 => (80, LONG),
            7 => (192, LONG),
            8 => (512, LONG),
            9.. => (2048, LONG),
        };
        Self { tries, lazy_below }
    }

    /// Whether the next position is searched for a better match than one of this length.
    #[inline(always)]
    pub fn is_lazy_at(&self, length: usize) -> bool {
        length < self.lazy_below || (LONG..MAX_MATCH).contains(&length)
    }

    /// What may take its place where that gives nearly the same size. The highest levels are asked for size alone.
    pub fn quicker(self) -> Option<Self> {
        (QUICK_TRIES + 1..=Self::of(6).tries).contains(&self.tries).then_some(Self { tries: QUICK_TRIES, ..self })
    }
}

/// What the last tokens say about the next. Worth is in eighths of a bit; the factors are fitted to sample arrays.
#[derive(Clone, Copy)]
pub(super) struct Prices {
    /// The worth of one more byte in a match.
    matched_byte: i32,
    /// What a match must be better by to pay for a literal before it.
    delay: i32,
    /// From further away, a match of three bytes costs more than their literals.
    pub triple_reach: usize,
    /// Whether such matches are common enough to note the triples within short matches too.
    pub wants_triples: bool,
}

impl Prices {
    fn new(bits_per_byte: f32, bits_per_literal: f32, wants_triples: bool) -> Self {
        Self {
            matched_byte: (16.0 * bits_per_byte) as i32,
            delay: (16.0 * bits_per_literal - 8.0 * bits_per_byte) as i32,
            // The floor keeps alive a code for near distances, where counters and coordinates have all their matches.
            triple_reach: 1 << ((3.0 * bits_per_literal - 9.0) as u32).clamp(9, 13),
            wants_triples,
        }
    }

    pub fn at_start() -> Self {
        Self::new(4.0, 8.0, true)
    }

    pub fn after(counts: &Counts, bytes: usize) -> Self {
        let literals = &counts.main[..END_OF_BLOCK];
        let (literal_count, token_count) = (literals.iter().sum::<u32>().max(1), counts.main.iter().sum());
        Self::new(
            counts.bits_per_byte(bytes),
            entropy(literals) / literal_count as f32 + log2(token_count) - log2(literal_count),
            counts.main[FIRST_LENGTH] > token_count / 32,
        )
    }

    /// Whether a literal and `next` are better than `found`, which starts a byte earlier.
    #[inline(always)]
    pub fn prefers(&self, next: Match, found: Match) -> bool {
        let worth = |one: Match| self.matched_byte * one.length as i32 - 8 * (one.distance | 1).ilog2() as i32;
        worth(next) > worth(found) + self.delay
    }
}
