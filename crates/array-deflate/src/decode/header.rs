//! The header of a block with codes of its own (RFC 1951, 3.2.7).

use super::Damage;
use super::bits::Bits;
use super::code::Code;
use crate::alphabet::{DISTANCES, END_OF_BLOCK, FIRST_LENGTH, HEADER_ORDER, MAIN_SYMBOLS, REPEAT_LAST, REPEATS};

/// The main code and the code of the distances.
pub(super) fn take_codes(bits: &mut Bits<'_>) -> Result<[Code; 2], Damage> {
    let main_count = FIRST_LENGTH + bits.take(5) as usize;
    let distance_count = 1 + bits.take(5) as usize;
    let own_count = 4 + bits.take(4) as usize;
    if main_count > MAIN_SYMBOLS || distance_count > DISTANCES.len() {
        return Err(Damage("a block has too many symbols"));
    }
    let mut own_lengths = [0; HEADER_ORDER.len()];
    for &symbol in &HEADER_ORDER[..own_count] {
        own_lengths[symbol] = bits.take(3) as u8;
    }
    let lengths = &mut [0; MAIN_SYMBOLS + DISTANCES.len()][..main_count + distance_count];
    take_lengths(bits, &Code::new(&own_lengths)?, lengths)?;
    if lengths[END_OF_BLOCK] == 0 {
        return Err(Damage("a block has no code for its end"));
    }
    Ok([Code::new(&lengths[..main_count])?, Code::new(&lengths[main_count..])?])
}

fn take_lengths(bits: &mut Bits<'_>, code: &Code, lengths: &mut [u8]) -> Result<(), Damage> {
    let mut table = [None; 1 << 7];
    code.tabulate(&mut table, None, |symbol, code_bits| Some((symbol as u8, code_bits)));
    let mut filled = 0;
    while filled < lengths.len() {
        let entry = table[bits.peek() as usize % table.len()];
        bits.position += entry.map_or(1, |(_, code_bits)| code_bits.into());
        let (symbol, _) = entry.ok_or(Damage("a code stands for no symbol"))?;
        let Some(repeat) = usize::from(symbol).checked_sub(REPEAT_LAST) else {
            lengths[filled] = symbol;
            filled += 1;
            continue;
        };
        let count = bits.take_span(REPEATS[repeat]);
        let length = if repeat == 0 { lengths[..filled].last().copied() } else { Some(0) };
        let (length, run) =
            length.zip(lengths.get_mut(filled..filled + count)).ok_or(Damage("a code length is repeated wrongly"))?;
        run.fill(length);
        filled += count;
    }
    Ok(())
}
