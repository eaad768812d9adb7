//! From codes to numbers.

use array_core::Result;
use array_core::internal::ensure;

use super::Restorer;
use super::settings::{Scale, Settings};
use crate::codecs::bit_reader::BitReader;
use crate::codecs::cursor::Cursor;
use crate::filter::claim;

pub(super) fn chunk(input: &[u8], output: &mut [u8], settings: &Settings) -> Result<usize> {
    let output = claim(output, settings.len)?;
    let mut input = Cursor(input);
    if settings.changes_nothing() {
        output.copy_from_slice(input.take(output.len())?);
        return Ok(output.len());
    }
    let bits = u32::from_le_bytes(input.array()?);
    ensure!(bits <= settings.width(), Corrupt, "{bits} bits are too many for {} bytes", settings.size);
    let minimum_len = input.byte()?.min(8);
    let minimum = u128::from_le_bytes(input.array()?) & !(u128::MAX << (8 * minimum_len));
    if bits == settings.width() {
        output.copy_from_slice(input.take(output.len())?);
    } else {
        unpack(Codes { reader: BitReader::new(input.0), bits, fill: settings.fill }, minimum as u64, settings, output)?;
    }
    if settings.is_big_endian {
        output.chunks_exact_mut(settings.size).for_each(<[u8]>::reverse);
    }
    Ok(output.len())
}

/// Writes little-endian numbers.
fn unpack(codes: Codes<'_>, minimum: u64, settings: &Settings, output: &mut [u8]) -> Result<()> {
    let offset = |code| minimum.wrapping_add(code);
    match (settings.scale, settings.size) {
        (Scale::Decimal(power), size) => {
            let restorer = Restorer::new(size, power, minimum);
            let float = |code| restorer.restore(code);
            if size == 4 { codes.restore::<4>(output, float) } else { codes.restore::<8>(output, float) }
        }
        (_, 1) => codes.restore::<1>(output, offset),
        (_, 2) => codes.restore::<2>(output, offset),
        (_, 4) => codes.restore::<4>(output, offset),
        _ => codes.restore::<8>(output, offset),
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
