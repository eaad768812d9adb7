//! Chooses between literals and matches.

use multiversion::multiversion;

use super::chains::{Chains, GRAM, Match};
use super::tokens::{Counts, Token, entropy, log2};
use crate::deflate::alphabet::{END_OF_BLOCK, FIRST_LENGTH, MIN_MATCH};

/// The bytes that are entered into the chains and then parsed.
const STRETCH: usize = 8 << 10;

/// How hard a level searches.
#[derive(Clone, Copy)]
struct Effort {
    /// The candidates for one position.
    tries: u32,
    /// A shorter match is dropped if the next position has a better one.
    lazy_below: usize,
}

impl Effort {
    /// Chosen so that no kind of data gets much larger than with zlib at that level.
    fn of(level: u32) -> Self {
        let (tries, lazy_below) = match level {
            ..=1 => (4, 6),
            2 => (8, 8),
            3 => (14, 16),
            4 => (18, 16),
            5 => (32, 32),
            6 => (80, 64),
            7 => (192, 128),
            8 => (512, 258),
            9.. => (2048, 258),
        };
        Self { tries, lazy_below }
    }
}

/// What the last tokens say about the next. Worth is in eighths of a bit; the factors are fitted to sample arrays.
#[derive(Clone, Copy)]
struct Prices {
    /// The worth of one more byte in a match.
    matched_byte: i32,
    /// What a match must be better by to pay for a literal before it.
    delay: i32,
    /// From further away, a match of three bytes costs more than their literals.
    triple_reach: usize,
    /// Whether such matches are common enough to note the triples within short matches too.
    wants_triples: bool,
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

    fn after(counts: &Counts, bytes: usize) -> Self {
        let literals = &counts.main[..END_OF_BLOCK];
        let (literal_count, token_count) = (literals.iter().sum::<u32>().max(1), counts.main.iter().sum());
        Self::new(
            (counts.estimate() + counts.extra_bits() as f32) / bytes as f32,
            entropy(literals) / literal_count as f32 + log2(token_count) - log2(literal_count),
            counts.main[FIRST_LENGTH] > token_count / 32,
        )
    }

    #[inline(always)]
    fn worth(&self, found: Match) -> i32 {
        self.matched_byte * found.length as i32 - 8 * (found.distance | 1).ilog2() as i32
    }
}

pub(super) struct Parser<'a> {
    bytes: &'a [u8],
    position: usize,
    chains: &'a mut Chains,
    effort: Effort,
    prices: Prices,
}

impl<'a> Parser<'a> {
    /// At most a window of `bytes` is before `start`.
    pub fn new(bytes: &'a [u8], start: usize, level: u32, chains: &'a mut Chains) -> Self {
        chains.reset();
        Self { bytes, position: start, chains, effort: Effort::of(level), prices: Prices::new(4.0, 8.0, true) }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// Adds at least `count` tokens, unless the bytes end first, and returns their counts.
    pub fn advance(&mut self, tokens: &mut Vec<Token>, count: usize) -> Counts {
        let (start, old) = (self.position, tokens.len());
        while self.position < self.bytes.len() && tokens.len() < old + count {
            parse_stretch(self, tokens);
        }
        let counts = Counts::of(&tokens[old..]);
        self.prices = Prices::after(&counts, self.position - start);
        counts
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt"))]
fn parse_stretch(parser: &mut Parser<'_>, tokens: &mut Vec<Token>) {
    let Parser { bytes, mut position, effort, prices, ref mut chains } = *parser;
    let end = bytes.len().min(position + STRETCH);
    chains.enter(bytes, end);
    while position < end {
        let mut found = Match::default();
        if chains.may_match(position) {
            found = chains.longest(position, effort.tries);
        }
        let start = position;
        if found.length < GRAM {
            found = Match { length: MIN_MATCH, distance: chains.note_triple(position) };
            if found.distance > prices.triple_reach {
                tokens.push(Token::literal(chains.byte(position)));
                position += 1;
                continue;
            }
        }
        if found.length < effort.lazy_below
            && position + 1 < end
            && let next = chains.longest(position + 1, effort.tries / 2)
            && next.length >= GRAM
            && prices.worth(next) > prices.worth(found) + prices.delay
        {
            tokens.push(Token::literal(chains.byte(position)));
            (position, found) = (position + 1, next);
        }
        let (token, length) = match found.length.min(bytes.len() - position) {
            length @ MIN_MATCH.. => (Token::of_match(length, found.distance), length),
            _ => (Token::literal(chains.byte(position)), 1),
        };
        tokens.push(token);
        position += length;
        if prices.wants_triples {
            (start..position.min(start + 8)).for_each(|at| _ = chains.note_triple(at));
        }
    }
    parser.position = position;
}
