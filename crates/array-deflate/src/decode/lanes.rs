//! A loop for blocks that are nearly all literals, as noisy numbers give.
//!
//! Each symbol has to wait for the look-up of the one before, which leaves the processor mostly idle. So four lanes
//! decode four stretches of the input side by side. All but the first start at a guess, perhaps within a code word, and
//! at first give nonsense. But a Huffman code soon falls into step. A lane is used only from a bit on at which the true
//! decoding has arrived too, so the result is exactly that of the usual loop.

use std::array;

use multiversion::multiversion;

use super::Output;
use super::bits::Bits;
use super::code::Code;
use super::literals::{INDEX_BITS, Literals, NONE, PATTERNS};
use super::symbols::{self, Symbol, Tables};

const LANES: usize = 4;

/// The literals that a lane takes from one word of the input, which has at least 57 bits.
const BATCH: usize = 5;
const MAX_BATCHES: usize = 512;

/// The most literals that a lane is expected to have. The other batches are a reserve.
const PLANNED_LITERALS: u64 = (MAX_BATCHES * BATCH * 7 / 8) as u64;

/// Shorter lanes do not pay for joining them.
const MIN_LANE_BITS: u64 = 2048;

/// A lane runs this far into the next, which by then has mostly fallen into step.
const OVERLAP_BITS: u64 = 192;

/// A code whose words have nearly the same length may never fall into step. After this many symbols the lanes are
/// given up.
const PATIENCE: usize = 400;

/// What ended a batch early: a match, a literal with a long code, the end of the block, or damage.
#[derive(Clone, Copy)]
struct Break {
    batch: usize,
    /// The literals of the batch before it.
    literals: usize,
    symbol: Symbol,
}

/// What the lanes have decoded.
struct Tracks {
    literals: [[[u8; BATCH]; MAX_BATCHES]; LANES],
    /// For each batch, and for the one after the last, the bit at which each lane starts it.
    starts: [[u32; LANES]; MAX_BATCHES + 1],
    breaks: [Vec<Break>; LANES],
    batches: usize,
}

pub(super) struct Lanes {
    literals: Literals,
    /// The bits that [`PATTERNS`] literals take on average.
    mean_width: u64,
    tracks: Tracks,
}

impl Lanes {
    /// Whether this loop suits a block with the `main` code, and enough input is left.
    pub fn suit(main: &Code, input_len: usize) -> bool {
        8 * input_len as u64 >= LANES as u64 * MIN_LANE_BITS && main.literal_patterns(INDEX_BITS) >= PATTERNS * 61 / 64
    }

    pub fn new() -> Box<Self> {
        let tracks = Tracks { literals: [[[0; _]; _]; _], starts: [[0; _]; _], breaks: Default::default(), batches: 0 };
        Box::new(Self { literals: Literals::EMPTY, mean_width: 0, tracks })
    }

    pub fn set(&mut self, tables: &Tables) {
        self.literals.set(tables);
        self.mean_width = self.literals.total_width().into();
    }

    /// Decodes up to near the end of the block, of the input or of the output, or up to near damage.
    pub fn take_many(&mut self, tables: &Tables, input: &mut Bits<'_>, output: &mut Output<'_>) {
        loop {
            let bits_of = |literals: u64| literals.saturating_mul(self.mean_width) / PATTERNS as u64;
            let room = (output.bytes.len() - output.position) as u64;
            // Positions count from here, so that they fit 32 bits.
            let mut near = Bits { bytes: input.rest(), position: input.position % 8 };
            let share = bits_of(room).min(8 * near.bytes.len() as u64) / LANES as u64;
            let lane_bits = share / share.div_ceil(bits_of(PLANNED_LITERALS)).max(1);
            if lane_bits < MIN_LANE_BITS {
                return;
            }
            // With whole bytes between the lanes, a code whose words mostly have eight bits starts in step more often.
            run(self, tables, near, lane_bits / 8 * 8);
            let tracks = &self.tracks;
            let is_whole = (0..LANES).all(|lane| {
                let first = tracks.meet(lane, tables, &mut near, output);
                first.is_some_and(|first| tracks.copy(lane, first, &mut near, output))
            });
            input.position = input.position / 8 * 8 + near.position;
            if !is_whole {
                return;
            }
        }
    }
}

