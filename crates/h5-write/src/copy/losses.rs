//! Leaves out and reports what the source has lost: parts of a file that is being salvaged, and virtual sources.

use array_core::internal::Backend;
use array_core::{ErrorKind, Result};
use h5_read::editing::fills_missing;
use h5_read::{Attribute, Entry, Layout, Node, Object};

use super::array::Selected;
use super::event::Reporter;

/// Opens what a hard link in `group` leads to. `None` if that is lost.
pub fn open(group: &Node, entry: &Entry, reporter: &mut Reporter<'_>) -> Result<Option<Object>> {
    if !group.is_salvaged() {
        return entry.open().map(Some);
    }
    let usable = entry.open().and_then(|object| {
        match &object {
            Object::Dataset(dataset) => dataset.check_readable().and_then(|()| dataset.stored_type().map(drop))?,
            Object::Datatype(datatype) => datatype.stored_type().map(drop)?,
            _ => {}
        }
        Ok(object)
    });
    match usable {
        Ok(object) => Ok(Some(object)),
        Err(error) if error.kind() == ErrorKind::Io => Err(error),
        Err(cause) => {
            reporter.loss([entry.path_bytes(), format!(" is lost: {cause}").as_bytes()].concat()).map(|()| None)
        }
    }
}

pub fn report(object: &Object, reporter: &mut Reporter<'_>) -> Result<()> {
    let losses = if object.is_salvaged() { object.losses()? } else { Vec::new() };
    losses.iter().try_for_each(|loss| reporter.loss(loss.to_string().into()))
}

/// The attributes in the order of their creation, without those that are lost.
pub fn attributes_of(object: &Node) -> Result<Vec<Attribute>> {
    let mut attributes = object.attrs_by_creation()?;
    attributes.retain(|attribute| !object.is_salvaged() || attribute.verify().is_ok());
    Ok(attributes)
}

/// A missing source of a virtual dataset is an error, or a note if the file was opened to fill such gaps.
pub fn report_missing_sources(Selected { dataset, part }: &Selected<'_>, reporter: &mut Reporter<'_>) -> Result<()> {
    if dataset.layout()? != Layout::Virtual {
        return Ok(());
    }
    let missing = dataset.missing_sources()?;
    if fills_missing(dataset) {
        let rest = ", so the copy has fill values in its place";
        return missing.iter().try_for_each(|source| reporter.note(source.to_string().as_bytes(), rest));
    }
    // A whole copy reads only where sources are mapped, and would pass over one that grows and is missing.
    if part.is_none() && !missing.is_empty() { dataset.verify() } else { Ok(()) }
}
