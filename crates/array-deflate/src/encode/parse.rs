//! Chooses between literals and matches, which are called tokens.
//!
//! It works in *steps* of a few thousand tokens. After each, the prices are updated and the caller may end a block.

use multiversion::multiversion;

use super::chains::{Chains, GRAM, Match};
use super::effort::{Effort, Prices};
use super::tokens::{Counts, Token};
use crate::WINDOW;
use crate::alphabet::MIN_MATCH;

/// The bytes that are entered into the chains and then parsed.
const STRETCH: usize = 8 << 10;

/// The tokens of a step, at the least.
const STEP_TOKENS: usize = 2000;

/// In measured data, candidates after the first few are seldom better. So one step in this many is a *trial*: it is
/// parsed both with the level's full effort and with a quicker one. If the quicker result is larger by no more than the
/// tolerance, the steps up to the next trial use it.
const STEPS_PER_TRIAL: u32 = 16;
const TOLERANCE: f32 = 1.015;

/// A longer step cannot be parsed again, since the ring no longer holds the window before its start.
const MAX_TRIAL_BYTES: usize = 20 << 10;

pub(super) struct Parser<'a> {
    bytes: &'a [u8],
    position: usize,
    chains: &'a mut Chains,
    full_effort: Effort,
    effort: Effort,
    steps_until_trial: u32,
    prices: Prices,
}

impl<'a> Parser<'a> {
    /// At most a window of `bytes` is before `start`.
    pub fn new(bytes: &'a [u8], start: usize, level: u32, chains: &'a mut Chains) -> Self {
        chains.reset();
        let effort = Effort::of(level);
        let prices = Prices::at_start();
        Self { bytes, position: start, chains, full_effort: effort, effort, steps_until_trial: 0, prices }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// Adds the next tokens, and returns their counts.
    pub fn step(&mut self, tokens: &mut Vec<Token>) -> Counts {
        let start = self.position;
        let old = tokens.len();
        // Before the window is full, the chains are too short to tell.
        let is_trial = self.steps_until_trial == 0 && start >= WINDOW;
        if is_trial {
            self.effort = self.full_effort;
            self.steps_until_trial = STEPS_PER_TRIAL;
        }
        self.steps_until_trial = self.steps_until_trial.saturating_sub(1);
        while self.position < self.bytes.len() && tokens.len() < old + STEP_TOKENS {
            parse_up_to(self, self.bytes.len().min(self.position + STRETCH), tokens);
        }
        let counts = Counts::of(&tokens[old..]);
        let len = self.position - start;
        if is_trial && len <= MAX_TRIAL_BYTES {
            self.try_quicker(start, counts.bits_per_byte(len), tokens);
        }
        self.prices = Prices::after(&counts, len);
        // A step this long consists of long matches, so the data has changed since the trial.
        if len > MAX_TRIAL_BYTES {
            self.effort = self.full_effort;
        }
        counts
    }

    /// Parses the step from `start` again, and keeps the quicker effort if it does nearly as well. The tokens are dropped.
    fn try_quicker(&mut self, start: usize, bits_per_byte: f32, tokens: &mut Vec<Token>) {
        let Some(effort) = self.effort.quicker() else { return };
        let mut again = Parser { position: start, effort, chains: self.chains, ..*self };
        let old = tokens.len();
        parse_up_to(&mut again, self.position, tokens);
        if Counts::of(&tokens[old..]).bits_per_byte(again.position - start) <= TOLERANCE * bits_per_byte {
            self.effort = effort;
        }
        tokens.truncate(old);
    }
}

/// Adds tokens until the position reaches `end`, which the last match may pass.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt"))]
fn parse_up_to(parser: &mut Parser<'_>, end: usize, tokens: &mut Vec<Token>) {
    let Parser { bytes, mut position, effort, prices, ref mut chains, .. } = *parser;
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
        // Lazy matching: a literal now may allow a better match at the next byte.
        if effort.is_lazy_at(found.length)
            && position + 1 < end
            && let next = chains.longest(position + 1, effort.tries / 2)
            && next.length >= GRAM
            && prices.prefers(next, found)
        {
            tokens.push(Token::literal(chains.byte(position)));
            position += 1;
            found = next;
        }
        // A match may have run on into the zeros that stand for what follows the input.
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
