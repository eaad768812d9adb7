//! Cell arrays whose items are single values of one kind.

use array_core::internal::{bail, ensure};
use array_core::{DType, Decoded, DynArray, ReadArray, Reference, Result};
use h5_read::Dataset;

use super::times::Needs;
use super::{characters, strings};
use crate::stored::{Form, Stored};

const NO_ARRAY: &str = "this cell is no array, since its items are not single numbers, times or texts of one class";

pub fn of(value: &Stored, references: &Dataset) -> Result<Decoded> {
    let mut items = value.items()?;
    let first = items.next().transpose()?;
    let mut needs = Needs::default();
    let mut kind = None;
    for item in first.clone().map(Ok).into_iter().chain(items) {
        let item = item?;
        if is_time(&item) {
            needs.add(&item)?;
        }
        // The unit of times is not known yet, so their classes tell them apart.
        let own = single_value(&item, Needs::default())?.dtype().clone();
        ensure!(*kind.get_or_insert_with(|| own.clone()) == own, TypeMismatch, "{NO_ARRAY}");
    }
    let dtype = first
        .map_or(Ok(DType::of::<String>()), |first| single_value(&first, needs).map(|value| value.dtype().clone()))?;
    let owner = value.clone();
    Ok(value.in_matlab_order(references)?.map(dtype.clone(), move |cells| {
        let cells = cells.read::<Reference>()?;
        let values = cells.iter().map(|cell| single_value(&owner.item(cell)?, needs));
        if dtype.has_pointers() {
            let texts = values.map(|text| Ok(text?.read::<String>()?.concat()));
            return strings::collect(texts, owner.object.file().limits());
        }
        let bytes = values.map(|value| value?.read_dyn()?.into_bytes()).collect::<Result<Vec<_>>>()?;
        DynArray::from_bytes([bytes.len()], dtype.clone(), bytes.concat())
    }))
}

fn is_time(item: &Stored) -> bool {
    matches!((&item.form, &*item.class), (Form::Object, "datetime" | "duration"))
}

/// An array of one element. For text without characters it can have none.
fn single_value(item: &Stored, needs: Needs) -> Result<Decoded> {
    let value = match (&item.form, &*item.class) {
        (Form::Empty, "char") => return characters::rows(item),
        (Form::Char(_), _) => characters::rows(item)?,
        (Form::Numbers(..), _) => item.elements()?,
        (Form::Object, "string") => strings::of(item)?,
        _ if is_time(item) => needs.decode(item)?,
        _ => bail!(TypeMismatch, "{NO_ARRAY}"),
    };
    ensure!(value.shape().iter().all(|&extent| extent == 1), TypeMismatch, "{NO_ARRAY}");
    Ok(value)
}

/// A list of names, which is a cell array of texts or an array of `string`.
pub fn names(list: Option<Stored>) -> Result<Vec<String>> {
    let Some(list) = list else { return Ok(Vec::new()) };
    let names = match (&list.form, &*list.class) {
        (Form::Empty, _) => return Ok(Vec::new()),
        (Form::Cell(references), _) => of(&list, references)?,
        (Form::Object, "string") => strings::of(&list)?,
        (_, class) => bail!(Corrupt, "a list of names is of class {class}"),
    };
    Ok(names.read::<String>()?.into_vec())
}
