//! Gives the copy of an object its attributes and elements, with references that lead to the other copies.

use array_core::{DynArray, ReadArray, Reference, Result, Selection};
use h5_read::editing::fills_missing;
use h5_read::{Attribute, Dataset, File, Layout, Node, Object};

use super::by_object::is_same_file;
use super::elements::Transfer;
use super::event::CopyEvent;
use super::objects::{Copier, Pending};
use super::referents::{target_of, user_field};
use super::storage::{Created, Filling};
use super::survey::Extent;
use super::{losses, netcdf, sharing};
use crate::Handle;

impl Copier<'_, '_> {
    pub(super) fn copy_values(&mut self, pending: &Pending) -> Result<()> {
        let Pending { original, extent, created, subject } = pending;
        self.reporter.send(CopyEvent::At(subject.path_bytes()))?;
        losses::report(original, self.reporter)?;
        if let Some(text) = original.comment() {
            self.writer.set_comment(&created.handle, text)?;
        }
        if !self.survey.scope.omits_attributes {
            for attribute in losses::attributes_of(original)? {
                if *extent != Extent::BareDimension || netcdf::belongs_to_dimension(&attribute) {
                    self.copy_attribute(pending, &attribute)?;
                }
            }
            self.amendments.complete(self.writer, original, &created.handle)?;
        }
        match original {
            Object::Dataset(dataset) if created.filling != Filling::None => self.copy_elements(dataset, created),
            _ => Ok(()),
        }
    }

    fn copy_attribute(&mut self, pending: &Pending, attribute: &Attribute) -> Result<()> {
        let owner = &pending.original;
        let copy = &pending.created.handle;
        if self.amendments.replace(self.writer, owner, copy, attribute)? {
            return Ok(());
        }
        if attribute.name() == "DIMENSION_LIST" && self.attach_to_existing_scales(pending, attribute)? {
            return Ok(());
        }
        let place = || [owner.path_bytes(), b"@", attribute.name_bytes()].concat();
        let dtype = self.type_of(&pending.subject, attribute.stored_type()?, attribute.committed_type()?, place)?;
        let mut values = match self.copied_users(owner, attribute)? {
            // libhdf5 too removes the list with its last entry.
            Some(positions) if positions.is_empty() => return Ok(()),
            Some(positions) => attribute.read_slice_dyn(Selection::from_iter([positions]))?,
            None => attribute.read_dyn()?,
        };
        self.retarget(owner, &mut values, place)?;
        self.writer.set_attr_as(copy, attribute.name_bytes(), values, &*dtype)
    }

    /// If the destination has some of a dataset's scales, writes the list of the others and tells so. Those that it has
    /// must learn of their new user, which attaching does.
    fn attach_to_existing_scales(&mut self, pending: &Pending, list: &Attribute) -> Result<bool> {
        let file = pending.original.file();
        let copy = &pending.created.handle;
        let Ok(axes) = list.read::<Vec<Reference>>() else { return Ok(false) };
        let count = self.attachments.len();
        let mut others = vec![Vec::new(); axes.len()];
        for (axis, scales) in axes.iter().enumerate() {
            for reference in scales {
                let is_copied = self.copies.get_target(&file, reference).is_some();
                let scale = if is_copied { None } else { target_of(&file, reference)? };
                match scale.map_or(Ok(None), |scale| self.in_destination(&scale))? {
                    Some(scale) => self.attachments.push((copy.clone(), axis, scale)),
                    None => others[axis].push(reference.clone()),
                }
            }
        }
        if self.attachments.len() == count {
            return Ok(false);
        }
        let mut others = DynArray::new(&others)?;
        self.retarget(&pending.original, &mut others, || [pending.original.path_bytes(), b"@DIMENSION_LIST"].concat())?;
        self.writer.set_attr(copy, list.name_bytes(), others).map(|()| true)
    }

