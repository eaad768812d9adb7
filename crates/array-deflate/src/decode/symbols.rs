//! The symbols of a block, where nearly all the time goes.

use multiversion::multiversion;

use super::bits::{Bits, low_bits};
use super::code::Code;
use super::room::{self, Room};
use super::{Damage, Output};
use crate::alphabet::{DISTANCES, END_OF_BLOCK, FIRST_LENGTH, LENGTHS, Span};

const MAIN_BITS: usize = 11;
const DISTANCE_BITS: usize = 9;

// A word holds a run of literals or a match, with its 5 and 13 extra bits, and then the next look-up.
const _: () = assert!((room::LITERALS + 1) * MAIN_BITS <= Bits::WORD_BITS);
const _: () = assert!(2 * MAIN_BITS + 5 + DISTANCE_BITS + 13 <= Bits::WORD_BITS);

/// What the next bits stand for: after a code, extra bits that are added to a base.
#[derive(Clone, Copy)]
#[repr(C, align(4))]
struct Entry {
    all_bits: u8,
    /// Zero marks a literal, which is the base.
    code_bits: u8,
    base: u16,
}

impl Entry {
    /// The end of the block, a long code, or damage: it takes no bits, and no match has such a length or distance.
    const NO_LENGTH: Self = Self { all_bits: 0, code_bits: 1, base: u16::MAX };
    const NO_DISTANCE: Self = Self { base: 0, ..Self::NO_LENGTH };

    fn of(span: Span, code_bits: u8) -> Self {
        Self { all_bits: code_bits + span.extra_bits, code_bits, base: span.base }
    }

    fn take(&self, bits: &mut Bits<'_>) -> usize {
        let word = bits.take(self.all_bits);
        if self.is_literal() { self.base.into() } else { self.value(word) }
    }

    #[inline(always)]
    fn is_literal(&self) -> bool {
        self.code_bits == 0
    }

    #[inline(always)]
    fn value(&self, word: u64) -> usize {
        usize::from(self.base) + low_bits(word, self.all_bits).wrapping_shr(self.code_bits.into()) as usize
    }

    #[inline(always)]
    fn skip(&self, word: u64) -> u64 {
        word.wrapping_shr(self.all_bits.into())
    }
}

/// The two codes of a block, with tables for their short words.
pub(super) struct Tables {
    main: [Entry; 1 << MAIN_BITS],
    distances: [Entry; 1 << DISTANCE_BITS],
    codes: [Code; 2],
}

pub(super) enum Symbol {
    Literal(u8),
    Match { length: usize, distance: usize },
    End,
}

impl Tables {
    pub fn new() -> Box<Self> {
        Box::new(Self { main: [Entry::NO_LENGTH; _], distances: [Entry::NO_DISTANCE; _], codes: [Code::EMPTY; 2] })
    }

    pub fn set(&mut self, codes: [Code; 2]) {
        codes[0].tabulate(&mut self.main, Entry::NO_LENGTH, |symbol, bits| match symbol {
            ..END_OF_BLOCK => Entry { all_bits: bits, code_bits: 0, base: symbol as u16 },
            _ => LENGTHS.get(symbol.wrapping_sub(FIRST_LENGTH)).map_or(Entry::NO_LENGTH, |&span| Entry::of(span, bits)),
        });
        codes[1].tabulate(&mut self.distances, Entry::NO_DISTANCE, |symbol, bits| {
            DISTANCES.get(symbol).map_or(Entry::NO_DISTANCE, |&span| Entry::of(span, bits))
        });
        self.codes = codes;
    }

    /// Takes any symbol, from anywhere in the input.
    #[inline]
    pub fn take_one(&self, bits: &mut Bits<'_>) -> Result<Symbol, Damage> {
        let [main, distances] = &self.codes;
        let length = match look_up(&self.main, bits.peek()) {
            entry if entry.is_literal() => return Ok(Symbol::Literal(entry.take(bits) as u8)),
            entry if entry.all_bits > 0 => entry.take(bits),
            _ => match main.take(bits)? {
                literal @ ..END_OF_BLOCK => return Ok(Symbol::Literal(literal as u8)),
                END_OF_BLOCK => return Ok(Symbol::End),
                symbol => bits.take_span(*LENGTHS.get(symbol - FIRST_LENGTH).ok_or(Damage("a length is invalid"))?),
            },
        };
        let distance = match look_up(&self.distances, bits.peek()) {
            entry if entry.all_bits > 0 => entry.take(bits),
            _ => distances.take(bits).and_then(|symbol| {
                Ok(bits.take_span(*DISTANCES.get(symbol).ok_or(Damage("a distance is invalid"))?))
            })?,
        };
        Ok(Symbol::Match { length, distance })
    }
}

#[inline(always)]
fn look_up<const N: usize>(table: &[Entry; N], word: u64) -> Entry {
    table[word as usize % N]
}

/// Decodes symbols up to one that is not in the tables, is damaged, or is near the end of the input or of the output.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
pub(super) fn take_many(tables: &Tables, input: &mut Bits<'_>, output: &mut Output<'_>) {
    // These copies stay in registers.
    let (mut bits, mut written) = (*input, Output { bytes: output.bytes, position: output.position });
    // A look-up uses what is left of the last word, so that it need not wait for the next.
    let mut entry = look_up(&tables.main, bits.peek());
    'words: while let Some(mut room) = Room::of(&mut written)
        && let Some(mut word) = bits.word()
    {
        if entry.is_literal() {
            'literals: {
                for _ in 0..room::LITERALS {
                    room.put_literal(entry.base as u8);
                    bits.position += u64::from(entry.all_bits);
                    word = entry.skip(word);
                    entry = look_up(&tables.main, word);
                    if !entry.is_literal() {
                        break 'literals;
                    }
                }
                continue 'words;
            }
            let Some(next) = bits.word() else { break };
            word = next;
        }
        let rest = entry.skip(word);
        let far = look_up(&tables.distances, rest);
        let next = look_up(&tables.main, far.skip(rest));
        if !room.put_match(far.value(rest), entry.value(word)) {
            break;
        }
        bits.position += u64::from(entry.all_bits) + u64::from(far.all_bits);
        entry = next;
    }
    (*input, output.position) = (bits, written.position);
}
