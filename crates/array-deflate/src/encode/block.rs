//! Writes one block, of the kind that is shortest (RFC 1951, 3.2.3 to 3.2.7).

use multiversion::multiversion;

use super::bits::Bits;
use super::header::Header;
use super::huffman::{self, Word};
use super::tokens::{Counts, Token, length_heads};
use crate::alphabet::{DISTANCES, DYNAMIC, END_OF_BLOCK, FIXED, FIXED_DISTANCE, FIXED_MAIN, MAX_CODE_BITS, STORED};

const MAX_STORED: usize = u16::MAX as usize;

/// What a stored block adds to its bytes, at most.
const STORED_OVERHEAD: usize = 6;

/// Writes `bytes`, for which the `tokens` stand.
pub(super) fn write(bits: &mut Bits<'_>, bytes: &[u8], tokens: &[Token], counts: &Counts, is_last: bool) {
    let main = huffman::lengths(&counts.main, MAX_CODE_BITS);
    let distances = huffman::lengths(&counts.distances, MAX_CODE_BITS);
    let header = Header::new(&main, &distances);
    let dynamic = header.bits() + counts.code_bits(&main, &distances);
    let fixed = counts.code_bits(&FIXED_MAIN, &FIXED_DISTANCE);
    if 8 * (bytes.len() + STORED_OVERHEAD * bytes.len().div_ceil(MAX_STORED))
        <= dynamic.min(fixed) + counts.extra_bits()
    {
        store(bits, bytes, is_last);
    } else if fixed <= dynamic {
        start(bits, FIXED, is_last);
        write_tokens(bits, tokens, &FIXED_MAIN, &FIXED_DISTANCE[..DISTANCES.len()]);
    } else {
        start(bits, DYNAMIC, is_last);
        header.write(bits);
        write_tokens(bits, tokens, &main, &distances);
    }
}

/// Writes at least one stored block, which leaves the output aligned.
pub(super) fn store(bits: &mut Bits<'_>, mut bytes: &[u8], is_last: bool) {
    loop {
        let block;
        (block, bytes) = bytes.split_at(bytes.len().min(MAX_STORED));
        start(bits, STORED, is_last && bytes.is_empty());
        bits.align();
        bits.put(u64::from(!(block.len() as u16)) << 16 | block.len() as u64, 32);
        bits.put_bytes(block);
        if bytes.is_empty() {
            return;
        }
    }
}

fn start(bits: &mut Bits<'_>, kind: u64, is_last: bool) {
    bits.put(kind << 1 | u64::from(is_last), 3);
}

#[multiversion(targets("x86_64+bmi1+bmi2"))]
fn write_tokens(bits: &mut Bits<'_>, tokens: &[Token], main: &[u8], distances: &[u8]) {
    // Each length gets its symbol's code with its extra bits attached, so that a token takes two look-ups.
    let mut heads: [Word; Token::HEADS] = huffman::words(main);
    let symbols: [Word; FIXED_MAIN.len()] = std::array::from_fn(|symbol| heads[symbol]);
    for (symbol, span, range) in length_heads() {
        let Word { value, bits } = symbols[symbol];
        for (extra, head) in (0..).zip(&mut heads[range]) {
            *head = Word { value: value | extra << bits, bits: bits + u32::from(span.extra_bits) };
        }
    }
    let tails: [Word; Token::TAILS] = huffman::words(distances);
    let tail_bits: [u32; Token::TAILS] =
        std::array::from_fn(|tail| DISTANCES.get(tail).map_or(0, |span| tails[tail].bits + u32::from(span.extra_bits)));
    bits.in_registers(
        #[inline(always)]
        |bits| {
            for token in tokens {
                let head = heads[token.head()];
                let tail = tails[token.tail()];
                let distance = u64::from(tail.value | token.extra() << tail.bits);
                bits.put(u64::from(head.value) | distance << head.bits, head.bits + tail_bits[token.tail()]);
            }
        },
    );
    bits.put(symbols[END_OF_BLOCK].value.into(), symbols[END_OF_BLOCK].bits);
}
