//! The encoder: hash chains and lazy matching, in blocks that end where the data changes.

mod bits;
mod block;
mod chains;
mod effort;
mod header;
mod huffman;
mod noise;
mod parse;
mod tokens;

use std::ops::Range;

use self::bits::Bits;
use self::chains::Chains;
use self::parse::Parser;
use self::tokens::Token;
use super::WINDOW;

/// A block ends after about this many tokens, which bounds the memory that they take.
const MAX_BLOCK_TOKENS: usize = 64 << 10;

/// The room that [`Encoder::encode`] needs for `len` bytes.
pub fn bound(len: usize) -> usize {
    len + len / 8 + 64
}

/// Bytes to deflate, as a part of a stream.
#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    /// What the stream already holds, as far as matches may use it, then the bytes to deflate.
    pub bytes: &'a [u8],
    /// Where in `bytes` those to deflate start.
    pub start: usize,
    /// Whether the stream ends here.
    pub is_last: bool,
}

impl Part<'_> {
    /// A range of the bytes, with no more than a window before it.
    fn narrowed(self, range: Range<usize>) -> Self {
        let forgotten = range.start.saturating_sub(WINDOW);
        let is_last = self.is_last && range.end == self.bytes.len();
        Self { bytes: &self.bytes[forgotten..range.end], start: range.start - forgotten, is_last }
    }
}

/// Keeps its memory between parts, but nothing that could show in the output.
#[derive(Default)]
#[allow(missing_debug_implementations, reason = "it is mostly tables")]
pub struct Encoder {
    chains: Chains,
    tokens: Vec<Token>,
}

impl Encoder {
    /// Writes blocks that end on a byte boundary, and returns their length. The `level` is zlib's, 0 to 9.
    ///
    /// # Panics
    /// If `output` is shorter than the [`bound`].
    pub fn encode(&mut self, part: Part<'_>, level: u32, output: &mut [u8]) -> usize {
        let mut bits = Bits::new(output);
        let mut done = part.start;
        let end = part.bytes.len();
        let stored =
            if level == 0 || done == end { Vec::from_iter(Some(done..end)) } else { noise::find(part.bytes, done) };
        for range in stored {
            self.compress(part.narrowed(done..range.start), level, &mut bits);
            done = range.end;
            block::store(&mut bits, &part.bytes[range], part.is_last && done == end);
        }
        self.compress(part.narrowed(done..end), level, &mut bits);
        // An empty stored block is deflate's way to reach a byte boundary.
        if !part.is_last && !bits.is_aligned() {
            block::store(&mut bits, &[], false);
        }
        bits.align()
    }

    fn compress(&mut self, part: Part<'_>, level: u32, bits: &mut Bits<'_>) {
        for start in (part.start..part.bytes.len()).step_by(chains::MAX_BYTES) {
            self.write_blocks(part.narrowed(start..part.bytes.len().min(start + chains::MAX_BYTES)), level, bits);
        }
    }

    /// Each step joins the open block, unless two blocks with codes of their own are estimated to be shorter.
    fn write_blocks(&mut self, Part { bytes, mut start, is_last }: Part<'_>, level: u32, bits: &mut Bits<'_>) {
        let mut parser = Parser::new(bytes, start, level, &mut self.chains);
        let tokens = &mut self.tokens;
        tokens.clear();
        let mut counts = parser.step(tokens);
        while parser.position() < bytes.len() {
            let end = parser.position();
            let held = tokens.len();
            let fresh = parser.step(tokens);
            let joined = counts.joined(&fresh);
            if held < MAX_BLOCK_TOKENS && joined.estimate() <= counts.estimate() + fresh.estimate() {
                counts = joined;
            } else {
                block::write(bits, &bytes[start..end], &tokens[..held], &counts, false);
                tokens.drain(..held);
                start = end;
                counts = fresh;
            }
        }
        block::write(bits, &bytes[start..], tokens, &counts, is_last);
    }
}
