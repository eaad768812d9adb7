//! How hard the encoder searches, and what it takes a match to be worth.

use super::chains::Match;
use super::tokens::{Counts, entropy, log2};
use crate::WINDOW;
use crate::alphabet::{END_OF_BLOCK, FIRST_LENGTH, MAX_MATCH};

/// The candidates of the quicker search, which replaces the full one where it does as well.
const QUICK_TRIES: u32 = 4;

/// Matches of this length are so few that every level can afford a second search.
const LONG: usize = 64;

/// Longer matches mostly span a record of a table or a padded string. There the average price of a byte says little: a
/// match that stops short of the next change costs a whole further token. So the longer of two wins.
const RECORD: usize = 12;

/// About what the codes of a match's length and distance take, apart from the distance's extra bits.
const MATCH_CODE_BITS: f32 = 8.0;

#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The candidates for one position.
    pub tries: u32,
    /// A match that is shorter than this waits to see whether a better one starts at the next byte.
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

    /// A cheaper effort to try against this one. Levels above 6 have none, since whoever picks them wants the smallest size.
    pub fn quicker(self) -> Option<Self> {
        (QUICK_TRIES + 1..=Self::of(6).tries).contains(&self.tries).then_some(Self { tries: QUICK_TRIES, ..self })
    }
}

/// Estimates of what literals and matches will cost, from those of the previous step. They are in eighths of a bit, and
/// the factors are fitted to sample arrays.
#[derive(Clone, Copy)]
pub(super) struct Prices {
    /// What a match saves for each further byte that it covers.
    matched_byte: i32,
    /// How much more a match that starts a byte later must save, to pay for the literal before it.
    delay: i32,
    /// Beyond this distance, a match of three bytes costs more than their literals.
    pub triple_reach: usize,
    /// Whether matches of three bytes are common enough to record the positions inside other matches as sources too.
    pub wants_triples: bool,
}

impl Prices {
    fn new(bits_per_byte: f32, bits_per_literal: f32, wants_triples: bool) -> Self {
        // Where matches of three bytes are rare, their code is long, and far ones do not pay.
        let farthest = if wants_triples { WINDOW.ilog2() } else { 13 };
        Self {
            matched_byte: (16.0 * bits_per_byte) as i32,
            delay: (16.0 * bits_per_literal - 8.0 * bits_per_byte) as i32,
            // Counters and coordinates have all their matches nearby. Without the lower limit, cheap literals would rule
            // those out, and then never get dearer.
            triple_reach: 1 << ((3.0 * bits_per_literal - MATCH_CODE_BITS) as u32).clamp(9, farthest),
            wants_triples,
        }
    }

    pub fn at_start() -> Self {
        Self::new(4.0, 8.0, true)
    }

    pub fn after(counts: &Counts, bytes: usize) -> Self {
        let literals = &counts.main[..END_OF_BLOCK];
        let literal_count = literals.iter().sum::<u32>().max(1);
        let token_count = counts.main.iter().sum();
        Self::new(
            counts.bits_per_byte(bytes),
            entropy(literals) / literal_count as f32 + log2(token_count) - log2(literal_count),
            counts.main[FIRST_LENGTH] > token_count / 32,
        )
    }

    /// Whether a literal and `next` are better than `found`, which starts a byte earlier.
    #[inline(always)]
    pub fn prefers(&self, next: Match, found: Match) -> bool {
        // Twice the distance takes one more extra bit.
        let worth = |one: Match| self.matched_byte * one.length as i32 - 8 * (one.distance | 1).ilog2() as i32;
        (worth(next) > worth(found) + self.delay) | (next.length > found.length.max(RECORD))
    }
}
