//! The decoder. It stops only between symbols, so all that it keeps between calls is the block that it is in.

mod bits;
mod code;
mod header;
mod lanes;
mod literals;
mod put;
mod room;
mod steps;
mod symbols;

use self::bits::Bits;
use self::code::Code;
use self::lanes::Lanes;
use self::steps::Steps;
use self::symbols::{Symbol, Tables};
use super::alphabet::{DYNAMIC, FIXED, FIXED_DISTANCE, FIXED_MAIN, STORED};

/// What is wrong with a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damage(pub &'static str);

/// Why [`Decoder::decode`] has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The stream is complete.
    Finished,
    /// The next symbol or header is not all in the input.
    NeedsInput,
    /// The next symbol does not fit into the output.
    NeedsRoom,
}

/// Where decoded bytes go.
#[derive(Debug)]
pub struct Output<'a> {
    /// What the stream has given so far, or at least its last window, then room. All of the room may be overwritten.
    pub bytes: &'a mut [u8],
    /// Where the room starts.
    pub position: usize,
}

#[derive(Clone, Copy, Default)]
enum Block {
    #[default]
    None,
    Stored {
        left: usize,
    },
    Coded,
}

/// The loop that suits a block's codes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Loop {
    Usual,
    Steps,
    Lanes,
}

#[derive(Clone, Copy, Default)]
struct Place {
    block: Block,
    is_last_block: bool,
    /// How many bits of the first remaining byte of the input have been used.
    used_bits: u8,
}

/// Decodes one raw deflate stream at a time.
#[allow(missing_debug_implementations, reason = "it is mostly tables")]
pub struct Decoder {
    place: Place,
    tables: Box<Tables>,
    inner_loop: Loop,
    /// Each of these two is made for the first block that suits it, and kept.
    steps: Option<Box<Steps>>,
    lanes: Option<Box<Lanes>>,
    /// A fixed block can be ten bits long, which does not pay for new tables.
    has_fixed_codes: bool,
}

impl Default for Decoder {
    fn default() -> Self {
        Self {
            place: Place::default(),
            tables: Tables::new(),
            steps: None,
            lanes: None,
            inner_loop: Loop::Usual,
            has_fixed_codes: false,
        }
    }
}

impl Decoder {
    /// Gets ready for another stream.
    pub fn reset(&mut self) {
        self.place = Place::default();
    }

    /// Decodes as far as it can, and advances `input` and `output`. The next call needs what is left of the input.
    pub fn decode(&mut self, input: &mut &[u8], output: &mut Output<'_>) -> Result<Stop, Damage> {
        let mut bits = Bits { bytes: input, position: self.place.used_bits.into() };
        let stop = self.run(&mut bits, output);
        *input = bits.rest();
        self.place.used_bits = (bits.position % 8) as u8;
        stop
    }

    fn run(&mut self, bits: &mut Bits<'_>, output: &mut Output<'_>) -> Result<Stop, Damage> {
        loop {
            let stop = match self.place.block {
                Block::None if self.place.is_last_block => {
                    bits.align();
                    Some(Stop::Finished)
                }
                Block::None => self.start_block(bits)?,
                Block::Stored { left } => self.copy_stored(left, bits, output),
                Block::Coded => self.decode_symbols(bits, output)?,
            };
            if let Some(stop) = stop {
                return Ok(stop);
            }
        }
    }

    fn start_block(&mut self, bits: &mut Bits<'_>) -> Result<Option<Stop>, Damage> {
        let mut ahead = *bits;
        let is_last_block = ahead.take(1) == 1;
        let block = self.take_header(&mut ahead);
        if ahead.is_past_end() {
            return Ok(Some(Stop::NeedsInput));
        }
        self.place.block = block?;
        self.place.is_last_block = is_last_block;
        *bits = ahead;
        Ok(None)
    }

    fn take_header(&mut self, bits: &mut Bits<'_>) -> Result<Block, Damage> {
        match bits.take(2) {
            STORED => {
                bits.align();
                let length = bits.take(16) as u16;
                let complement = bits.take(16) as u16;
                let block = (length == !complement).then_some(Block::Stored { left: length.into() });
                return block.ok_or(Damage("the two lengths of a stored block differ"));
            }
            FIXED if self.has_fixed_codes => {}
            FIXED => {
                self.tables.set([Code::new(&FIXED_MAIN)?, Code::new(&FIXED_DISTANCE)?]);
                self.has_fixed_codes = true;
                self.inner_loop = Loop::Usual;
            }
            DYNAMIC => {
                self.tables.set(header::take_codes(bits)?);
                self.inner_loop = self.prepare_loop(bits.rest().len());
                self.has_fixed_codes = false;
            }
            _ => return Err(Damage("a block has an unknown type")),
        }
        Ok(Block::Coded)
    }

    fn prepare_loop(&mut self, input_len: usize) -> Loop {
        let codes = &self.tables.codes;
        if Lanes::suit(&codes[0], input_len) {
            self.lanes.get_or_insert_with(Lanes::new).set(&self.tables);
            Loop::Lanes
        } else if Steps::suit(codes, input_len) {
            self.steps.get_or_insert_with(Steps::new).set(&self.tables);
            Loop::Steps
        } else {
            Loop::Usual
        }
    }

    fn copy_stored(&mut self, left: usize, bits: &mut Bits<'_>, output: &mut Output<'_>) -> Option<Stop> {
        let given = bits.rest();
        let room = &mut output.bytes[output.position..];
        let count = left.min(given.len()).min(room.len());
        room[..count].copy_from_slice(&given[..count]);
        bits.position += 8 * count as u64;
        output.position += count;
        self.place.block = if count == left { Block::None } else { Block::Stored { left: left - count } };
        (count < left).then_some(if count == given.len() { Stop::NeedsInput } else { Stop::NeedsRoom })
    }

    fn decode_symbols(&mut self, bits: &mut Bits<'_>, output: &mut Output<'_>) -> Result<Option<Stop>, Damage> {
        if let (Loop::Lanes, Some(lanes)) = (self.inner_loop, &mut self.lanes) {
            lanes.take_many(&self.tables, bits, output);
        }
        let start = bits.position;
        let mut exits = 0;
        loop {
            // The codes cannot tell how often a symbol is no step.
            exits += 1;
            if self.inner_loop == Loop::Steps && !Steps::keep_up(exits, bits.position - start) {
                self.inner_loop = Loop::Usual;
            }
            match (self.inner_loop, &self.steps) {
                (Loop::Steps, Some(steps)) => steps.take_many(bits, output),
                _ => symbols::take_many(&self.tables, bits, output),
            }
            let mut ahead = *bits;
            let symbol = self.tables.take_one(&mut ahead);
            if ahead.is_past_end() {
                return Ok(Some(Stop::NeedsInput));
            }
            let symbol = symbol?;
            if let Symbol::End = symbol {
                *bits = ahead;
                self.place.block = Block::None;
                return Ok(None);
            }
            if !output.put(symbol)? {
                return Ok(Some(Stop::NeedsRoom));
            }
            *bits = ahead;
        }
    }
}
