//! From numbers to codes.
//!
//! Each chunk states the width of its codes. So where libhdf5 would cut off integers that need more bits than were asked
//! for, or make nonsense of a NaN, a chunk gets wider codes or keeps its numbers, and libhdf5 reads it all the same.

use super::Restorer;
use super::settings::{Scale, Settings, number};
use crate::codecs::bit_writer::BitWriter;

const HEADER_LEN: usize = 21;

/// Nothing if `input` is not one chunk long.
pub(super) fn chunk(input: &[u8], output: &mut [u8], settings: &Settings, may_round: bool) -> Option<usize> {
    if input.len() != settings.len {
        return None;
    }
    if settings.changes_nothing() {
        output[..input.len()].copy_from_slice(input);
        return Some(input.len());
    }
    let packed = match (settings.scale, settings.size) {
        (Scale::Decimal(_), _) if !may_round => None,
        (_, 1) => Numbers::<1> { elements: input.as_chunks().0, settings }.pack(output),
        (_, 2) => Numbers::<2> { elements: input.as_chunks().0, settings }.pack(output),
        (_, 4) => Numbers::<4> { elements: input.as_chunks().0, settings }.pack(output),
        _ => Numbers::<8> { elements: input.as_chunks().0, settings }.pack(output),
    };
    Some(packed.unwrap_or_else(|| keep(input, output, settings)))
}

fn keep(input: &[u8], output: &mut [u8], settings: &Settings) -> usize {
    let numbers = &mut write_header(output, settings.width(), 0)[..input.len()];
    numbers.copy_from_slice(input);
    if settings.is_big_endian {
        numbers.chunks_exact_mut(settings.size).for_each(<[u8]>::reverse);
    }
    HEADER_LEN + input.len()
}

/// Returns the room after it.
fn write_header(output: &mut [u8], bits: u32, minimum: u64) -> &mut [u8] {
    let (header, rest) = output.split_at_mut(HEADER_LEN);
    let minimum_len = size_of::<u64>() as u8;
    header.copy_from_slice(&[&bits.to_le_bytes()[..], &[minimum_len], &u128::from(minimum).to_le_bytes()].concat());
    rest
}

struct Numbers<'a, const SIZE: usize> {
    elements: &'a [[u8; SIZE]],
    settings: &'a Settings,
}

impl<const SIZE: usize> Numbers<'_, SIZE> {
    /// The bits of each number, or nothing for a fill value.
    fn iter(&self) -> impl Iterator<Item = Option<u64>> {
        let numbers = self.elements.iter().map(|element| number(element, self.settings.is_big_endian));
        numbers.map(|number| Some(number).filter(|&number| Some(number) != self.settings.fill))
    }

    /// Nothing if codes would be as wide as the numbers, or could not stand for them.
    fn pack(&self, output: &mut [u8]) -> Option<usize> {
        match self.settings.scale {
            Scale::Integer { bits, is_signed } => self.pack_integers(bits, is_signed, output),
            Scale::Decimal(power) => self.pack_floats(power, output),
        }
    }

    fn pack_integers(&self, least_bits: u32, is_signed: bool, output: &mut [u8]) -> Option<usize> {
        // With its sign bit flipped, a signed number sorts as an unsigned one.
        let sign = u64::from(is_signed) << (self.settings.width() - 1);
        let sortable = self.iter().flatten().map(|number| (number ^ sign, number ^ sign));
        let (low, high) = sortable.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((sign, sign));
        let bits = self.bits_for(high - low)?.max(least_bits);
        self.write(bits, low.wrapping_sub(sign), output, |number| Some((number ^ sign) - low))
    }

    fn pack_floats(&self, power: i32, output: &mut [u8]) -> Option<usize> {
        let value = |bits: u64| if SIZE == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
        let values = self.iter().flatten().map(|bits| (value(bits), value(bits)));
        let (low, high) = values.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 0.0));
        let minimum = if SIZE == 4 { (low as f32).to_bits().into() } else { low.to_bits() };
        let (factor, restorer) = (10f64.powf(power.into()), Restorer::new(SIZE, power, minimum));
        let code = |value: f64| ((value - low) * factor + 0.5) as u64;
        // This fails for NaN, and where the minimum is so far away that adding it back loses the digits.
        let is_close = |bits: u64, code: u64| (value(restorer.restore(code)) - value(bits)).abs() * factor < 1.0;
        self.write(self.bits_for(code(high))?, minimum, output, |bits| {
            Some(code(value(bits))).filter(|&code| is_close(bits, code))
        })
    }

    fn bits_for(&self, largest_code: u64) -> Option<u32> {
        let with_fill = largest_code.checked_add(self.settings.fill.is_some().into())?;
        Some(u64::BITS - with_fill.leading_zeros())
    }

    fn write(&self, bits: u32, minimum: u64, output: &mut [u8], code: impl Fn(u64) -> Option<u64>) -> Option<usize> {
        if bits >= self.settings.width() {
            return None;
        }
        let mut writer = BitWriter::new(write_header(output, bits, minimum));
        for number in self.iter() {
            writer.put(number.map_or(Some(u64::MAX), &code)?, bits);
        }
        Some(HEADER_LEN + writer.finish_with_spare_bit()?)
    }
}