    /// If the attribute lists the users of a dimension scale, the positions of those that are copied. Others are left
    /// out, or were removed without being detached.
    fn copied_users(&self, owner: &Node, attribute: &Attribute) -> Result<Option<Vec<u64>>> {
        let Some(field) = user_field(owner, attribute) else { return Ok(None) };
        let file = owner.file();
        let users = attribute.field(field)?.read::<Reference>()?;
        let copied = (0..).zip(users.iter()).filter(|(_, user)| self.copies.get_target(&file, user).is_some());
        Ok(Some(copied.map(|(position, _)| position).collect()))
    }

    fn copy_elements(&mut self, dataset: &Dataset, created: &Created) -> Result<()> {
        let path = dataset.path_bytes();
        let copy = &created.handle;
        if dataset.layout()? == Layout::Virtual {
            self.tell_of_missing_sources(dataset)?;
        }
        let taken = self.survey.taken_of(dataset)?;
        let transfer = Transfer::start(self.writer, path, taken.array(), created)?;
        if created.filling == Filling::StoredChunks {
            transfer.copy_chunks(self.writer, dataset, self.reporter)?;
        } else {
            let mut blocks =
                transfer.blocks(self.writer, taken.written_parts()?, self.request.memory, self.reporter)?;
            while let Some((block, mut values)) = blocks.read_next()? {
                self.retarget(dataset, &mut values, || path.into())?;
                transfer.write(self.writer, &block, &values, self.reporter)?;
            }
            transfer.finish(self.writer, self.reporter)?;
        }
        if let Some(shape) = self.amendments.shapes.get(dataset)
            && self.writer.chunk_shape(copy)?.is_some()
        {
            self.writer.resize(copy, &shape[..])?;
            self.reporter
                .note(path, " is padded with its fill value, so that its netCDF dimensions keep their lengths")?;
        }
        Ok(())
    }

    fn tell_of_missing_sources(&mut self, dataset: &Dataset) -> Result<()> {
        let missing = dataset.missing_sources()?;
        if fills_missing(dataset) {
            let rest = ", so the copy has fill values in its place";
            return missing.iter().try_for_each(|source| self.reporter.note(source.to_string().as_bytes(), rest));
        }
        // A whole copy reads only where sources are mapped, and would pass over one that grows and is missing.
        let is_whole = self.survey.taken_of(dataset)?.part.is_none();
        if is_whole && !missing.is_empty() { dataset.verify() } else { Ok(()) }
    }

    /// Points the references in `values`, which belong to `owner`, at the copies of their targets.
    pub(super) fn retarget(
        &mut self,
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
            match self.new_target(&file, reference)? {
                NewTarget::Copy(copy) => *reference = self.writer.retarget(reference, &copy)?,
                NewTarget::Same => {}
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
            _ if is_data_lost => self.reporter.lack(&place(), &rest()),
            _ => self.reporter.note(&place(), &rest()),
        }
    }

    fn new_target(&self, file: &File, reference: &Reference) -> Result<NewTarget> {
        let is_own = sharing::is_own(self.writer, file);
        if let Some(subset) = self.survey.scope.subset.as_ref().filter(|_| reference.is_region())
            && matches!(target_of(file, reference)?, Some(Object::Dataset(target)) if subset.concerns(&target))
        {
            return Ok(if is_own { NewTarget::Same } else { NewTarget::None });
        }
        if let Some(copy) = self.copies.get_target(file, reference) {
            return Ok(NewTarget::Copy(copy.clone()));
        }
        if let Some(shared) = self.survey.shared.get_target(file, reference) {
            return Ok(NewTarget::Copy(shared.handle.clone()));
        }
        let Some(target) = target_of(file, reference)? else { return Ok(NewTarget::None) };
        Ok(match self.copies.get(&target) {
            Some(copy) => NewTarget::Copy(copy.clone()),
            None if !is_own && is_same_file(&target, file) => NewTarget::None,
            None => NewTarget::Same,
        })
    }
}

enum NewTarget {
    Copy(Handle),
    /// The target is in the destination's file. Or it is in a third, which the reference goes on naming.
    Same,
    None,
}
