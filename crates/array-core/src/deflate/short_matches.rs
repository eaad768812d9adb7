//! Tells whether data needs matches of three bytes.
//!
//! Below level 9, `zlib-rs` finds only matches of four bytes or more. That is mostly faster at the same size. But in
//! unshuffled counters and coordinates each number shares exactly three bytes with its neighbour, and the result is up to
//! three quarters larger than zlib's.

use super::WINDOW;
use crate::internal::hash_word;

/// The most bytes that are parsed, in the middle of the data.
const PROBE: usize = 2 << 10;
const HASH_BITS: u32 = 14;

/// Whether much of `input` is covered only by three-byte matches, at a steady distance, which makes them cheap.
pub(super) fn matter(input: &[u8]) -> bool {
    let end = input.len().min((input.len() / 2).max(WINDOW));
    let window = &input[end.saturating_sub(WINDOW)..end];
    let probe = window.len().saturating_sub((input.len() / 16).clamp(PROBE / 8, PROBE));
    // A look without history is cheap, and can only overestimate.
    is_short(&window[probe..], 0) && is_short(window, probe)
}

/// Parses `window` greedily from `start`.
fn is_short(window: &[u8], start: usize) -> bool {
    let bits = window.len().clamp(1 << 8, 1 << HASH_BITS).ilog2();
    let mut tables = vec![0u16; 2 << bits];
    let (by_three, by_four) = tables.split_at_mut(1 << bits);
    let (mut next, mut last_distance, mut covered) = (start.max(1), 0, 0);
    for (position, bytes) in window.windows(4).enumerate() {
        let word = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
        let three = usize::from(std::mem::replace(&mut by_three[hash_word(word << 8, bits)], position as u16));
        let four = usize::from(std::mem::replace(&mut by_four[hash_word(word, bits)], position as u16));
        if position < next {
            continue;
        }
        let common =
            |source: usize| window[source..].iter().zip(&window[position..]).take_while(|(a, b)| a == b).count();
        if let len @ 4.. = common(four) {
            next = position + len;
        } else if common(three) >= 3 {
            covered += 3 * usize::from(position - three == last_distance);
            (next, last_distance) = (position + 3, position - three);
        }
    }
    5 * covered > window.len() - start
}
