//! A second loop for blocks of numbers, whose literals and short matches alternate without a pattern.
//!
//! There the usual loop loses most of its time to wrongly guessed branches. But such blocks have few lengths and
//! distances, with short codes, so one look-up can settle a whole step, and every step can do the same work.

use multiversion::multiversion;

use super::Output;
use super::bits::{Bits, Held, low_bits};
use super::code::{Code, Word};
use super::room::{Room, SHORT};
use crate::alphabet::{DISTANCES, END_OF_BLOCK, FIRST_LENGTH, LENGTHS};

/// Fewer bytes do not pay for the table.
const WORTHWHILE_INPUT: usize = 4096;

const INDEX_BITS: u8 = 11;
const PATTERNS: usize = 1 << INDEX_BITS;

/// A word of the input holds two steps and the next look-up.
const MAX_STEP_BITS: u8 = (Held::BITS as u8 - INDEX_BITS) / 2;

/// A step without a match makes a dummy copy from this far back. Bytes that were just stored would be slow to load.
const IDLE_DISTANCE: i16 = 256;

/// A literal, a match, or one after the other.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Step {
    all_bits: u8,
    /// The number of bits before the distance's extra bits.
    code_bits: u8,
    /// The distance from the start of the step back to the source of its match, less the extra bits.
    distance_base: i16,
    literal: u8,
    literal_count: u8,
    /// The number of bytes that the step writes, including the literal.
    length: u8,
}

impl Step {
    /// Anything else. No output is long enough for its distance.
    const OTHER: Self =
        Self { all_bits: 0, code_bits: u8::MAX, distance_base: -1, literal: 0, literal_count: 0, length: 0 };

    /// The match of two words, if one look-up finds it and one copy makes it.
    fn of_match(length: Word, distance: Word) -> Option<Self> {
        let near = LENGTHS.get(length.symbol.checked_sub(FIRST_LENGTH)?)?;
        let far = DISTANCES.get(distance.symbol)?;
        let code_bits = length.bits + distance.bits;
        let all_bits = code_bits + far.extra_bits;
        let is_short = near.extra_bits == 0 && usize::from(near.base) <= SHORT.min(far.base.into());
        let distance_base = far.base.cast_signed();
        let length = near.base as u8;
        let step = Self { all_bits, code_bits, distance_base, length, ..Self::OTHER };
        (is_short && step.fits_after(0)).then_some(step)
    }

    fn fits_after(self, bits: u8) -> bool {
        (self.code_bits <= INDEX_BITS - bits) & (self.all_bits <= MAX_STEP_BITS - bits)
    }

    /// The literal, and with it the step `next` if that is a match and fits.
    fn of_literal(literal: Word, next: Self) -> Self {
        let idle = Self { code_bits: 0, distance_base: IDLE_DISTANCE, ..Self::OTHER };
        let next = if (next.literal_count == 0) & next.fits_after(literal.bits) { next } else { idle };
        Self {
            all_bits: literal.bits + next.all_bits,
            code_bits: literal.bits + next.code_bits,
            distance_base: next.distance_base - 1,
            literal: literal.symbol as u8,
            literal_count: 1,
            length: 1 + next.length,
        }
    }
}

/// The matches that are steps, each with the bits that it starts with.
fn matches([main, distances]: &[Code; 2]) -> impl Iterator<Item = (usize, Step)> {
    main.words(INDEX_BITS).filter(|word| word.symbol >= FIRST_LENGTH).flat_map(|length| {
        distances.words(INDEX_BITS - length.bits).filter_map(move |distance| {
            Some((length.pattern | distance.pattern << length.bits, Step::of_match(length, distance)?))
        })
    })
}

/// What each pattern of the next bits stands for.
pub(super) struct Steps([Step; PATTERNS]);

impl Steps {
    /// `None` unless this loop suits the codes, and enough input is left.
    pub fn of(codes: &[Code; 2], input_len: usize) -> Option<Box<Self>> {
        if input_len < WORTHWHILE_INPUT {
            return None;
        }
        // A symbol is about as frequent as the patterns that start with its word.
        let literals = || codes[0].words(INDEX_BITS).filter(|word| word.symbol < END_OF_BLOCK);
        let of_literals: usize = literals().map(|word| PATTERNS >> word.bits).sum();
        let of_matches = || matches(codes).map(|(_, step)| PATTERNS >> step.code_bits).sum::<usize>();
        if of_literals > PATTERNS * 7 / 8 || of_literals + of_matches() < PATTERNS * 15 / 16 {
            return None;
        }
        let mut steps = Box::new(Self([Step::OTHER; _]));
        for (pattern, step) in matches(codes) {
            steps.0[pattern..].iter_mut().step_by(1 << step.code_bits).for_each(|entry| *entry = step);
        }
        for literal in literals() {
            for rest in 0..PATTERNS >> literal.bits {
                steps.0[literal.pattern | rest << literal.bits] = Step::of_literal(literal, steps.0[rest]);
            }
        }
        Some(steps)
    }
}

/// Decodes up to a symbol that is no step, is damaged, or is near an end of the input or of the output.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
pub(super) fn take_many(steps: &Steps, input: &mut Bits<'_>, output: &mut Output<'_>) {
    let Some(mut bits) = Held::of(input) else { return };
    // This copy stays in registers.
    let mut written = Output { bytes: output.bytes, position: output.position };
    let step_at = |word: u64| &steps.0[word as usize % PATTERNS];
    let mut step = step_at(bits.word);
    'words: while bits.refill() {
        for _ in 0..2 {
            let Some(room) = Room::of(&mut written) else { break 'words };
            let extra = low_bits(bits.word, step.all_bits).wrapping_shr(step.code_bits.into());
            let distance = step.distance_base as usize + extra as usize;
            if !room.put_step(step.literal, step.literal_count, distance, step.length) {
                break 'words;
            }
            bits.skip(step.all_bits.into());
            step = step_at(bits.word);
        }
    }
    input.position = bits.position();
    output.position = written.position;
}
