//! The symbols of a block, where nearly all the time goes.

use multiversion::multiversion;

use super::bits::{Bits, Held, low_bits};
use super::code::Code;
use super::room::{self, Room};
use super::{Damage, Output};
use crate::alphabet::{DISTANCES, END_OF_BLOCK, FIRST_LENGTH, LENGTHS, Span};

pub(super) const MAIN_BITS: usize = 11;
const DISTANCE_BITS: usize = 9;

// A word holds a run of literals or a match, with its 5 and 13 extra bits, and then the next look-up.
const _: () = assert!((room::LITERALS + 1) * MAIN_BITS <= Held::BITS);
const _: () = assert!(2 * MAIN_BITS + 5 + DISTANCE_BITS + 13 <= Held::BITS);

/// What the next bits stand for: after a code, extra bits that are added to a base.
///
/// From the lowest byte up it has all its bits, the code's bits, and the base. As one number it can be a shift's count
/// as it is, which spares each symbol a cycle.
#[derive(Clone, Copy)]
struct Entry(u32);

impl Entry {
    /// The end of the block, a long code, or damage: it takes no bits, and no match has such a length or distance.
    const NO_LENGTH: Self = Self::new(0, 1, u16::MAX);
    const NO_DISTANCE: Self = Self::new(0, 1, 0);

    /// No `code_bits` mark a literal, which is the base.
    const fn new(all_bits: u8, code_bits: u8, base: u16) -> Self {
        Self(all_bits as u32 | (code_bits as u32) << 8 | (base as u32) << 16)
    }

    fn of(span: Span, code_bits: u8) -> Self {
        Self::new(code_bits + span.extra_bits, code_bits, span.base)
    }

    fn all_bits(self) -> u8 {
        self.0 as u8
    }

    fn base(self) -> usize {
        (self.0 >> 16) as usize
    }

    fn is_literal(self) -> bool {
        self.0 & 0xff00 == 0
    }

    #[inline(always)]
    fn value(self, word: u64) -> usize {
        self.base() + low_bits(word, self.all_bits()).wrapping_shr(self.0 >> 8) as usize
    }

    #[inline(always)]
    fn skip(self, word: u64) -> u64 {
        word.wrapping_shr(self.0)
    }
}

/// The two codes of a block, with tables for their short words.
pub(super) struct Tables {
    main: [Entry; 1 << MAIN_BITS],
    distances: [Entry; 1 << DISTANCE_BITS],
    pub codes: [Code; 2],
}

#[derive(Clone, Copy)]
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
            ..END_OF_BLOCK => Entry::new(bits, 0, symbol as u16),
            _ => LENGTHS.get(symbol.wrapping_sub(FIRST_LENGTH)).map_or(Entry::NO_LENGTH, |&span| Entry::of(span, bits)),
        });
        codes[1].tabulate(&mut self.distances, Entry::NO_DISTANCE, |symbol, bits| {
            DISTANCES.get(symbol).map_or(Entry::NO_DISTANCE, |&span| Entry::of(span, bits))
        });
        self.codes = codes;
    }

    /// The literal that `pattern` starts with and its bits, or any byte and nothing.
    #[inline(always)]
    pub fn literal(&self, pattern: usize) -> (u8, Option<u8>) {
        let entry = self.main[pattern];
        (entry.base() as u8, entry.is_literal().then_some(entry.all_bits()))
    }

    /// Takes any symbol, from anywhere in the input.
    #[inline(always)]
    pub fn take_one(&self, bits: &mut Bits<'_>) -> Result<Symbol, Damage> {
        let word = bits.peek();
        let entry = look_up(&self.main, word);
        let rest = entry.skip(word);
        let far = look_up(&self.distances, rest);
        if entry.is_literal() {
            bits.position += u64::from(entry.all_bits());
            Ok(Symbol::Literal(entry.base() as u8))
        } else if entry.all_bits() > 0 && far.all_bits() > 0 {
            bits.position += u64::from(entry.all_bits() + far.all_bits());
            Ok(Symbol::Match { length: entry.value(word), distance: far.value(rest) })
        } else {
            self.take_rare(bits)
        }
    }

    /// Takes a symbol without the tables.
    fn take_rare(&self, bits: &mut Bits<'_>) -> Result<Symbol, Damage> {
        let [main, distances] = &self.codes;
        let length = match main.take(bits)? {
            literal @ ..END_OF_BLOCK => return Ok(Symbol::Literal(literal as u8)),
            END_OF_BLOCK => return Ok(Symbol::End),
            symbol => bits.take_span(*LENGTHS.get(symbol - FIRST_LENGTH).ok_or(Damage("a length is invalid"))?),
        };
        let symbol = distances.take(bits)?;
        let distance = bits.take_span(*DISTANCES.get(symbol).ok_or(Damage("a distance is invalid"))?);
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
    let Some(mut bits) = Held::of(input) else { return };
    // This copy stays in registers.
    let mut written = Output { bytes: output.bytes, position: output.position };
    // A look-up uses what is left of the last word, so that it need not wait for the refill.
    let mut entry = look_up(&tables.main, bits.word);
    'words: while let Some(mut room) = Room::of(&mut written)
        && bits.refill()
    {
        if entry.is_literal() {
            'literals: {
                for _ in 0..room::LITERALS {
                    room.put_literal(entry.base() as u8);
                    bits.skip(entry.0);
                    entry = look_up(&tables.main, bits.word);
                    if !entry.is_literal() {
                        break 'literals;
                    }
                }
                continue 'words;
            }
            if !bits.refill() {
                break;
            }
        }
        let rest = entry.skip(bits.word);
        let far = look_up(&tables.distances, rest);
        let next = look_up(&tables.main, far.skip(rest));
        if !room.put_match(far.value(rest), entry.value(bits.word)) {
            break;
        }
        bits.skip(entry.0);
        bits.skip(far.0);
        entry = next;
    }
    input.position = bits.position();
    output.position = written.position;
}
