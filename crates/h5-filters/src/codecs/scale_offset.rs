//! Filter 6: each number's distance from the chunk's minimum, in as few bits as the largest needs. Floats are first
//! multiplied by a power of ten and rounded (libhdf5's `H5Zscaleoffset.c`).

use array_core::Result;
use array_core::internal::{bail, ensure};

use super::bit_reader::BitReader;
use super::cursor::Cursor;
use crate::filter::{claim, read_only};
use crate::{Call, ChunkInfo, Filter};

pub(super) struct ScaleOffset;

impl Filter for ScaleOffset {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        let settings = Settings::parse(call.client_values())?;
        let output = claim(output, settings.count.saturating_mul(settings.size))?;
        let mut input = Cursor(input);
        if matches!(settings.scale, Scale::Integer { bits } if bits as usize == 8 * settings.size) {
            output.copy_from_slice(input.take(output.len())?);
            return Ok(output.len());
        }
        let bits = u32::from_le_bytes(input.array()?);
        ensure!(bits as usize <= 8 * settings.size, Corrupt, "{bits} bits are too many for {} bytes", settings.size);
        let minimum_len = input.byte()?.min(8);
        let minimum = u128::from_le_bytes(input.array()?) & !(u128::MAX << (8 * minimum_len));
        if bits as usize == 8 * settings.size {
            output.copy_from_slice(input.take(output.len())?);
        } else {
            settings.unpack(input.0, bits, minimum as u64, output)?;
        }
        if settings.is_big_endian {
            output.chunks_exact_mut(settings.size).for_each(<[u8]>::reverse);
        }
        Ok(output.len())
    }

    fn configure(&self, _: &[u32], _: &ChunkInfo) -> Result<Vec<u32>> {
        read_only()
    }
}

#[derive(Clone, Copy)]
enum Scale {
    /// The width that the writer asked for, or 0 for the least.
    Integer { bits: u32 },
    /// The power of ten.
    Decimal(i32),
}

struct Settings {
    scale: Scale,
    count: usize,
    size: usize,
    is_big_endian: bool,
    /// The bits of the fill value, which is coded as all ones.
    fill: Option<u64>,
}

impl Settings {
    fn parse(values: &[u32]) -> Result<Self> {
        let &[method, factor, count, class, size, _sign, order, has_fill, fill_low, fill_high, ..] = values else {
            bail!(Corrupt, "there are too few client values");
        };
        let scale = match (method, class, size) {
            (2, 0, 1 | 2 | 4 | 8) => Scale::Integer { bits: factor },
            (0, 1, 4 | 8) => Scale::Decimal(factor.cast_signed()),
            _ => bail!(Corrupt, "method {method} does not exist for class {class} and {size} bytes"),
        };
        let fill = (has_fill == 1).then_some(u64::from(fill_high) << 32 | u64::from(fill_low));
        Ok(Self { scale, count: count as usize, size: size as usize, is_big_endian: order == 1, fill })
    }

    /// Writes little-endian numbers. The arithmetic is libhdf5's to the last rounding.
    fn unpack(&self, packed: &[u8], bits: u32, minimum: u64, output: &mut [u8]) -> Result<()> {
        let codes = Codes { reader: BitReader::new(packed), bits, fill: self.fill };
        let offset = |code| minimum.wrapping_add(code);
        match (self.scale, self.size) {
            (Scale::Decimal(power), 4) => {
                let (divisor, minimum) = (10f32.powf(power as f32), f32::from_bits(minimum as u32));
                codes.restore::<4>(output, |code| (code as f32 / divisor + minimum).to_bits().into())
            }
            (Scale::Decimal(power), _) => {
                let (divisor, minimum) = (10f64.powf(power.into()), f64::from_bits(minimum));
                codes.restore::<8>(output, |code| (code as f64 / divisor + minimum).to_bits())
            }
            (_, 1) => codes.restore::<1>(output, offset),
            (_, 2) => codes.restore::<2>(output, offset),
            (_, 4) => codes.restore::<4>(output, offset),
            _ => codes.restore::<8>(output, offset),
        }
    }
}

struct Codes<'a> {
    reader: BitReader<'a>,
    bits: u32,
    fill: Option<u64>,
}

impl Codes<'_> {
    fn restore<const SIZE: usize>(mut self, output: &mut [u8], value_of: impl Fn(u64) -> u64) -> Result<()> {
        let all_ones = (1 << self.bits) - 1;
        for element in output.as_chunks_mut::<SIZE>().0 {
            let code = self.reader.take(self.bits)?;
            let value = self.fill.filter(|_| code == all_ones).unwrap_or_else(|| value_of(code));
            element.copy_from_slice(&value.to_le_bytes()[..SIZE]);
        }
        Ok(())
    }
}
