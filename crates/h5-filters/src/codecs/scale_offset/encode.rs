//! From numbers to codes.
//!
//! Each chunk states the width of its codes. So where libhdf5 would cut off integers that need more bits than were asked
//! for, or make nonsense of a NaN, a chunk gets wider codes or keeps its numbers, and libhdf5 reads it all the same.

use multiversion::multiversion;

use super::Restorer;
use super::settings::{Scale, Settings};
use crate::MissingValues;
use crate::codecs::bit_writer::BitWriter;

const HEADER_LEN: usize = 21;

/// Encodes `input`, or returns `None` if it is not one chunk long. Floats are rounded only with `rounding`, which lists
/// the values that must stay exact.
pub(super) fn chunk(
    input: &[u8],
    output: &mut [u8],
    settings: &Settings,
    rounding: Option<&MissingValues>,
) -> Option<usize> {
    if input.len() != settings.len {
        return None;
    }
    if settings.changes_nothing() {
        output[..input.len()].copy_from_slice(input);
        return Some(input.len());
    }
    // Nothing if codes would be as wide as the numbers, or could not stand for them.
    let packed = match settings.scale {
        Scale::Integer { bits, is_signed } => pack_integers(input, output, settings, bits, is_signed),
        Scale::Decimal(power) => rounding.and_then(|missing| pack_floats(input, output, settings, power, missing)),
    };
    Some(packed.unwrap_or_else(|| {
        settings.copy_whole_numbers(input, &mut write_header(output, settings.width(), 0)[..input.len()]);
        HEADER_LEN + input.len()
    }))
}

/// Returns the room after it.
fn write_header(output: &mut [u8], bits: u32, minimum: u64) -> &mut [u8] {
    let (header, rest) = output.split_at_mut(HEADER_LEN);
    let minimum_len = size_of::<u64>() as u8;
    header.copy_from_slice(&[&bits.to_le_bytes()[..], &[minimum_len], &u128::from(minimum).to_le_bytes()].concat());
    rest
}

#[multiversion(targets("x86_64+avx2"))]
fn pack_integers(input: &[u8], output: &mut [u8], settings: &Settings, least_bits: u32, signed: bool) -> Option<usize> {
    // With its sign bit flipped, a signed number sorts as an unsigned one.
    let sign = u64::from(signed) << (settings.width() - 1);
    let (low, high) = range(input, settings, |number| number ^ sign).unwrap_or((sign, sign));
    let bits = bits_for(high - low, settings)?.max(least_bits);
    let code = |number: u64| ((number ^ sign).wrapping_sub(low), true);
    pack(input, write_header(output, bits, low.wrapping_sub(sign)), settings, bits, code)
}

#[multiversion(targets("x86_64+avx2"))]
fn pack_floats(
    input: &[u8],
    output: &mut [u8],
    settings: &Settings,
    power: i32,
    missing: &MissingValues,
) -> Option<usize> {
    let size = settings.numbers.size;
    let sign = 1 << (settings.width() - 1);
    let all_bits = sign | (sign - 1);
    // The bits of floats sort as they do once those of the negative ones are flipped, and the sign of the others.
    let (low, high) =
        range(input, settings, |bits| bits ^ if bits & sign == 0 { sign } else { all_bits }).unwrap_or((sign, sign));
    let [minimum, maximum] = [low, high].map(|key| key ^ if key & sign == 0 { all_bits } else { sign });
    let value = |bits: u64| if size == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
    let factor = 10f64.powf(power.into());
    let restorer = Restorer::new(size, power, minimum);
    let rounded = |bits: u64| ((value(bits) - value(minimum)) * factor + 0.5) as i64 as u64;
    let bits = bits_for(rounded(maximum), settings)?;
    let room = write_header(output, bits, minimum);
    // This fails for NaN, and where the minimum is so far away that adding it back loses the digits.
    let is_close = |number: u64, code: u64| (value(restorer.restore(code)) - value(number)).abs() * factor < 1.0;
    // Few chunks come near a missing value, and without that check the loop is vectorised.
    if !missing.has_any_within(value(minimum) - 1.0 / factor, value(maximum) + 1.0 / factor) {
        return pack(input, room, settings, bits, |number| (rounded(number), is_close(number, rounded(number))));
    }
    pack(input, room, settings, bits, |number| {
        let code = rounded(number);
        (code, is_close(number, code) && missing.allows(value(number), value(restorer.restore(code))))
    })
}

/// The least and the greatest `key` of the numbers that are not the fill value.
#[inline(always)]
fn range(input: &[u8], settings: &Settings, key: impl Fn(u64) -> u64) -> Option<(u64, u64)> {
    let mut low = u64::MAX;
    let mut high = 0;
    let fill = settings.fill;
    settings.numbers.read(
        input,
        #[inline(always)]
        |batch| {
            for &mut number in batch {
                let if_fill = u64::from(Some(number) == fill).wrapping_neg();
                low = low.min(key(number) | if_fill);
                high = high.max(key(number) & !if_fill);
            }
            Some(())
        },
    )?;
    (low <= high).then_some((low, high))
}

/// The bits that codes up to `largest_code` need, or `None` if those are all the bits of a number.
fn bits_for(largest_code: u64, settings: &Settings) -> Option<u32> {
    let with_fill = largest_code.checked_add(settings.fill.is_some().into())?;
    Some(u64::BITS - with_fill.leading_zeros()).filter(|&bits| bits < settings.width())
}

/// `code` gives the code of a number, and whether it is good enough. Returns the length with the header.
#[inline(always)]
fn pack(
    input: &[u8],
    room: &mut [u8],
    settings: &Settings,
    bits: u32,
    code: impl Fn(u64) -> (u64, bool),
) -> Option<usize> {
    let mut writer = BitWriter::new(room);
    let fill = settings.fill;
    let all_ones = !u64::MAX.checked_shl(bits)?;
    settings.numbers.read(
        input,
        #[inline(always)]
        |batch| {
            let mut all_fit = true;
            for number in &mut *batch {
                let (code, fits) = if Some(*number) == fill { (all_ones, true) } else { code(*number) };
                *number = code;
                all_fit &= fits;
            }
            all_fit.then(|| writer.put_many(bits, batch))
        },
    )?;
    Some(HEADER_LEN + writer.finish_with_spare_bit()?)
}
