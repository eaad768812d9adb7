//! Makes the objects and links of a manifest, and has them filled once they all exist.

use std::collections::HashSet;

use array_core::internal::bail;
use array_core::{DynArray, ReadArray, Result, Selection};
use h5_conventions::matlab::REFS;
use h5_conventions::pytables;
use h5_conventions::scales::DIMENSION_LIST;
use h5_read::{Attribute, Dataset, Datatype, FillTime, Link, Node, Object, StoredType, Times, path};

use super::destination::{self, Destination};
use super::elements::Transfer;
use super::event::{CopyEvent, Reporter};
use super::fill::FillSettings;
use super::indirect::IndirectLayout;
use super::manifest::{Coverage, Item, ItemId, Manifest, Member, OutsideItem, SOURCE};
use super::netcdf::{self, Amendments};
use super::references::{Counterparts, has_references};
use super::request::StorageRequest;
use super::scale_lists::{self, Attachments};
use super::storage::{self, Created, Filling, NewDataset};
use super::targets::Targets;
use super::{chunks, losses, matlab};
use crate::{Handle, Location, ToDatatype, Unnamed, Writer};

/// An object whose attributes and elements are still to be copied.
struct Unfilled {
    original: Object,
    coverage: Coverage,
    created: Created,
    /// What events name: the object itself, or the first user of a committed type, whose own path takes a search.
    subject: Node,
}

pub struct Copier<'a, 'r> {
    writer: &'a mut Writer,
    reporter: &'a mut Reporter<'r>,
    manifest: &'a Manifest,
    amendments: Amendments,
    request: &'a StorageRequest,
    targets: Targets<'a>,
    /// Whether the copies get the paths of their originals. It is worked out only if virtual datasets stay virtual.
    keeps_paths: bool,
    counterparts: Counterparts<'a>,
    /// The copy of each item, in the order of the manifest.
    handles: Vec<Option<Handle>>,
    unfilled: Vec<Unfilled>,
    attachments: Attachments,
}

impl<'a, 'r> Copier<'a, 'r> {
    pub fn new(
        writer: &'a mut Writer,
        manifest: &'a Manifest,
        amendments: Amendments,
        request: &'a StorageRequest,
        reporter: &'a mut Reporter<'r>,
    ) -> Result<Self> {
        Ok(Self {
            writer,
            reporter,
            manifest,
            amendments,
            request,
            targets: Targets::new(manifest)?,
            keeps_paths: false,
            counterparts: Counterparts::new(manifest),
            handles: vec![None; manifest.items().len()],
            unfilled: Vec::new(),
            attachments: Attachments::default(),
        })
    }

    pub fn run(mut self, destination: &Destination<'_>) -> Result<Handle> {
        self.copy_all(destination).inspect_err(|_| {
            // This frees the copies that have no name yet, and is refused for the others.
            self.handles.iter().flatten().for_each(|copy| _ = self.writer.remove(copy));
        })
    }

    fn copy_all(&mut self, destination: &Destination<'_>) -> Result<Handle> {
        let manifest = self.manifest;
        self.keeps_paths = (manifest.scope.keeps_virtual || manifest.scope.loses_nothing)
            && !manifest.is_within_file
            && destination.is_at(self.writer, manifest.source().path_bytes())?;
        let copy = match destination {
            Destination::Into(group) => self.register(SOURCE, Created::plain(group.clone()))?,
            _ => self.add_item(&Unnamed, SOURCE)?,
        };
        self.add_members(SOURCE, copy.clone())?;
        let outside_copies = manifest.outside_items.iter().map(|outside| self.add_unnamed(outside.id));
        let outside_copies = outside_copies.collect::<Result<Vec<_>>>()?;
        // Parents come last, so that a reference prefers a whole copy of the same group.
        for (item, handle) in manifest.items().iter().zip(&self.handles) {
            if let (Coverage::Parent, Some(handle)) = (item.coverage, handle) {
                self.counterparts.made.add(&item.object, handle.clone());
            }
        }
        // An attribute can bring one more committed type, with attributes of its own.
        while !self.unfilled.is_empty() {
            std::mem::take(&mut self.unfilled).iter().try_for_each(|unfilled| self.fill(unfilled))?;
        }
        destination.name(self.writer, &copy)?;
        std::mem::take(&mut self.attachments).attach(self.writer)?;
        let mut tops = self.name_outside_items(&outside_copies)?;
        if !self.amendments.renaming.is_empty() {
            tops.extend(destination.whole_path(self.writer)?.map(|path| (SOURCE, path)));
            self.amendments.renaming.apply(self.writer, manifest, tops)?;
        }
        // netCDF reads a group in creation order, and passes over a variable whose type it has not met yet.
        if manifest.outside_items.iter().any(|outside| matches!(manifest[outside.id].object, Object::Datatype(_))) {
            destination.move_to_end(self.writer, &copy)?;
        }
        Ok(copy)
    }

