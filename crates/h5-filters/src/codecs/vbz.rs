//! Filter 32020: Oxford Nanopore's VBZ. A chunk is its decoded length in four bytes, and a Zstandard frame of a
//! StreamVByte stream.
//!
//! That stream has a key of two bits for each integer, and then the integers, each as wide as its key says. All is
//! filled from the lowest bit up. The client values are the version, the size of an integer (0 for no StreamVByte),
//! whether the integers are replaced with their zigzag-coded differences, and the level (0 for no Zstandard).

use array_core::Result;
use array_core::internal::{bail, ensure};
use multiversion::multiversion;

use super::cursor::Cursor;
use super::numbers::Numbers;
use super::zstd;
use crate::ChunkInfo;
use crate::buffer::Buffer;
use crate::filter::{Call, Filter, claim, usual_encoded_len};

const HEADER_LEN: usize = size_of::<u32>();
const KEYS_PER_BYTE: usize = 4;

/// The bits that each key stands for.
const WIDTHS: [u32; 4] = [8, 16, 24, 32];
/// The bits that each key stands for in version 1 when integers are single bytes. Nothing else sets the versions apart.
const NARROW_WIDTHS: [u32; 4] = [0, 4, 8, 16];

pub(super) struct Vbz;

#[derive(Default)]
struct State {
    stream: Buffer,
    zstd: zstd::Contexts,
}

struct Settings {
    integers: Option<Integers>,
    level: i32,
}

#[derive(Clone, Copy)]
struct Integers {
    numbers: Numbers,
    widths: [u32; 4],
    are_differences: bool,
}

impl Settings {
    fn parse(values: &[u32]) -> Result<Self> {
        let &[version, size @ (0 | 1 | 2 | 4), differences, ref rest @ ..] = values else {
            bail!(Corrupt, "the client values {values:?} are not a version, a size of 1, 2 or 4 bytes, and a flag");
        };
        ensure!(version <= 1, Unsupported, "version {version} of VBZ is unknown");
        let integers = (size > 0).then_some(Integers {
            numbers: Numbers { size: size as usize, is_big_endian: false },
            widths: if (version, size) == (1, 1) { NARROW_WIDTHS } else { WIDTHS },
            are_differences: differences != 0,
        });
        Ok(Self { integers, level: rest.first().map_or(1, |level| level.cast_signed()) })
    }

    /// The most bytes in a stream, with room for [`pack`] to store a whole word at the end.
    fn max_stream_len(&self, len: usize) -> usize {
        let count = self.integers.map_or(0, |integers| len / integers.numbers.size);
        count.saturating_mul(size_of::<u32>()).saturating_add(count / KEYS_PER_BYTE + 9).max(len)
    }
}

