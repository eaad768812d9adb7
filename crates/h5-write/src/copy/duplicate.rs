//! Copies within a file that need no view, which would stage all pending changes for each of them.

use array_core::{ReadArray, Result};
use h5_conventions::scales::is_scale;
use h5_read::{Layout, Link, Object};

use super::event::CopyEvent;
use super::references::has_references;
use crate::{Handle, Location, Writer};

impl Writer {
    /// Copies an object of this file to a free name, as [`copy`](Self::copy) does by default, if neither it nor anything
    /// below it has pending changes or refers to other objects. Otherwise it does nothing, and returns `None`.
    #[doc(hidden)]
    pub fn try_duplicate(
        &mut self,
        at: impl Location,
        original: &Handle,
        listener: impl FnMut(CopyEvent<'_>) -> Result<()>,
    ) -> Result<Option<Handle>> {
        let Some(source) = self.unchanged(original)? else { return Ok(None) };
        // An ordinary copy says what is wrong with a damaged source.
        if !self.stands_alone(&source).unwrap_or(false) {
            return Ok(None);
        }
        self.copy(at, &source).on_event(listener).create().map(Some)
    }

    fn stands_alone(&self, source: &Object) -> Result<bool> {
        if let Object::Group(group) = source {
            for entry in group.walk() {
                let entry = entry?;
                if matches!(entry.link(), Link::Hard(_)) {
                    let member = entry.open()?;
                    if !self.is_unchanged(&member) || refers_to_others(&member)? {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(!refers_to_others(source)?)
    }
}

fn refers_to_others(object: &Object) -> Result<bool> {
    let attributes = object.attrs()?;
    for attribute in &attributes {
        if has_references(attribute.dtype()) || attribute.committed_type()?.is_some() {
            return Ok(true);
        }
    }
    Ok(match object {
        Object::Group(_) => false,
        Object::Dataset(dataset) => {
            matches!(dataset.layout()?, Layout::Virtual | Layout::External)
                || has_references(dataset.dtype())
                || dataset.committed_type()?.is_some()
                || (!attributes.is_empty() && is_scale(dataset))
        }
        _ => true,
    })
}