    fn add_unnamed(&mut self, id: ItemId) -> Result<Handle> {
        if let Some(copy) = self.existing_copy(id) {
            return Ok(copy);
        }
        let copy = self.add_item(&Unnamed, id)?;
        self.add_members(id, copy.clone()).map(|()| copy)
    }

    /// Returns the path that each item has got.
    fn name_outside_items(&mut self, copies: &[Handle]) -> Result<Vec<(ItemId, Vec<u8>)>> {
        let mut named = Vec::new();
        let items = &self.manifest.outside_items;
        let all: HashSet<_> = items.iter().map(|outside| &outside.path[..]).collect();
        for (OutsideItem { id, path }, copy) in items.iter().zip(copies) {
            // What lies below another of these items has its name there.
            if path::ancestors(path).skip(1).any(|above| all.contains(above)) {
                continue;
            }
            let name = destination::link_at_free_name(self.writer, path, copy)?;
            // The names of MATLAB's items mean nothing.
            if name != *path && path::below(path, &REFS.as_bytes()[1..]).is_none() {
                let rest =
                    format!(" is taken by something else, so the copy refers to /{}", String::from_utf8_lossy(&name));
                self.reporter.note(&path::join(b"/", path), &rest)?;
            }
            named.push((*id, name));
        }
        Ok(named)
    }

    /// Makes all that is below a group, depth first. Trees can be too deep for recursion.
    fn add_members(&mut self, group: ItemId, copy: Handle) -> Result<()> {
        let manifest = self.manifest;
        let mut open_groups = vec![(manifest[group].members.iter(), copy)];
        while let Some((members, parent)) = open_groups.last_mut() {
            let Some((name, member)) = members.next() else {
                open_groups.pop();
                continue;
            };
            let at = (&*parent, name);
            match member {
                Member::Link(Link::Soft(target)) => self.writer.soft_link(at, target)?,
                Member::Link(Link::External { file, path }) => self.writer.external_link(at, file, path)?,
                Member::Link(_) => {}
                Member::Item(id) => match self.existing_copy(*id) {
                    Some(copy) => self.writer.hard_link(at, &copy)?,
                    None => {
                        let copy = self.add_item(&at, *id)?;
                        open_groups.push((manifest[*id].members.iter(), copy));
                    }
                },
            }
        }
        Ok(())
    }

    /// A committed type may have been made for a user before its own link is reached.
    fn existing_copy(&self, id: ItemId) -> Option<Handle> {
        match &self.manifest[id].object {
            Object::Datatype(datatype) => self.counterparts.made.get(datatype).cloned(),
            _ => self.handles[id.0].clone(),
        }
    }

    fn add_item(&mut self, at: &dyn Location, id: ItemId) -> Result<Handle> {
        let Item { object, coverage, .. } = &self.manifest[id];
        self.reporter.send(CopyEvent::At(object.path_bytes()))?;
        let created = match object {
            Object::Group(group) => {
                // netCDF can add to a file only if all of its groups track creation order.
                let is_forced = !group.tracks_link_order() && self.writer.inherits_track_order();
                let builder = self.writer.group(at).track_order(group.tracks_link_order() || is_forced);
                Created::plain(builder.track_attr_order(group.tracks_attr_order() || is_forced).create()?)
            }
            Object::Datatype(datatype) => self.create_datatype(at, datatype)?,
            Object::Dataset(coordinate) if *coverage == Coverage::BareDimension => {
                self.reporter.note(coordinate.path_bytes(), " stays as a netCDF dimension without values")?;
                let length = self.manifest.scope.shape_of(coordinate).first().copied().unwrap_or(1);
                Created::plain(netcdf::create_bare_dimension(self.writer, at, coordinate, length)?)
            }
            _ => self.create_dataset(at, &object.clone().into_dataset()?)?,
        };
        self.register(id, created)
    }

