//! Filter 4: SZIP, as libaec's compatibility layer writes it. A chunk is its decoded length and a Rice-coded stream.

mod decode;
mod encode;
mod settings;

use array_core::Result;
use array_core::internal::ensure;

use super::cursor::Cursor;
use crate::buffer::Buffer;
use crate::filter::{Call, Filter, claim};
use crate::{ChunkInfo, transpose};
use decode::Decoder;
use encode::Encoder;
use settings::Settings;

const HEADER_LEN: usize = size_of::<u32>();

const MAX_BLOCK_LEN: usize = 64;
/// h5py's default, for which the loops are unrolled.
const USUAL_BLOCK_LEN: usize = 8;

pub(super) struct Szip;

/// The parameters of the entropy coder.
#[derive(Clone, Copy)]
struct Coding {
    /// The bits in a sample, from 1 to 31.
    bits: u32,
    /// The samples in a block, which is an even number.
    block_len: usize,
    line_len: usize,
    blocks_per_line: usize,
    /// Whether samples are differences from their predecessors, after a reference at the start of each line.
    is_predicted: bool,
}

impl Coding {
    /// A run of zero blocks ends with its segment of this many blocks.
    const SEGMENT: usize = 64;
    /// The code of a run that reaches that end. Smaller codes mean one block more than they say.
    const REST_OF_SEGMENT: u32 = 4;

    fn largest(self) -> u32 {
        (1 << self.bits) - 1
    }

    /// The width of the number with which a block names its option.
    fn option_bits(self) -> u32 {
        self.bits.next_power_of_two().ilog2().max(3)
    }

    /// The last option, which stores samples as they are.
    fn plain_option(self) -> u32 {
        (1 << self.option_bits()) - 1
    }

    fn blocks_to_segment_end(self, block: usize) -> usize {
        (self.blocks_per_line - block).min(Self::SEGMENT - block % Self::SEGMENT)
    }
}

#[derive(Default)]
struct State {
    planes: Buffer,
    lines: Lines,
}

/// Room for the samples of a line, and for their codes.
#[derive(Default)]
struct Lines {
    samples: Vec<u32>,
    codes: Vec<u32>,
}

impl Filter for Szip {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        let settings = Settings::parse(call.client_values())?;
        let mut input = Cursor(input);
        let output = claim(output, u32::from_le_bytes(input.array()?) as usize)?;
        let State { planes, lines } = call.state();
        match (settings.planes, settings.coding.bits) {
            (Some(count), _) => {
                let planes = planes.room(output.len())?;
                unpack::<1>(input.0, &settings, lines, planes)?;
                transpose::unshuffle(planes, count, output);
            }
            (None, ..=8) => unpack::<1>(input.0, &settings, lines, output)?,
            (None, 9..=16) => unpack::<2>(input.0, &settings, lines, output)?,
            (None, _) => unpack::<4>(input.0, &settings, lines, output)?,
        }
        Ok(output.len())
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        // For a type that SZIP cannot take, libhdf5 leaves the client values incomplete and skips it in every chunk.
        let (Ok(settings), Ok(len)) = (Settings::parse(call.client_values()), u32::try_from(input.len())) else {
            return Ok(None);
        };
        let (header, stream) = output.split_at_mut(HEADER_LEN);
        header.copy_from_slice(&len.to_le_bytes());
        let State { planes, lines } = call.state();
        let stream_len = match (settings.planes, settings.coding.bits) {
            // An earlier filter has left part of a pixel, which libaec would lose.
            (Some(count), _) if !input.len().is_multiple_of(count) => None,
            (Some(count), _) => {
                let planes = planes.room(input.len())?;
                transpose::shuffle(input, count, planes);
                pack::<1>(planes, &settings, lines, stream)
            }
            (None, ..=8) => pack::<1>(input, &settings, lines, stream),
            (None, 9..=16) => pack::<2>(input, &settings, lines, stream),
            (None, _) => pack::<4>(input, &settings, lines, stream),
        };
        // libhdf5 too compares only the stream with the input.
        Ok(stream_len.and_then(|len| call.if_smaller(len, input)).map(|len| HEADER_LEN + len))
    }

    fn configure(&self, given: &[u32], chunk: &ChunkInfo) -> Result<Vec<u32>> {
        settings::client_values(given, chunk)
    }
}

fn unpack<const SIZE: usize>(stream: &[u8], settings: &Settings, lines: &mut Lines, output: &mut [u8]) -> Result<()> {
    let (pixels, rest) = output.as_chunks_mut::<SIZE>();
    ensure!(rest.is_empty(), Corrupt, "the decoded length is no multiple of {SIZE}");
    let mut decoder = Decoder::new(stream, settings.coding);
    let line = &mut lines.samples;
    for pixels in pixels.chunks_mut(settings.coding.line_len) {
        line.resize(pixels.len().next_multiple_of(settings.coding.block_len), 0);
        decoder.read_line(line)?;
        for (pixel, &sample) in pixels.iter_mut().zip(&*line) {
            pixel.copy_from_slice(&in_order::<SIZE>(sample, settings).to_le_bytes()[..SIZE]);
        }
    }
    Ok(())
}

/// Returns the length of the stream, or `None` if the input is not whole pixels of the stated bits or the result does
/// not fit.
fn pack<const SIZE: usize>(input: &[u8], settings: &Settings, lines: &mut Lines, stream: &mut [u8]) -> Option<usize> {
    let (pixels, []) = input.as_chunks::<SIZE>() else { return None };
    let sample = |pixel: &[u8; SIZE]| {
        let mut bytes = [0; 4];
        bytes[..SIZE].copy_from_slice(pixel);
        in_order::<SIZE>(u32::from_le_bytes(bytes), settings)
    };
    let coding = settings.coding;
    let Lines { samples, codes } = lines;
    let mut encoder = Encoder::new(stream, coding);
    codes.resize(coding.blocks_per_line * coding.block_len, 0);
    for pixels in pixels.chunks(coding.line_len) {
        samples.clear();
        samples.extend(pixels.iter().map(sample));
        if samples.iter().fold(0, |all, sample| all | sample) > coding.largest() || encoder.writer.has_overflowed() {
            return None;
        }
        encoder.write_line(samples, codes);
    }
    encoder.writer.finish()
}

/// Swaps the `SIZE` low bytes of a big-endian pixel.
#[inline(always)]
fn in_order<const SIZE: usize>(sample: u32, settings: &Settings) -> u32 {
    if SIZE > 1 && settings.is_big_endian { sample.swap_bytes() >> (32 - 8 * SIZE) } else { sample }
}
