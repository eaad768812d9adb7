//! Arrays of `char`, whose codes are UTF-16 units or, from other programs than MATLAB, whole code points.

use array_core::internal::error;
use array_core::{Array, DType, Decoded, DynArray, ReadArray, Result};

use crate::stored::Stored;
use crate::value::padded_rows;

/// The strings that the last axis spells.
pub fn rows(value: &Stored) -> Result<Decoded> {
    Ok(value.elements()?.with_rows_joined(DType::of::<String>(), |rows| {
        let length = rows.shape()[1] as usize;
        let codes = rows.read::<u32>()?;
        let texts = (0..rows.shape()[0] as usize).map(|row| text_of(&codes[row * length..][..length]));
        DynArray::new(texts.collect::<Result<Vec<_>>>()?)
    }))
}

/// The characters as MATLAB holds them. A code point beyond 16 bits takes two units, which makes its row longer.
pub fn utf16_units(value: &Stored) -> Result<Array<u16>> {
    let codes = value.elements()?;
    if *codes.dtype() == DType::of::<u16>() { codes.read() } else { padded_rows(&rows(value)?.read()?) }
}

fn text_of(codes: &[u32]) -> Result<String> {
    let mut units = Vec::with_capacity(codes.len());
    for &code in codes {
        match u16::try_from(code) {
            Ok(unit) => units.push(unit),
            Err(_) => {
                let character = char::from_u32(code).ok_or_else(|| error!(Corrupt, "{code} is no character"))?;
                units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
            }
        }
    }
    from_utf16(&units)
}

pub fn from_utf16(units: &[u16]) -> Result<String> {
    String::from_utf16(units).map_err(|_| error!(Corrupt, "a row of characters is no UTF-16"))
}
