//! What a copy of a part of a MAT-file needs beyond HDF5's rules: it has the objects of the copied values and no others,
//! and its structs list the fields that they still have.

use std::collections::HashSet;

use array_core::internal::ensure;
use array_core::{Reference, Result};
use h5_conventions::matlab::{self, FIELDS, OBJECT_DECODE, SUBSYSTEM};
use h5_read::{Attribute, Object};

use super::sweep::Sweep;
use super::usage::{Usage, subsystem_group};
use crate::copy::event::Reporter;
use crate::copy::manifest::Manifest;
use crate::{Handle, Writer};

/// The subsystem of a source, of which the copy gets only the objects that it uses.
pub struct PartialSubsystem {
    is_outside_source: bool,
}

impl PartialSubsystem {
    /// Keeps the values of the other objects out of `manifest`, which has no referents yet.
    pub fn plan(manifest: &mut Manifest, writer: &Writer, reporter: &mut Reporter<'_>) -> Result<Option<Self>> {
        let file = manifest.source().file();
        let brings_referents = manifest.scope.expands_references && manifest.is_partial() && !manifest.is_within_file;
        if !brings_referents || manifest.scope.omits_attributes || !matlab::is_marked(&file)? {
            return Ok(None);
        }
        let Some(group) = subsystem_group(&file)? else { return Ok(None) };
        let group = Object::Group(group);
        if manifest.item_of(&group).is_some() || manifest.is_excluded(&group) {
            return Ok(None);
        }
        // The members of a plain group are items themselves, unless they are left out.
        let is_whole = |object: &Object| !matches!(object, Object::Group(_)) || object.attr(OBJECT_DECODE).is_ok();
        let usage = Usage::of(&file, manifest.items().iter().map(|item| item.object.clone()).filter(is_whole))?;
        if !usage.has_objects {
            return Ok(None);
        }
        let is_outside_source = manifest.is_new_and_outside(&group);
        ensure!(
            !(is_outside_source && writer.contains(SUBSYSTEM)?),
            Unsupported,
            "{}: MATLAB's objects, such as strings and tables, cannot be added to a file that has objects of its own",
            writer.filename()
        );
        let Some(subsystem) = &usage.subsystem else {
            reporter
                .note(group.path_bytes(), " is copied whole, with the contents of any objects that are left out")?;
            return Ok(None);
        };
        let addresses: HashSet<_> = usage.stored.iter().map(|id| id.address()).collect();
        let is_used = |cell: &&Reference| cell.referent().is_some_and(|target| addresses.contains(&target.address));
        manifest.dropped.extend(subsystem.cells.iter().filter(|cell| !is_used(cell)).cloned());
        Ok(Some(Self { is_outside_source }))
    }

    /// Takes the objects that were left out off the copy's list of objects.
    pub fn complete(self, writer: &mut Writer, copy: &Handle) -> Result<()> {
        let workspace = if self.is_outside_source { writer.root() } else { copy.clone() };
        let workspace = writer.view(&workspace)?.into_group()?;
        // The file had no objects before, and the copy may have no name yet.
        let kept = Usage::of(&workspace, [writer.view(copy)?])?;
        let released = Usage { has_objects: true, ..Usage::default() };
        Sweep::keeping(writer, &workspace, released, &kept)?.run(writer)
    }
}

/// The fields that the copy of a struct has, if `attribute` lists others too.
pub fn remaining_fields(manifest: &Manifest, owner: &Object, attribute: &Attribute) -> Option<Vec<String>> {
    if attribute.name() != FIELDS || !matches!(owner, Object::Group(_)) || !manifest.is_partial() {
        return None;
    }
    let members = &manifest.item_of(owner)?.members;
    // A list that cannot be read is copied as it is.
    let all = matlab::fields_of(owner).ok()?;
    let remaining: Vec<_> = all.iter().filter(|name| members.contains_key(name.as_bytes())).cloned().collect();
    (remaining.len() < all.len()).then_some(remaining)
}
