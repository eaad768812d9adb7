//! A loop for blocks of numbers, whose literals and short matches alternate without a pattern.
//!
//! There the usual loop loses most of its time to wrongly guessed branches. But such blocks have few lengths and
//! distances, with short codes, so one look-up can settle a literal or a whole match, and every step can do the same
//! work. Where about every match follows a literal, as with sorted integers, a step first takes a literal if one is next.

use multiversion::multiversion;

use super::Output;
use super::bits::{Bits, Held};
use super::code::Code;
use super::literals::{INDEX_BITS, Literals, NONE, PATTERNS};
use super::room::{Room, SHORT};
use super::symbols::Tables;
use crate::alphabet::{DISTANCES, FIRST_LENGTH, LENGTHS, Span};

/// Fewer bytes do not pay for the table.
const WORTHWHILE_INPUT: usize = 2048;

/// A word of the input holds two steps, and then the next look-up.
const MAX_STEP_BITS: u8 = (Held::BITS as u8 - INDEX_BITS) / 2;

// With a leading literal it holds one step, whose distance has up to 13 extra bits.
const _: () = assert!(3 * INDEX_BITS as usize + 13 <= Held::BITS);

/// A step without a match makes a dummy copy from this far back. Bytes that were just stored would be slow to load.
const IDLE_DISTANCE: i16 = 64;

/// A literal or a match.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Step {
    all_bits: u8,
    /// The number of bits before the distance's extra bits.
    code_bits: u8,
    /// The distance, less the extra bits.
    distance_base: i16,
    /// The mask of the distance's extra bits, or the literal.
    mask_or_literal: u16,
    literal_count: u8,
    /// The number of bytes that the step writes.
    length: u8,
}

impl Step {
    /// Anything else. No output is long enough for its distance.
    const OTHER: Self =
        Self { all_bits: 0, code_bits: 0, distance_base: -1, mask_or_literal: 0, literal_count: 0, length: 0 };

    /// The match whose codes take `code_bits`, if one copy makes it. Its source is loaded before a leading literal is
    /// stored, and so must end before that.
    fn of_match(near: Span, far: Span, code_bits: u8, has_leading_literals: bool) -> Option<Self> {
        let all_bits = code_bits + far.extra_bits;
        let longest = SHORT.min(usize::from(far.base) - usize::from(has_leading_literals));
        let is_short = usize::from(near.base) <= longest;
        (is_short && (has_leading_literals || all_bits <= MAX_STEP_BITS)).then_some(Self {
            all_bits,
            code_bits,
            distance_base: far.base.cast_signed(),
            mask_or_literal: (1 << far.extra_bits) - 1,
            literal_count: 0,
            length: near.base as u8,
        })
    }

    /// Its `code_bits` leave at most one bit of a word to be added to the distance.
    fn of_literal(literal: u8, all_bits: u8) -> Self {
        let mask_or_literal = literal.into();
        Self { all_bits, code_bits: 63, distance_base: IDLE_DISTANCE, mask_or_literal, literal_count: 1, length: 1 }
    }

    /// Writes the step, whose bits start `word`, after the `leading` literal if there is one. Returns false, and writes
    /// nothing, if it is no step or reaches back before the start.
    #[inline(always)]
    fn put(&self, word: u64, leading: Option<(u8, bool)>, room: Room<'_, '_>) -> bool {
        let extra = word.wrapping_shr(self.code_bits.into()) & u64::from(self.mask_or_literal);
        let distance = self.distance_base as usize + extra as usize;
        room.put_step(leading, self.mask_or_literal as u8, self.literal_count, distance, self.length)
    }
}

/// Visits the lengths without extra bits, each with the distances that one look-up finds with it, and with the pattern
/// and the number of the bits of both codes.
#[inline]
fn for_each_pair([main, distances]: &[Code; 2], mut visit: impl FnMut(Span, Span, usize, u8)) {
    main.words_from(FIRST_LENGTH, INDEX_BITS).for_each(|length| {
        let Some(&near) = LENGTHS.get(length.symbol - FIRST_LENGTH).filter(|near| near.extra_bits == 0) else { return };
        distances.words_from(0, INDEX_BITS - length.bits).for_each(|distance| {
            if let Some(&far) = DISTANCES.get(distance.symbol) {
                visit(near, far, length.pattern | distance.pattern << length.bits, length.bits + distance.bits);
            }
        });
    });
}

/// What each pattern of the next bits stands for.
pub(super) struct Steps {
    steps: [Step; PATTERNS],
    /// The bits of each step once more. The next look-up waits for them, and a table of bytes answers a cycle sooner.
    widths: [u8; PATTERNS],
    has_leading_literals: bool,
    literals: Literals,
}

