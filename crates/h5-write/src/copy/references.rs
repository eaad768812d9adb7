//! Makes the references in copied values lead to the copies of their targets.

use array_core::{DType, DynArray, ErrorKind, Kind, Reference, Result};
use h5_read::{File, Node, Object};

use super::by_object::{ByObject, is_same_file};
use super::event::Reporter;
use super::manifest::Manifest;
use super::reuse;
use crate::{Handle, Writer};

/// What stands in the destination for each object of the source.
pub struct Counterparts<'a> {
    manifest: &'a Manifest,
    pub made: ByObject<Handle>,
}

enum NewTarget {
    Copy(Handle),
    /// The target is in the destination's file. Or it is in a third, which the reference goes on naming.
    Same,
    None,
}

impl<'a> Counterparts<'a> {
    pub fn new(manifest: &'a Manifest) -> Self {
        Self { manifest, made: ByObject::default() }
    }

    /// What stands for an object that is not copied, if the destination has it or an equal one.
    pub fn existing(&self, writer: &mut Writer, object: &Node) -> Result<Option<Handle>> {
        if self.manifest.item_of(object).is_none() && reuse::is_own(writer, object) {
            return writer.handle(object).map(Some);
        }
        Ok(self.manifest.reused.get(object).map(|reused| reused.handle.clone()))
    }

    /// Changes the references in `values`, which belong to `owner`. A note on those that become null names `place`.
    pub fn retarget(
        &self,
        writer: &mut Writer,
        reporter: &mut Reporter<'_>,
        owner: &Node,
        values: &mut DynArray,
        place: impl FnOnce() -> Vec<u8>,
    ) -> Result<()> {
        if !values.dtype().has_pointers() {
            return Ok(());
        }
        let file = owner.file();
        let mut lost = 0;
        let mut is_data_lost = false;
        for reference in values.references_mut().iter_mut().filter(|reference| !reference.is_null()) {
            match self.new_target(writer, &file, reference)? {
                NewTarget::Copy(copy) => *reference = writer.retarget(reference, &copy)?,
                NewTarget::Same => {}
                NewTarget::None if self.manifest.dropped.contains(reference) => *reference = Reference::default(),
                NewTarget::None => {
                    // An object that no link leads to may still be in use, and only such references keep it.
                    is_data_lost |= target_of(&file, reference)?.is_some_and(|target| target.path_bytes().is_empty());
                    *reference = Reference::default();
                    lost += 1;
                }
            }
        }
        let rest = || format!(": references to what is not copied become null: {lost}");
        match lost {
            0 => Ok(()),
            _ if is_data_lost => reporter.lack(&place(), &rest()),
            _ => reporter.note(&place(), &rest()),
        }
    }

    fn new_target(&self, writer: &Writer, file: &File, reference: &Reference) -> Result<NewTarget> {
        let scope = &self.manifest.scope;
        let is_own = reuse::is_own(writer, file);
        if reference.is_region()
            && scope.subset.is_some()
            && target_of(file, reference)?.is_some_and(|target| scope.cuts(&target))
        {
            return Ok(if is_own { NewTarget::Same } else { NewTarget::None });
        }
        if let Some(copy) = self.made.get_target(file, reference) {
            return Ok(NewTarget::Copy(copy.clone()));
        }
        if let Some(reused) = self.manifest.reused.get_target(file, reference) {
            return Ok(NewTarget::Copy(reused.handle.clone()));
        }
        let Some(target) = target_of(file, reference)? else { return Ok(NewTarget::None) };
        Ok(match self.made.get(&target) {
            Some(copy) => NewTarget::Copy(copy.clone()),
            None if !is_own && is_same_file(&target, file) => NewTarget::None,
            None => NewTarget::Same,
        })
    }
}

/// `None` for a reference that is null or dangles.
pub fn target_of(file: &File, reference: &Reference) -> Result<Option<Object>> {
    match file.dereference(reference) {
        Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Limit) => Err(error),
        target => Ok(target.ok()),
    }
}

pub fn has_references(dtype: &DType) -> bool {
    dtype.contains(|dtype| matches!(dtype.kind(), Kind::Reference(_)))
}
