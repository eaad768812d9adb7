//! The run lengths of a block: after four equal bytes, one byte tells how many more of them follow.

use array_core::Result;
use array_core::internal::bail;

use crate::filter::claim;

/// The places in a word at which four bytes and their count can start.
const PLACES: usize = 4;

/// Returns the number of bytes written.
pub(super) fn expand(mut input: &[u8], output: &mut [u8]) -> Result<usize> {
    let mut written = 0;
    loop {
        // Most words have no run, and are copied as they are.
        while let (Some(word), Some(target)) = (input.first_chunk::<8>(), output[written..].first_chunk_mut::<8>()) {
            *target = *word;
            let plain = bytes_before_run(u64::from_le_bytes(*word));
            input = &input[plain.min(PLACES)..];
            written += plain.min(PLACES);
            if plain < PLACES {
                break;
            }
        }
        let (byte, count, rest) = match *input {
            [] => return Ok(written),
            [a, b, c, d, more, ref rest @ ..] if [b, c, d] == [a; 3] => (a, 4 + usize::from(more), rest),
            [a, b, c, d] if [b, c, d] == [a; 3] => bail!(Corrupt, "a block ends before the length of a run"),
            [byte, ref rest @ ..] => (byte, 1, rest),
        };
        match output[written..].first_chunk_mut::<32>() {
            Some(target) if count <= target.len() => target.fill(byte),
            _ => claim(output, written + count)?[written..].fill(byte),
        }
        input = rest;
        written += count;
    }
}

/// Where four equal bytes start in `word`. The answer counts only if it is below [`PLACES`].
#[inline]
fn bytes_before_run(word: u64) -> usize {
    let changes = word ^ word >> 8;
    let changes = (changes | changes >> 8 | changes >> 16) as u32;
    // The lowest flag is at the lowest byte that is zero.
    let flags = changes.wrapping_sub(0x0101_0101) & !changes & 0x8080_8080;
    flags.trailing_zeros() as usize / 8
}