impl Steps {
    /// Whether this loop suits the codes, and enough input is left.
    pub fn suit(codes: &[Code; 2], input_len: usize) -> bool {
        let mut patterns = codes[0].literal_patterns(INDEX_BITS);
        if input_len < WORTHWHILE_INPUT || patterns > PATTERNS * 3 / 4 {
            return false;
        }
        // Lengths and distances are not independent, so a match that overlaps itself may never occur. It counts too.
        for_each_pair(codes, |_, _, _, code_bits| patterns += PATTERNS >> code_bits);
        patterns >= PATTERNS * 15 / 16
    }

    /// Whether this loop is still the quicker one, if it has been left that often within that many bits. At the start of
    /// a stream it is left at every literal, until there is something for a dummy copy.
    pub fn keep_up(exits: u64, bits: u64) -> bool {
        exits <= 2 * IDLE_DISTANCE as u64 + bits / 384
    }

    pub fn new() -> Box<Self> {
        Box::new(Self {
            steps: [Step::OTHER; _],
            widths: [0; _],
            has_leading_literals: false,
            literals: Literals::EMPTY,
        })
    }

    pub fn set(&mut self, tables: &Tables) {
        fill(self, tables);
    }

    /// Decodes up to a symbol that is no step, is damaged, or is near an end of the input or of the output.
    #[inline]
    pub fn take_many(&self, input: &mut Bits<'_>, output: &mut Output<'_>) {
        match self.has_leading_literals {
            true => take_after_literals(self, input, output),
            false => take_alone(self, input, output),
        }
    }

    #[inline(always)]
    fn at(&self, word: u64) -> (&Step, u32) {
        let pattern = word as usize % PATTERNS;
        (&self.steps[pattern], self.widths[pattern].into())
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn fill(table: &mut Steps, tables: &Tables) {
    let Steps { steps, widths, has_leading_literals, literals } = table;
    *has_leading_literals = wants_leading_literals(&tables.codes);
    if *has_leading_literals {
        literals.set(tables);
    }
    for (pattern, step) in steps.iter_mut().enumerate() {
        let (literal, width) = tables.literal(pattern);
        *step = width.map_or(Step::OTHER, |width| Step::of_literal(literal, width));
    }
    for_each_pair(&tables.codes, |near, far, pattern, code_bits| {
        let mut put = |far: Span, pattern: usize, code_bits: u8| {
            let step = Step::of_match(near, far, code_bits, *has_leading_literals);
            step.map(|step| steps[pattern..].iter_mut().step_by(1 << code_bits).for_each(|entry| *entry = step))
        };
        // One symbol stands for the distances 7 and 8, and only the second may leave room for the match.
        if put(far, pattern, code_bits).is_none() && far.extra_bits == 1 && code_bits < INDEX_BITS {
            put(Span { base: far.base + 1, extra_bits: 0 }, pattern | 1 << code_bits, code_bits + 1);
        }
    });
    widths.iter_mut().zip(steps).for_each(|(width, step)| *width = step.all_bits);
}

fn wants_leading_literals([main, _]: &[Code; 2]) -> bool {
    main.literal_patterns(INDEX_BITS) >= PATTERNS * 3 / 8
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn take_alone(steps: &Steps, input: &mut Bits<'_>, output: &mut Output<'_>) {
    let Some(mut bits) = Held::of(input) else { return };
    // This copy stays in registers.
    let mut written = Output { bytes: output.bytes, position: output.position };
    let (mut step, mut step_bits) = steps.at(bits.word);
    'words: while bits.refill() {
        for _ in 0..2 {
            if !Room::of(&mut written).is_some_and(|room| step.put(bits.word, None, room)) {
                break 'words;
            }
            bits.skip(step_bits);
            (step, step_bits) = steps.at(bits.word);
        }
    }
    input.position = bits.position();
    output.position = written.position;
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn take_after_literals(steps: &Steps, input: &mut Bits<'_>, output: &mut Output<'_>) {
    let Some(mut bits) = Held::of(input) else { return };
    let mut written = Output { bytes: output.bytes, position: output.position };
    let (mut literal, mut width) = steps.literals.look_up(bits.word);
    let mut unused_bits = 0;
    while let Some(room) = Room::of(&mut written)
        && bits.refill()
    {
        bits.skip(width);
        let word = bits.word;
        let (step, step_bits) = steps.at(word);
        bits.skip(step_bits);
        // The processor runs the oldest work first, so the look-up that all else waits for comes before the writing.
        let next = steps.literals.look_up(bits.word);
        if !step.put(word, Some((literal, width < NONE)), room) {
            // Without this use, the compiler moves the look-up behind the writing, which costs a tenth of the speed.
            std::hint::black_box(next.1);
            if let Some(mut room) = Room::of(&mut written).filter(|_| width < NONE) {
                room.put_literal(literal);
            }
            unused_bits = step_bits;
            break;
        }
        (literal, width) = next;
    }
    input.position = bits.position() - u64::from(unused_bits);
    output.position = written.position;
}