    fn register(&mut self, id: ItemId, created: Created) -> Result<Handle> {
        let Item { object, coverage, .. } = &self.manifest[id];
        let handle = created.handle.clone();
        if *coverage != Coverage::Parent {
            self.counterparts.made.add(object, handle.clone());
        }
        self.handles[id.0] = Some(handle.clone());
        self.unfilled.push(Unfilled {
            original: object.clone(),
            coverage: *coverage,
            created,
            subject: Node::clone(object),
        });
        self.copy_times(object, &handle).map(|()| handle)
    }

    fn times_to_copy(&self, original: &Node) -> Result<Option<Times>> {
        let times = if self.manifest.scope.loses_nothing { Some(original.times()?) } else { None };
        Ok(times.filter(|times| times.changed().is_some()))
    }

    fn copy_times(&mut self, original: &Node, copy: &Handle) -> Result<()> {
        self.times_to_copy(original)?.map_or(Ok(()), |times| self.writer.set_times(copy, times).map(drop))
    }

    fn create_datatype(&mut self, at: &dyn Location, datatype: &Datatype) -> Result<Created> {
        let stored = datatype.stored_type()?;
        self.note_complex(stored, || datatype.path_bytes().into())?;
        let has_times = self.times_to_copy(datatype)?.is_some();
        let builder = self.writer.datatype(at).track_order(datatype.tracks_attr_order());
        if has_times { builder.track_times(true) } else { builder }.create(stored).map(Created::plain)
    }

    fn create_dataset(&mut self, at: &dyn Location, dataset: &Dataset) -> Result<Created> {
        let path = dataset.path_bytes();
        let dtype = self.type_of(dataset, dataset.stored_type()?, dataset.committed_type()?, || path.into())?;
        let indirect = IndirectLayout::of(dataset, self.manifest, self.keeps_paths)?;
        let mut fill = FillSettings::of(dataset, matches!(indirect, Some(IndirectLayout::Virtual(_))))?;
        if fill.time != FillTime::Never && dataset.has_unused_fill_value()? {
            self.reporter.lack(path, ": its fill value is left out, since the copy would have to write it")?;
        }
        if let Some(value) = &mut fill.value {
            self.add_targets_of_fill(dataset, value)?;
            self.counterparts.retarget(self.writer, self.reporter, dataset, value, || path.into())?;
        }
        let selected = self.manifest.scope.selected_of(dataset)?;
        let array = selected.array();
        let part = selected.part.as_ref();
        if part.is_some()
            && let Some(index) = pytables::indexes_of(dataset).filter(|index| self.manifest.item_of(index).is_some())
        {
            bail!(InvalidInput, "PyTables would find wrong rows in a part of it, unless {} is excluded", index.path());
        }
        let would_round = self.request.codecs.iter().flatten().any(|codec| codec.rounds(dataset.dtype()));
        let spared = if would_round { self.targets.reason_to_spare(dataset) } else { None };
        let new =
            NewDataset { path, array, original: Some(dataset), part, defaults: None, dtype: &*dtype, fill, spared };
        if let Some(layout) = indirect {
            return layout.create(new.builder(self.writer, at), dataset).map(Created::plain);
        }
        let unchanged = StorageRequest::default();
        let request = if self.targets.contains(dataset) { self.request } else { &unchanged };
        storage::create(self.writer, at, &new, request, self.reporter)
    }

    /// A fill value is set when its dataset is made, so what it refers to has to be made before. MATLAB's cells are filled
    /// with references to an empty array. Targets that can refer to more are left, which ends the recursion.
    fn add_targets_of_fill(&mut self, dataset: &Dataset, fill: &mut DynArray) -> Result<()> {
        let manifest = self.manifest;
        for id in fill.references_mut().iter().filter_map(|reference| manifest.target(&dataset.file(), reference)) {
            if id != SOURCE
                && matches!(&manifest[id].object, Object::Dataset(target) if !has_references(target.dtype()))
            {
                self.add_unnamed(id)?;
            }
        }
        Ok(())
    }

