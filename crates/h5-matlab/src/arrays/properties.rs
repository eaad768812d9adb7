//! The properties of a value that is one object. Those that have their defaults, which are empty, are not stored.

use array_core::internal::{bail, ensure};
use array_core::{ReadArray, Result};
use h5_conventions::matlab::{Property, SUBSYSTEM};

use super::characters;
use crate::stored::Stored;

fn find<'a>(object: &'a Stored, name: &str) -> Result<Option<Property<'a>>> {
    let numbers = object.instances()?.map(|instances| instances.numbers).unwrap_or_default();
    let [number] = numbers[..] else { bail!(Corrupt, "it does not name one object") };
    let catalog = &object.subsystem()?.catalog;
    ensure!((1..=catalog.count()).contains(&(number as usize)), Corrupt, "{SUBSYSTEM} has no object {number}");
    Ok(catalog.properties(number).find(|(own, _)| *own == name).map(|(_, value)| value))
}

pub fn get(object: &Stored, name: &str) -> Result<Option<Stored>> {
    match find(object, name)? {
        Some(Property::Cell(cell)) => object.property_in(cell).map(Some),
        Some(_) => bail!(Corrupt, "its property {name} is no array"),
        None => Ok(None),
    }
}

pub fn text(object: &Stored, name: &str) -> Result<String> {
    match find(object, name)? {
        Some(Property::Cell(cell)) => Ok(characters::rows(&object.property_in(cell)?)?.read::<String>()?.concat()),
        Some(Property::Text(text)) => Ok(text.into()),
        _ => Ok(String::new()),
    }
}

pub fn count(object: &Stored, name: &str) -> Result<u64> {
    match find(object, name)? {
        Some(Property::Cell(cell)) => object.property_in(cell)?.elements()?.checked().read_scalar(),
        Some(Property::Number(count)) => Ok(count.into()),
        _ => Ok(0),
    }
}
