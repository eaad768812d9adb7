//! Filter 305: one LZO1X stream, as PyTables writes it. The client values have no effect.
//!
//! Each match ends with two bits that count up to three literals after it. A longer run of literals has an instruction
//! of its own.

use array_core::Result;
use array_core::internal::ensure;

use super::cursor::Cursor;
use super::lz77::{self, Effort, Format, Matcher, Tokens};
use crate::filter::{Call, Filter};

/// The first instruction of each kind of match. Lower ones mean what the literals before them decide.
const FAR: u8 = 16;
const MIDDLE: u8 = 32;
const NEAR: u8 = 64;

const MAX_NEAR_DISTANCE: usize = 2 << 10;
const MAX_MIDDLE_DISTANCE: usize = 16 << 10;

/// A first byte above this is itself the number of literals, plus this.
const FIRST_LITERALS: u8 = 17;
/// A far match that reaches no farther than the middle ones.
const END: [u8; 3] = [FAR | 1, 0, 0];

pub(super) struct Lzo;

impl Filter for Lzo {
    fn decode(&self, input: &[u8], output: &mut [u8], _: &mut Call<'_>) -> Result<usize> {
        decompress(Cursor(input), output)
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let len = call.state::<Matcher>().compress::<Self>(input, output, Effort::default());
        output[len..][..END.len()].copy_from_slice(&END);
        Ok(call.if_smaller(len + END.len(), input))
    }
}

fn decompress(mut input: Cursor<'_>, output: &mut [u8]) -> Result<usize> {
    let mut written = 0;
    let mut literals = 0;
    if input.0.first().is_some_and(|&first| first > FIRST_LITERALS) {
        literals = usize::from(input.byte()? - FIRST_LITERALS);
    }
    loop {
        lz77::copy_literals(&mut input, literals, output, written)?;
        written += literals;
        let instruction = input.byte()?;
        let code = usize::from(instruction);
        let (len, distance, last_bits) = match instruction {
            ..FAR if literals == 0 => {
                literals = read_length(instruction, 15, &mut input)?.saturating_add(3);
                continue;
            }
            ..FAR => {
                let (len, beyond) = if literals < 4 { (2, 0) } else { (3, MAX_NEAR_DISTANCE) };
                (len, beyond + (usize::from(input.byte()?) << 2 | code >> 2) + 1, code)
            }
            FAR..MIDDLE => {
                let len = read_length(instruction, 7, &mut input)?.saturating_add(2);
                let word = usize::from(u16::from_le_bytes(input.array()?));
                match (code & 8) << 11 | word >> 2 {
                    0 => break,
                    beyond => (len, MAX_MIDDLE_DISTANCE + beyond, word),
                }
            }
            MIDDLE..NEAR => {
                let len = read_length(instruction, 31, &mut input)?.saturating_add(2);
                let word = usize::from(u16::from_le_bytes(input.array()?));
                (len, (word >> 2) + 1, word)
            }
            NEAR.. => ((code >> 5) + 1, (usize::from(input.byte()?) << 3 | code >> 2 & 7) + 1, code),
        };
        lz77::copy_match(len, distance, output, written)?;
        written += len;
        literals = last_bits & 3;
    }
    ensure!(input.0.is_empty(), Corrupt, "the LZO stream ends {} bytes early", input.0.len());
    Ok(written)
}

/// The bits of `mask` in an instruction. If they are zero the length is greater, by the bytes up to the first that is
/// not zero, with 255 for each zero.
#[inline(always)]
fn read_length(instruction: u8, mask: u8, input: &mut Cursor<'_>) -> Result<usize> {
    if instruction & mask != 0 {
        return Ok((instruction & mask).into());
    }
    let mut len = usize::from(mask);
    loop {
        match input.byte()? {
            0 => len = len.saturating_add(255),
            last => return Ok(len.saturating_add(last.into())),
        }
    }
}

#[inline(always)]
fn write_length(output: &mut Tokens<'_>, instruction: u8, mask: u8, len: usize) {
    let Some(more) = len.checked_sub(usize::from(mask) + 1) else { return output.put(&[instruction | len as u8]) };
    output.put(&[instruction]);
    (0..more / 255).for_each(|_| output.put(&[0]));
    output.put(&[(more % 255) as u8 + 1]);
}

impl Format for Lzo {
    const MIN_LEN: usize = 4;
    const MAX_DISTANCE: usize = 3 * MAX_MIDDLE_DISTANCE - 1;

    #[inline(always)]
    fn write_literals(output: &mut Tokens<'_>, literals: &[u8]) {
        match literals.len() {
            0 => return,
            len @ ..4 if output.len == 0 => output.put(&[FIRST_LITERALS + len as u8]),
            len @ ..4 => output.bytes[output.len - 2] |= len as u8,
            len => write_length(output, 0, 15, len - 3),
        }
        output.put(literals);
    }

    #[inline(always)]
    fn write_match(output: &mut Tokens<'_>, len: usize, distance: usize) {
        if len <= 8 && distance <= MAX_NEAR_DISTANCE {
            return output.put(&[((len - 1) << 5 | ((distance - 1) & 7) << 2) as u8, ((distance - 1) >> 3) as u8]);
        }
        let stored = if distance <= MAX_MIDDLE_DISTANCE {
            write_length(output, MIDDLE, 31, len - 2);
            distance - 1
        } else {
            let beyond = distance - MAX_MIDDLE_DISTANCE;
            write_length(output, FAR | (beyond >> 11) as u8 & 8, 7, len - 2);
            beyond
        };
        output.put(&((stored << 2) as u16).to_le_bytes());
    }
}
