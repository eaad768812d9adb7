//! What LZF, BloscLZ and LZO share: each is a sequence of literal bytes and of matches with earlier bytes.

use array_core::Result;
use array_core::internal::ensure;

use super::cursor::Cursor;
use crate::filter::claim;

/// Short runs are copied as this many bytes where there is room, which is quicker than copying the exact number.
const STRIDE: usize = 32;

/// A search that skipped more would miss the place where noise ends.
const MAX_SKIP: usize = 30;

/// Copies `len` literals to `output[at..]`. The bytes after them may change too.
#[inline(always)]
pub(super) fn copy_literals(input: &mut Cursor<'_>, len: usize, output: &mut [u8], at: usize) -> Result<()> {
    match (output[at..].first_chunk_mut::<STRIDE>(), input.0.first_chunk()) {
        (Some(to), Some(from)) if len <= STRIDE => {
            *to = *from;
            input.0 = &input.0[len..];
        }
        _ => claim(output, at.saturating_add(len))?[at..].copy_from_slice(input.take(len)?),
    }
    Ok(())
}

/// Sets `len` bytes of `output[at..]` to what lies `distance` before each. The bytes after them may change too.
#[inline(always)]
pub(super) fn copy_match(len: usize, distance: usize, output: &mut [u8], at: usize) -> Result<()> {
    ensure!(distance <= at, Corrupt, "a match starts before the data");
    let source = at - distance;
    if len <= distance.min(STRIDE / 2) && output.len() - at >= STRIDE / 2 {
        output.copy_within(source..source + STRIDE / 2, at);
        return Ok(());
    }
    let output = claim(output, at.saturating_add(len))?;
    let mut at = at;
    if distance == 1 {
        let byte = output[source];
        output[at..].fill(byte);
        return Ok(());
    }
    while at < output.len() {
        let len = (at - source).min(output.len() - at);
        output.copy_within(source..source + len, at);
        at += len;
    }
    Ok(())
}

/// How a format spells its tokens, and what they can express.
pub(super) trait Format {
    /// 3 or 4.
    const MIN_LEN: usize;
    const MAX_LEN: usize = usize::MAX;
    const MAX_DISTANCE: usize;

    /// Whether a match is shorter than its bytes as literals.
    fn pays(_len: usize, _distance: usize) -> bool {
        true
    }

    fn write_literals(output: &mut Tokens<'_>, literals: &[u8]);

    fn write_match(output: &mut Tokens<'_>, len: usize, distance: usize);
}

pub(super) struct Tokens<'a> {
    pub(super) bytes: &'a mut [u8],
    pub(super) len: usize,
}

impl Tokens<'_> {
    #[inline(always)]
    pub(super) fn put(&mut self, bytes: &[u8]) {
        self.bytes[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }
}

/// How hard [`Matcher`] searches.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub(super) hash_bits: u32,
    /// Where nothing matches, the search takes longer steps: by one more byte after each 2^`patience`.
    pub(super) patience: u32,
}

impl Default for Effort {
    fn default() -> Self {
        Self { hash_bits: 14, patience: 7 }
    }
}

/// The low bits of the position where each shortest match was last seen, indexed by its hash.
#[derive(Default)]
pub(super) struct Matcher(Vec<u32>);

impl Matcher {
    /// Takes the first match that it finds. The first and the last byte are literals, as BloscLZ needs.
    pub(super) fn compress<F: Format>(&mut self, input: &[u8], output: &mut [u8], effort: Effort) -> usize {
        let hash_bits = input.len().max(1 << 8).ilog2().min(effort.hash_bits);
        self.0.clear();
        self.0.resize(1 << hash_bits, 0);
        let table = &mut self.0[..];
        let mut output = Tokens { bytes: output, len: 0 };
        let key_at = |at: usize| Some(u32::from_le_bytes(*input.get(at..)?.first_chunk()?) << (32 - 8 * F::MIN_LEN));
        let mut note = |key: u32, at: usize| {
            let before =
                std::mem::replace(&mut table[(key.wrapping_mul(0x9e37_79b1) >> (32 - hash_bits)) as usize], at as u32);
            (at as u32).wrapping_sub(before) as usize
        };
        let mut pending = 0;
        let mut position = 1;
        let end = input.len().saturating_sub(1);
        while let Some(key) = key_at(position) {
            let distance = note(key, position);
            if (key_at(position - distance) == Some(key)) & (1..=F::MAX_DISTANCE).contains(&distance) {
                let ahead = &input[position..end.min(position.saturating_add(F::MAX_LEN))];
                let len = common_len(ahead, &input[position - distance..]);
                if len >= F::MIN_LEN && F::pays(len, distance) {
                    F::write_literals(&mut output, &input[pending..position]);
                    F::write_match(&mut output, len, distance);
                    position += len;
                    pending = position;
                    // What spans the end of this match is likely to recur.
                    key_at(position - 2).map(|key| note(key, position - 2));
                    continue;
                }
            }
            position += 1 + ((position - pending) >> effort.patience).min(MAX_SKIP);
        }
        F::write_literals(&mut output, &input[pending..]);
        output.len
    }
}

/// `earlier` is at least as long as `ahead`.
#[inline(always)]
fn common_len(ahead: &[u8], earlier: &[u8]) -> usize {
    let mut len = 0;
    for (one, other) in ahead.as_chunks().0.iter().zip(earlier.as_chunks().0) {
        let difference = u64::from_le_bytes(*one) ^ u64::from_le_bytes(*other);
        if difference != 0 {
            return len + difference.trailing_zeros() as usize / 8;
        }
        len += 8;
    }
    len + ahead[len..].iter().zip(&earlier[len..]).take_while(|(one, other)| one == other).count()
}
