//! Filter 32000: LZF, as h5py writes it; and BloscLZ, which extends it with longer and farther matches.
//!
//! A control byte below 32 is followed by that many literals and one. Any other holds 3 bits of a match's length and the
//! top 5 bits of its distance. More length follows if those 3 bits are all set, and then the distance's low byte.

use array_core::Result;
use array_core::internal::ensure;

use super::cursor::Cursor;
use crate::filter::claim;
use crate::{Call, ChunkInfo, Filter};

const MAX_LITERALS: usize = 32;
/// One short of LZF's greatest, which BloscLZ takes for an escape. So both can read what is written here.
const MAX_DISTANCE: usize = 8191;
/// One short of LZF's greatest, for the same reason.
const MAX_MATCH: usize = 263;

pub(super) struct Lzf;

impl Filter for Lzf {
    fn decode(&self, input: &[u8], output: &mut [u8], _: &mut Call<'_>) -> Result<usize> {
        decompress::<false>(input, output)
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let len = call.state::<Compressor>().compress(input, output);
        Ok(call.if_smaller(len, input))
    }

    /// The versions of h5py's filter and of LZF, and a hint for the size of the reader's buffer.
    fn configure(&self, _: &[u32], chunk: &ChunkInfo) -> Result<Vec<u32>> {
        Ok(vec![4, 0x0105, chunk.byte_len().try_into().unwrap_or(0)])
    }
}

pub(super) fn decompress<const BLOSC: bool>(input: &[u8], output: &mut [u8]) -> Result<usize> {
    let mut input = Cursor(input);
    let mut written = 0;
    while !input.0.is_empty() {
        let control = usize::from(input.byte()?);
        // BloscLZ keeps a version in the top bits of the first byte.
        let control = if BLOSC && written == 0 { control & 31 } else { control };
        if control < MAX_LITERALS {
            // Copying the longest run, if there is room for it, is quicker than copying the exact one.
            match (output[written..].first_chunk_mut::<MAX_LITERALS>(), input.0.first_chunk()) {
                (Some(to), Some(from)) => {
                    *to = *from;
                    input.take(control + 1)?;
                }
                _ => claim(output, written + control + 1)?[written..].copy_from_slice(input.take(control + 1)?),
            }
            written += control + 1;
        } else {
            let (len, distance) = read_match::<BLOSC>(control, &mut input)?;
            ensure!(distance <= written, Corrupt, "a match starts before the data");
            repeat(claim(output, written.saturating_add(len))?, written, distance);
            written += len;
        }
    }
    Ok(written)
}

#[inline]
fn read_match<const BLOSC: bool>(control: usize, input: &mut Cursor<'_>) -> Result<(usize, usize)> {
    let mut len = (control >> 5) + 2;
    let mut continues = control >> 5 == 7;
    while continues {
        let more = input.byte()?;
        len = len.saturating_add(more.into());
        continues = BLOSC && more == u8::MAX;
    }
    let mut distance = ((control & 31) << 8 | usize::from(input.byte()?)) + 1;
    if BLOSC && distance > MAX_DISTANCE {
        distance += usize::from(u16::from_be_bytes(input.array()?));
    }
    Ok((len, distance))
}

/// Fills `output` from `start` on with what lies `distance` before each byte.
#[inline]
fn repeat(output: &mut [u8], mut start: usize, distance: usize) {
    let source = start - distance;
    while start < output.len() {
        let len = (start - source).min(output.len() - start);
        output.copy_within(source..source + len, start);
        start += len;
    }
}

/// By the hash of three bytes, where they were last seen.
#[derive(Default)]
pub(super) struct Compressor(Vec<usize>);

impl Compressor {
    /// `output` must be a thirty-second longer than `input`, and one byte.
    pub(super) fn compress(&mut self, input: &[u8], output: &mut [u8]) -> usize {
        let hash_bits = input.len().clamp(1 << 8, 1 << 14).ilog2();
        self.0.clear();
        self.0.resize(1 << hash_bits, 0);
        let mut output = Tokens { bytes: output, len: 0 };
        let (mut pending, mut position) = (0, 1);
        // Matches stop short of the last byte, since BloscLZ must end with a literal.
        while let Some(word) = input[position.min(input.len())..].first_chunk() {
            // A multiplicative hash of three bytes, the shortest match.
            let hash = (u32::from_le_bytes(*word) << 8).wrapping_mul(0x9e37_79b1) >> (32 - hash_bits);
            let source = std::mem::replace(&mut self.0[hash as usize], position);
            if position - source > MAX_DISTANCE || input[source..][..3] != word[..3] {
                // Hurries through stretches in which nothing matches.
                position += 1 + (position - pending) / 128;
                continue;
            }
            let ahead = &input[position..(input.len() - 1).min(position + MAX_MATCH)];
            let len = ahead.iter().zip(&input[source..]).take_while(|(a, b)| a == b).count();
            output.literals(&input[pending..position]);
            output.repeat(len, position - source);
            position += len;
            pending = position;
        }
        output.literals(&input[pending..]);
        output.len
    }
}

struct Tokens<'a> {
    bytes: &'a mut [u8],
    len: usize,
}

impl Tokens<'_> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.bytes[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    fn literals(&mut self, literals: &[u8]) {
        for run in literals.chunks(MAX_LITERALS) {
            self.put(&[run.len() as u8 - 1]);
            self.put(run);
        }
    }

    fn repeat(&mut self, len: usize, distance: usize) {
        let [high, low] = (distance as u16 - 1).to_be_bytes();
        match len - 2 {
            code @ ..7 => self.put(&[(code as u8) << 5 | high, low]),
            code => self.put(&[7 << 5 | high, (code - 7) as u8, low]),
        }
    }
}
