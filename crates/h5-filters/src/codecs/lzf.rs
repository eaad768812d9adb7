//! Filter 32000: LZF, as h5py writes it; and BloscLZ, which extends it with longer and farther matches.
//!
//! A control byte below 32 is followed by that many literals and one. Any other holds 3 bits of a match's length and the
//! top 5 bits of its distance. More length follows if those 3 bits are all set, and then the distance's low byte.

use array_core::Result;

use super::cursor::Cursor;
use super::lz77::{self, Effort, Format, Matcher, Tokens};
use crate::ChunkInfo;
use crate::filter::{Call, Filter};

const MAX_LITERALS: usize = 32;
/// LZF's greatest distance. In BloscLZ it means that two more bytes are to be added.
const FAR: usize = 8192;

pub(super) struct Lzf;
#[cfg(feature = "blosc")]
pub(super) struct BloscLz;

impl Filter for Lzf {
    fn decode(&self, input: &[u8], output: &mut [u8], _: &mut Call<'_>) -> Result<usize> {
        decompress::<false>(input, output)
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let len = call.state::<Matcher>().compress::<Self>(input, output, Effort::default());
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
            lz77::copy_literals(&mut input, control + 1, output, written)?;
            written += control + 1;
        } else {
            written += copy_match::<BLOSC>(control, &mut input, output, written)?;
        }
    }
    Ok(written)
}

/// Reads the match that `control` starts, and copies it to `output[at..]`. Returns its length.
#[inline(always)]
fn copy_match<const BLOSC: bool>(
    control: usize,
    input: &mut Cursor<'_>,
    output: &mut [u8],
    at: usize,
) -> Result<usize> {
    let mut len = (control >> 5) + 2;
    let mut continues = control >> 5 == 7;
    while continues {
        let more = input.byte()?;
        len = len.saturating_add(more.into());
        continues = BLOSC && more == u8::MAX;
    }
    let mut distance = ((control & 31) << 8 | usize::from(input.byte()?)) + 1;
    if BLOSC && distance == FAR {
        distance += usize::from(u16::from_be_bytes(input.array()?));
    }
    lz77::copy_match(len, distance, output, at)?;
    Ok(len)
}

impl Format for Lzf {
    const MIN_LEN: usize = 3;
    /// Both limits are one short of LZF's, so that BloscLZ's escapes never occur.
    const MAX_LEN: usize = 263;
    const MAX_DISTANCE: usize = FAR - 1;

    #[inline(always)]
    fn write_literals(output: &mut Tokens<'_>, literals: &[u8]) {
        for run in literals.chunks(MAX_LITERALS) {
            output.put(&[run.len() as u8 - 1]);
            match run.first_chunk::<MAX_LITERALS>() {
                Some(whole) => output.put(whole),
                None => output.put(run),
            }
        }
    }

    #[inline(always)]
    fn write_match(output: &mut Tokens<'_>, len: usize, distance: usize) {
        let [high, low] = (distance.min(FAR) as u16 - 1).to_be_bytes();
        match (len - 2).checked_sub(7) {
            None => output.put(&[(len as u8 - 2) << 5 | high, low]),
            Some(more) => {
                output.put(&[7 << 5 | high]);
                (0..more / 255).for_each(|_| output.put(&[u8::MAX]));
                output.put(&[(more % 255) as u8, low]);
            }
        }
    }
}

#[cfg(feature = "blosc")]
impl Format for BloscLz {
    const MIN_LEN: usize = 4;
    const MAX_DISTANCE: usize = u16::MAX as usize;

    fn pays(len: usize, distance: usize) -> bool {
        distance < FAR || len > 5
    }

    #[inline(always)]
    fn write_literals(output: &mut Tokens<'_>, literals: &[u8]) {
        Lzf::write_literals(output, literals);
    }

    #[inline(always)]
    fn write_match(output: &mut Tokens<'_>, len: usize, distance: usize) {
        Lzf::write_match(output, len, distance);
        if let Some(beyond) = distance.checked_sub(FAR) {
            output.put(&(beyond as u16).to_be_bytes());
        }
    }
}