/// Fills the tracks, from places that lie `lane_bits` apart.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn run(lanes: &mut Lanes, tables: &Tables, input: Bits<'_>, lane_bits: u64) {
    let Lanes { literals, tracks, .. } = lanes;
    tracks.starts[0] = array::from_fn(|lane| (input.position + lane as u64 * lane_bits) as u32);
    tracks.breaks.iter_mut().for_each(Vec::clear);
    let ends: [u64; LANES - 1] = array::from_fn(|lane| (lane as u64 + 1) * lane_bits + OVERLAP_BITS);
    let at = |position| Bits { position, ..input };
    let mut batch = 0;
    while batch < MAX_BATCHES && (0..LANES - 1).any(|lane| tracks.start(lane, batch) < ends[lane]) {
        let mut words: [u64; LANES] = array::from_fn(|lane| at(tracks.start(lane, batch)).peek());
        let mut sums = [0; LANES];
        for index in 0..BATCH {
            for lane in 0..LANES {
                let width;
                (tracks.literals[lane][batch][index], width) = literals.look_up(words[lane]);
                words[lane] = words[lane].wrapping_shr(width);
                sums[lane] += width;
            }
        }
        for (lane, sum) in sums.into_iter().enumerate() {
            let mut position = tracks.start(lane, batch) + u64::from(sum);
            if sum >= NONE {
                let lost = sum / NONE;
                let bits = at(position - u64::from(lost * NONE));
                position = take_break(tables, bits, batch, BATCH - lost as usize, &mut tracks.breaks[lane]);
            }
            tracks.starts[batch + 1][lane] = position as u32;
        }
        batch += 1;
    }
    tracks.batches = batch;
}

/// Returns the position after the symbol. Damage counts as an end, since the usual loop takes over at both.
#[cold]
#[inline(never)]
fn take_break(tables: &Tables, mut bits: Bits<'_>, batch: usize, literals: usize, breaks: &mut Vec<Break>) -> u64 {
    breaks.push(Break { batch, literals, symbol: tables.take_one(&mut bits).unwrap_or(Symbol::End) });
    bits.position
}

impl Tracks {
    fn start(&self, lane: usize, batch: usize) -> u64 {
        self.starts[batch][lane].into()
    }

    /// Decodes in the usual way up to a bit at which a batch of `lane` starts, and returns that batch.
    fn meet(&self, lane: usize, tables: &Tables, input: &mut Bits<'_>, output: &mut Output<'_>) -> Option<usize> {
        while input.position + OVERLAP_BITS < self.start(lane, 0) {
            let mut gap = Bits { bytes: input.bytes.get(..(self.start(lane, 0) / 8) as usize)?, ..*input };
            symbols::take_many(tables, &mut gap, output);
            input.position = gap.position;
            take_one(tables, input, output)?;
        }
        let mut batch = 0;
        for _ in 0..PATIENCE {
            batch = (batch..=self.batches).find(|&batch| self.start(lane, batch) >= input.position)?;
            if self.start(lane, batch) == input.position {
                return Some(batch);
            }
            take_one(tables, input, output)?;
        }
        None
    }

    /// Writes what `lane` has from the batch `first` on. Returns false if it stops early, at the start of a batch.
    fn copy(&self, lane: usize, mut first: usize, input: &mut Bits<'_>, output: &mut Output<'_>) -> bool {
        let literals = self.literals[lane].as_flattened();
        let mut put = |first: usize, end: usize, symbol: Option<Symbol>, next: usize| {
            let literals = &literals[first * BATCH..end];
            let after = Bits { position: self.start(lane, next), ..*input };
            let mut ahead = Output { bytes: output.bytes, position: output.position + literals.len() };
            let Some(room) = ahead.bytes.get_mut(output.position..ahead.position) else { return false };
            room.copy_from_slice(literals);
            let is_right = !after.is_past_end() && symbol.is_none_or(|symbol| ahead.put(symbol) == Ok(true));
            if is_right {
                output.position = ahead.position;
                *input = after;
            }
            is_right
        };
        for &Break { batch, literals, symbol } in &self.breaks[lane] {
            if batch < first {
                continue;
            }
            if !put(first, batch * BATCH + literals, Some(symbol), batch + 1) {
                put(first, batch * BATCH, None, batch);
                return false;
            }
            first = batch + 1;
        }
        put(first, self.batches * BATCH, None, self.batches)
    }
}

/// Takes and writes a literal or a match. At anything else it changes nothing.
#[inline]
fn take_one(tables: &Tables, input: &mut Bits<'_>, output: &mut Output<'_>) -> Option<()> {
    let mut ahead = *input;
    let symbol = tables.take_one(&mut ahead).ok()?;
    (!ahead.is_past_end() && output.put(symbol) == Ok(true)).then(|| *input = ahead)
}
