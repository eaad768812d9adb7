//! Arrays of `char`, whose codes are UTF-16 units or, from other programs than MATLAB, whole code points.

use array_core::internal::{Axis, Backend, Plan, element_count, error, read_dyn};
use array_core::{Array, DType, Decoded, DynArray, ReadArray, Result};

use crate::stored::Stored;
use crate::value::padded_rows;

/// The strings that the second axis spells, also where further axes follow it.
pub fn rows(value: &Stored) -> Result<Decoded> {
    let codes = value.elements()?;
    let shape = [&value.shape[..1], &value.shape[2..]].concat();
    let limits = *codes.read_limits();
    Ok(Decoded::computed(&shape, DType::of::<String>(), limits, codes.error_place(), move |plan| {
        let Some(points) = plan.points() else { return DynArray::new(read_rows(&codes, plan.axes())?) };
        let row_at = |point: &[u64]| read_rows(&codes, &Vec::from_iter(point.iter().map(|&at| Axis::List(vec![at]))));
        DynArray::new(points.chunks(plan.extent().len()).map(row_at).collect::<Result<Vec<_>>>()?.concat())
    }))
}

/// `axes` are all but the second.
fn read_rows(codes: &Decoded, axes: &[Axis]) -> Result<Vec<String>> {
    let length = codes.shape()[1];
    let plan = Plan::from_axes(codes.shape(), [&axes[..1], &[Axis::whole(length)], &axes[1..]].concat())?;
    let codes = read_dyn(codes, &plan)?.read::<u32>()?;
    let pages = element_count(&plan.shape()[2..])?;
    let text_at =
        |row: u64, page: u64| text_of((0..length).map(|at| codes[((row * length + at) * pages + page) as usize]));
    (0..axes[0].count()).flat_map(|row| (0..pages).map(move |page| text_at(row, page))).collect()
}

/// The characters as MATLAB holds them. A code point beyond 16 bits takes two units, which makes its row longer.
pub fn utf16_units(value: &Stored) -> Result<Array<u16>> {
    let codes = value.elements()?;
    if *codes.dtype() == DType::of::<u16>() { codes.read() } else { padded_rows(&rows(value)?.read()?) }
}

fn text_of(codes: impl Iterator<Item = u32>) -> Result<String> {
    let mut units = Vec::new();
    for code in codes {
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
