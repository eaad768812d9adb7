//! Fields of bits within an element of any size and byte order.

use std::ops::Range;

use crate::model::ByteOrder;

/// Where the byte with the `index`th lowest significance lies in an element of `size` bytes.
fn place(index: usize, size: usize, order: ByteOrder) -> usize {
    match order {
        ByteOrder::Little => index,
        ByteOrder::Big => size - 1 - index,
        ByteOrder::Vax => (size - 1 - index) ^ 1,
    }
}

/// The lowest `count` bits, for a count of 1 to 128.
pub(super) fn mask(count: u32) -> u128 {
    u128::MAX >> (128 - count)
}

/// The value of a field of 1 to 128 bits.
pub(super) fn get(element: &[u8], order: ByteOrder, field: Range<u32>) -> u128 {
    // Ordinary integers need no loop.
    if order == ByteOrder::Little && field == (0..8 * element.len() as u32) {
        match *element {
            [a, b] => return u16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => return u32::from_le_bytes([a, b, c, d]).into(),
            [a, b, c, d, e, f, g, h] => return u64::from_le_bytes([a, b, c, d, e, f, g, h]).into(),
            _ => {}
        }
    }
    let bytes = (field.start / 8..field.end.div_ceil(8)).map(|index| {
        let byte = u128::from(element[place(index as usize, element.len(), order)]);
        if index * 8 < field.start { byte >> (field.start % 8) } else { byte << (index * 8 - field.start) }
    });
    bytes.fold(0, |value, byte| value | byte) & mask(field.end - field.start)
}

/// Sets a field of 1 to 128 bits, which must be zero, to the low bits of `value`.
pub(super) fn put(element: &mut [u8], order: ByteOrder, field: Range<u32>, value: u128) {
    let value = value & mask(field.end - field.start);
    for index in field.start / 8..field.end.div_ceil(8) {
        let byte =
            if index * 8 < field.start { value << (field.start % 8) } else { value >> (index * 8 - field.start) };
        element[place(index as usize, element.len(), order)] |= byte as u8;
    }
}
