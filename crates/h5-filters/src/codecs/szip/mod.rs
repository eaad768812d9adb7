//! Filter 4: SZIP, as libaec's compatibility layer writes it. A chunk is its decoded length and a Rice-coded stream.

mod rice;

use array_core::Result;
use array_core::internal::{bail, ensure};

use super::cursor::Cursor;
use crate::buffer::Buffer;
use crate::filter::{claim, read_only};
use crate::{Call, ChunkInfo, Filter, transpose};
use rice::Decoder;

const BIG_ENDIAN: u32 = 16;
const NEAREST_NEIGHBOUR: u32 = 32;

pub(super) struct Szip;

#[derive(Default)]
struct State {
    planes: Buffer,
    line: Vec<u32>,
}

impl Filter for Szip {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        let values = call.client_values();
        let &[options, block_len @ (2..=64), bits @ (1..=32 | 64), line_len @ 1..=0x10000] = values else {
            bail!(Corrupt, "the client values {values:?} are not options, and sizes of a block, a pixel and a line");
        };
        ensure!(block_len % 2 == 0, Corrupt, "a block has the odd length {block_len}");
        let mut input = Cursor(input);
        let output = claim(output, u32::from_le_bytes(input.array()?) as usize)?;
        let State { planes, line } = call.state();
        let decoder =
            |bits| Decoder::new(input.0, bits, block_len as usize, line_len as usize, options & NEAREST_NEIGHBOUR != 0);
        let is_big_endian = options & BIG_ENDIAN != 0;
        match bits {
            1..=8 => unpack::<1>(decoder(bits), is_big_endian, line, output)?,
            9..=16 => unpack::<2>(decoder(bits), is_big_endian, line, output)?,
            17..=31 => unpack::<4>(decoder(bits), is_big_endian, line, output)?,
            // The widest pixels are coded as byte planes.
            _ => {
                let planes = planes.room(output.len())?;
                unpack::<1>(decoder(8), is_big_endian, line, planes)?;
                transpose::unshuffle(planes, bits as usize / 8, output);
            }
        }
        Ok(output.len())
    }

    fn encode(&self, _: &[u8], _: &mut [u8], _: &mut Call<'_>) -> Result<Option<usize>> {
        Ok(None)
    }

    fn configure(&self, _: &[u32], _: &ChunkInfo) -> Result<Vec<u32>> {
        read_only()
    }
}

fn unpack<const SIZE: usize>(
    mut decoder: Decoder<'_>,
    is_big_endian: bool,
    line: &mut Vec<u32>,
    output: &mut [u8],
) -> Result<()> {
    let (pixels, rest) = output.as_chunks_mut::<SIZE>();
    ensure!(rest.is_empty(), Corrupt, "the decoded length is no multiple of {SIZE}");
    for pixels in pixels.chunks_mut(decoder.line_len()) {
        decoder.read_line(pixels.len(), line)?;
        for (pixel, sample) in pixels.iter_mut().zip(&*line) {
            pixel.copy_from_slice(&sample.to_le_bytes()[..SIZE]);
            if is_big_endian {
                pixel.reverse();
            }
        }
    }
    Ok(())
}
