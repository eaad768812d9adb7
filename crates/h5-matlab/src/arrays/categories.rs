//! Arrays of `categorical`, as the names of their categories. Their codes count those from 1, and 0 is undefined.

use array_core::internal::error;
use array_core::{DType, Decoded, DynArray, ReadArray, Result};

use super::{cells, properties, strings};
use crate::stored::Stored;

pub fn of(value: &Stored) -> Result<Decoded> {
    let Some(codes) = properties::get(value, "codes")? else {
        return Ok(Decoded::of(DynArray::new(Vec::<String>::new())?.reshape([0, 0])?));
    };
    let mut names = cells::names(properties::get(value, "categoryNames")?)?;
    names.insert(0, String::new());
    let limits = *value.object.file().limits();
    Ok(codes.elements()?.map(DType::of::<String>(), move |codes| {
        let name_of =
            |&code: &u32| names.get(code as usize).cloned().ok_or_else(|| error!(Corrupt, "it has no category {code}"));
        strings::collect(codes.checked().read::<u32>()?.iter().map(name_of), &limits)
    }))
}
