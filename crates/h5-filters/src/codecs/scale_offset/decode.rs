//! From codes to numbers.

use array_core::Result;
use array_core::internal::ensure;
use multiversion::multiversion;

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
    ensure!(bits <= settings.width(), Corrupt, "{bits} bits are too many for {} bytes", settings.numbers.size);
    let minimum_len = input.byte()?.min(8);
    let minimum = (u128::from_le_bytes(input.array()?) & !(u128::MAX << (8 * minimum_len))) as u64;
    if bits == settings.width() {
        settings.copy_whole_numbers(input.take(output.len())?, output);
        return Ok(output.len());
    }
    let mut reader = BitReader::new(input.0);
    settings.numbers.write(output, |batch| {
        reader.take_many(bits, batch);
        restore(batch, bits, minimum, settings);
    });
    reader.check_end().map(|()| output.len())
}

/// Replaces codes with the bits of their numbers.
#[multiversion(targets("x86_64+avx2"))]
fn restore(codes: &mut [u64], bits: u32, minimum: u64, settings: &Settings) {
    #[inline(always)]
    fn each(codes: &mut [u64], (fill_code, fill): (u64, u64), number: impl Fn(u64) -> u64) {
        for code in codes {
            *code = if *code == fill_code { fill } else { number(*code) };
        }
    }
    // Codes have fewer than 64 bits, so none is the greatest number.
    let fill = settings.fill.map_or((u64::MAX, 0), |fill| ((1 << bits) - 1, fill));
    match settings.scale {
        Scale::Integer { .. } => each(codes, fill, |code| minimum.wrapping_add(code)),
        Scale::Decimal(power) => {
            let restorer = Restorer::new(settings.numbers.size, power, minimum);
            each(codes, fill, |code| restorer.restore(code));
        }
    }
}