impl Filter for Vbz {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        let settings = Settings::parse(call.client_values())?;
        let mut input = Cursor(input);
        let output = claim(output, u32::from_le_bytes(input.array()?) as usize)?;
        let State { stream, zstd } = call.state();
        if settings.level != 0 {
            let len = zstd.decompress(input.0, stream.room(settings.max_stream_len(output.len()))?)?;
            input = Cursor(stream.filled(len));
        }
        match settings.integers {
            Some(integers) => unpack(input, integers, output)?,
            None => output.copy_from_slice(input.take(output.len())?),
        }
        Ok(output.len())
    }

    fn encode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<Option<usize>> {
        let settings = Settings::parse(call.client_values())?;
        let is_whole = settings.integers.is_none_or(|integers| input.len().is_multiple_of(integers.numbers.size));
        let len = match u32::try_from(input.len()) {
            Ok(len) if is_whole => len,
            _ => return Ok(None),
        };
        let (header, body) = output.split_at_mut(HEADER_LEN);
        header.copy_from_slice(&len.to_le_bytes());
        let State { stream, zstd } = call.state();
        let input = match settings.integers {
            Some(integers) => {
                let len = pack(input, integers, stream.room(settings.max_stream_len(input.len()))?);
                stream.filled(len)
            }
            None => input,
        };
        if settings.level == 0 {
            body[..input.len()].copy_from_slice(input);
            return Ok(Some(HEADER_LEN + input.len()));
        }
        Ok(Some(HEADER_LEN + zstd.compress(input, body, settings.level)?))
    }

    /// `given` is a level alone, or all client values.
    fn configure(&self, given: &[u32], chunk: &ChunkInfo) -> Result<Vec<u32>> {
        let dtype = chunk.dtype();
        let values = match (given, dtype.size()) {
            (&[level], size @ (1 | 2 | 4)) => vec![0, size as u32, true.into(), level],
            ([_], _) => bail!(InvalidInput, "VBZ takes elements of 1, 2 or 4 bytes, not {dtype}"),
            _ => given.to_vec(),
        };
        let settings = Settings::parse(&values).or_else(|cause| bail!(InvalidInput, "{cause}"))?;
        zstd::level(&[settings.level.cast_unsigned()])?;
        // The plugin divides by the size when it writes, even by zero.
        let fits = settings.integers.is_some_and(|integers| chunk.byte_len().is_multiple_of(integers.numbers.size));
        ensure!(fits, InvalidInput, "the chunk does not consist of integers of {} bytes", values[1]);
        Ok(values)
    }

    fn max_encoded_len(&self, len: usize, values: &[u32]) -> usize {
        usual_encoded_len(Settings::parse(values).map_or(len, |settings| settings.max_stream_len(len)))
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn unpack(mut stream: Cursor<'_>, integers: Integers, output: &mut [u8]) -> Result<()> {
    let Integers { numbers, widths, are_differences } = integers;
    ensure!(output.len().is_multiple_of(numbers.size), Corrupt, "the decoded length is not whole integers");
    let mut keys = stream.take((output.len() / numbers.size).div_ceil(KEYS_PER_BYTE))?.iter();
    let data = stream.0;
    let mut position = 0u64;
    let mut last = 0u64;
    numbers.write(
        output,
        #[inline(always)]
        |batch| {
            for (group, key) in batch.chunks_mut(KEYS_PER_BYTE).zip(&mut keys) {
                for (index, number) in group.iter_mut().enumerate() {
                    let width = widths[usize::from(key >> (2 * index) & 3)];
                    *number = word_at(data, (position / 8) as usize) >> (position % 8) & ((1 << width) - 1);
                    position += u64::from(width);
                }
            }
            if are_differences {
                for number in batch.iter_mut() {
                    last = last.wrapping_add(*number >> 1 ^ (*number & 1).wrapping_neg());
                    *number = last;
                }
            }
        },
    );
    ensure!(position.div_ceil(8) == data.len() as u64, Corrupt, "the integers do not end where the stream does");
    Ok(())
}

/// Zeros follow the data.
#[inline(always)]
fn word_at(data: &[u8], start: usize) -> u64 {
    let padded = || std::array::from_fn(|index| data.get(start + index).copied().unwrap_or(0));
    u64::from_le_bytes(data.get(start..).and_then(<[u8]>::first_chunk).copied().unwrap_or_else(padded))
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn pack(input: &[u8], integers: Integers, stream: &mut [u8]) -> usize {
    let Integers { numbers, widths, are_differences } = integers;
    let (keys, data) = stream.split_at_mut((input.len() / numbers.size).div_ceil(KEYS_PER_BYTE));
    let keys_len = keys.len();
    let mut keys = keys.iter_mut();
    let unused_bits = 64 - 8 * numbers.size;
    let mut len = 0;
    let mut pending = 0;
    let mut pending_bits = 0;
    let mut last = 0u64;
    numbers.read(
        input,
        #[inline(always)]
        |batch| {
            // Differences wrap at the integers' own size, as they do in the plugin's vector code.
            if are_differences {
                for number in batch.iter_mut() {
                    let difference = (number.wrapping_sub(last) << unused_bits).cast_signed() >> unused_bits;
                    last = std::mem::replace(number, (difference << 1 ^ difference >> 63).cast_unsigned());
                }
            }
            for (group, keys) in batch.chunks(KEYS_PER_BYTE).zip(&mut keys) {
                *keys = 0;
                for (index, number) in group.iter().enumerate() {
                    let key: u8 = widths[..3].iter().map(|width| u8::from(number >> width != 0)).sum();
                    *keys |= key << (2 * index);
                    pending |= number << pending_bits;
                    pending_bits += widths[usize::from(key)];
                    data[len..len + 8].copy_from_slice(&u64::to_le_bytes(pending));
                    len += pending_bits as usize / 8;
                    pending >>= pending_bits & !7;
                    pending_bits %= 8;
                }
            }
            Some(())
        },
    );
    keys_len + len + usize::from(pending_bits > 0)
}
