//! A block's symbols, which give the last column of its sorted rotations.
//!
//! The bytes that occur are kept in a list, the most recent first. Symbols 0 and 1 are the digits 1 and 2 of a binary
//! number, the lowest first, which says how often the first byte of the list follows. A higher symbol, less one, is the
//! place in the list of the next byte. The highest ends the block.

use array_core::Result;
use array_core::internal::{bail, ensure, error};
use multiversion::multiversion;

use super::huffman::Code;
use crate::codecs::bit_reader::BitReader;

/// The bytes that are written for a symbol, however few count. So the room must be this much longer than a block.
pub(super) const SLACK: usize = 16;

/// The symbols in a row that use the same code.
const GROUP: usize = 50;

/// The bytes at the front of the list that are held in a register.
const FRONT: usize = 8;

/// Returns the length of the block.
pub(super) fn decode(bits: &mut BitReader<'_>, room: &mut [u8]) -> Result<usize> {
    let mut list = [0; 256];
    let used = read_used_bytes(bits, &mut list);
    let code_count = bits.take(3) as usize;
    ensure!(used > 0 && (2..=6).contains(&code_count), Corrupt, "a block has {used} bytes and {code_count} codes");
    let selectors = read_selectors(bits, code_count)?;
    let codes = (0..code_count).map(|_| Code::read(bits, used + 2)).collect::<Result<Vec<_>>>()?;
    let len = take_symbols(bits, &codes, &selectors, &mut list, used + 1, room)?;
    bits.check_end().map(|()| len)
}

/// Starts `list` with the bytes that occur, and returns their number. One flag for each 16 says whether theirs follow.
fn read_used_bytes(bits: &mut BitReader<'_>, list: &mut [u8; 256]) -> usize {
    let places = |flags: u32| (0..16u8).filter(move |place| flags << place & 0x8000 != 0);
    let bytes = places(bits.take(16)).flat_map(|high| places(bits.take(16)).map(move |low| high << 4 | low));
    list.iter_mut().zip(bytes).map(|(to, byte)| *to = byte).count()
}

/// The code of each group. They are stored in unary, as places in a list with the most recent first.
fn read_selectors(bits: &mut BitReader<'_>, code_count: usize) -> Result<Vec<u8>> {
    let mut recent = [0, 1, 2, 3, 4, 5];
    let count = bits.take(15);
    let read_one = |_| {
        let place = (0..code_count).find(|_| bits.take(1) == 0);
        recent[..=place.ok_or_else(|| error!(Corrupt, "a group of symbols has no code"))?].rotate_right(1);
        Ok(recent[0])
    };
    (0..count).map(read_one).collect()
}

/// Digits and near places alternate without a pattern, so both do the same work, with no branch between them.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn take_symbols(
    input: &mut BitReader<'_>,
    codes: &[Code],
    selectors: &[u8],
    list: &mut [u8; 256],
    end_symbol: usize,
    room: &mut [u8],
) -> Result<usize> {
    // This copy stays in registers.
    let mut bits = *input;
    let mut front = u64::from_le_bytes(std::array::from_fn(|place| list[place]));
    let mut len = 0;
    let mut digit_weight = 1;
    for &selector in selectors {
        let code = &codes[usize::from(selector)];
        for _ in 0..GROUP {
            let symbol = code.take(&mut bits)?;
            if symbol == end_symbol {
                *input = bits;
                return Ok(len);
            }
            front = move_to_front(front, list, symbol.saturating_sub(1));
            let is_digit = symbol < 2;
            let count = std::hint::select_unpredictable(is_digit, (symbol + 1) * digit_weight, 1);
            digit_weight = std::hint::select_unpredictable(is_digit, 2 * digit_weight, 1);
            let Some(target) = room.get_mut(len..len + count + SLACK) else {
                bail!(Corrupt, "a block is longer than its level or the chunk allows");
            };
            target[..SLACK].fill(front as u8);
            if count > SLACK {
                target.fill(front as u8);
            }
            len += count;
        }
    }
    bail!(Corrupt, "a block has more symbols than its groups hold")
}

/// Moves the byte at `place` to the start of the list, whose first bytes are not in `list` but in `front`. Returns the
/// new front.
#[inline(always)]
fn move_to_front(front: u64, list: &mut [u8; 256], place: usize) -> u64 {
    if place < FRONT {
        let moved = u64::MAX >> (56 - 8 * place);
        return front & !moved | front << 8 & moved | front >> (8 * place) & 0xff;
    }
    let byte = list[place];
    list.copy_within(FRONT..place, FRONT + 1);
    list[FRONT] = (front >> 56) as u8;
    front << 8 | u64::from(byte)
}