    /// The type for the copy of a dataset or attribute. A committed one is made when it is first used.
    fn type_of(
        &mut self,
        user: &Node,
        stored: &StoredType,
        committed: Option<Datatype>,
        place: impl FnOnce() -> Vec<u8>,
    ) -> Result<Box<dyn ToDatatype>> {
        let Some(committed) = committed else {
            self.note_complex(stored, place)?;
            return Ok(Box::new(stored.clone()));
        };
        if let Some(copy) = self.counterparts.made.get(&committed) {
            return Ok(Box::new(copy.clone()));
        }
        if let Some(existing) = self.counterparts.existing(self.writer, &committed)? {
            return Ok(Box::new(existing));
        }
        let created = self.create_datatype(&Unnamed, &committed)?;
        let copy = created.handle.clone();
        self.copy_times(&committed, &copy)?;
        self.counterparts.made.add(&committed, copy.clone());
        let original = Object::Datatype(committed);
        self.unfilled.push(Unfilled { original, coverage: Coverage::Whole, created, subject: user.clone() });
        Ok(Box::new(copy))
    }

    fn note_complex(&mut self, stored: &StoredType, place: impl FnOnce() -> Vec<u8>) -> Result<()> {
        if stored.has_complex_class() {
            self.reporter.lack(&place(), ": the complex class of HDF5 2.0 becomes h5py's compound of r and i")?;
        }
        Ok(())
    }

    fn fill(&mut self, unfilled: &Unfilled) -> Result<()> {
        let Unfilled { original, coverage, created, subject } = unfilled;
        self.reporter.send(CopyEvent::At(subject.path_bytes()))?;
        losses::report(original, self.reporter)?;
        if let Some(text) = original.comment() {
            self.writer.set_comment(&created.handle, text)?;
        }
        if !self.manifest.scope.omits_attributes {
            for attribute in losses::attributes_of(original)? {
                if *coverage != Coverage::BareDimension || netcdf::belongs_to_dimension(&attribute) {
                    self.copy_attribute(unfilled, &attribute)?;
                }
            }
            self.amendments.complete(self.writer, original, &created.handle)?;
        }
        if let Object::Dataset(dataset) = original { self.copy_elements(dataset, created) } else { Ok(()) }
    }

    fn copy_attribute(&mut self, unfilled: &Unfilled, attribute: &Attribute) -> Result<()> {
        let owner = &unfilled.original;
        let copy = &unfilled.created.handle;
        if self.amendments.replace(self.writer, owner, copy, attribute)? {
            return Ok(());
        }
        if let Some(fields) = matlab::partial::remaining_fields(self.manifest, owner, attribute) {
            return matlab::set_fields(self.writer, copy, &fields);
        }
        let place = || [owner.path_bytes(), b"@", attribute.name_bytes()].concat();
        if attribute.name() == DIMENSION_LIST
            && let Some(mut others) =
                self.attachments.take_from(attribute, &owner.file(), copy, &self.counterparts, self.writer)?
        {
            self.counterparts.retarget(self.writer, self.reporter, owner, &mut others, place)?;
            return self.writer.set_attr(copy, DIMENSION_LIST, others);
        }
        let dtype = self.type_of(&unfilled.subject, attribute.stored_type()?, attribute.committed_type()?, place)?;
        let mut values = match scale_lists::copied_users(owner, attribute, &self.counterparts)? {
            // libhdf5 too removes the list with its last entry.
            Some(positions) if positions.is_empty() => return Ok(()),
            Some(positions) => attribute.read_slice_dyn(Selection::from_iter([positions]))?,
            None => attribute.read_dyn()?,
        };
        self.counterparts.retarget(self.writer, self.reporter, owner, &mut values, place)?;
        self.writer.set_attr_as(copy, attribute.name_bytes(), values, &*dtype)
    }

    fn copy_elements(&mut self, dataset: &Dataset, created: &Created) -> Result<()> {
        let path = dataset.path_bytes();
        let copy = &created.handle;
        let memory = self.request.memory;
        match created.filling {
            Filling::None => return Ok(()),
            Filling::Chunks => chunks::copy(self.writer, dataset, copy, self.reporter)?,
            Filling::ChunksWithGaps => chunks::copy_clearing_gaps(self.writer, dataset, copy, memory, self.reporter)?,
            Filling::Values => {
                let selected = self.manifest.scope.selected_of(dataset)?;
                losses::report_missing_sources(&selected, self.reporter)?;
                let written_parts = selected.written_parts()?;
                let is_streamed = selected.suits_small_blocks()? && self.writer.chunk_shape(copy)?.is_none();
                let memory = if is_streamed { memory.within_cache() } else { memory };
                let transfer = Transfer { path, array: selected.array(), written_parts, copy, memory };
                transfer.run(self.writer, self.reporter, |writer, reporter, values| {
                    self.counterparts.retarget(writer, reporter, dataset, values, || path.into())
                })?;
            }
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
}
