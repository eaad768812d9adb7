//! Makes the objects and links of a survey, and has them filled once they all exist.

use std::cell::OnceCell;
use std::collections::HashSet;

use array_core::internal::bail;
use array_core::{ReadArray, Result};
use h5_read::{Dataset, Datatype, Link, Node, Object, StoredType, Times};

use super::by_object::ByObject;
use super::destination::{self, Destination};
use super::elsewhere::Elsewhere;
use super::event::{CopyEvent, Reporter};
use super::netcdf::{self, Amendments};
use super::spared::Coordinates;
use super::storage::{self, Created, Description, Request};
use super::survey::{Extent, Item, ItemId, Member, SOURCE, Survey};
use super::{paths, pytables, sharing};
use crate::{Handle, Location, ToDatatype, Unnamed, Writer};

/// An object whose attributes and elements are still to be copied.
pub struct Pending {
    pub original: Object,
    pub extent: Extent,
    pub created: Created,
    /// What events name: the object itself, or the first user of a committed type, whose own path takes a search.
    pub subject: Node,
}

pub struct Copier<'a, 'r> {
    pub(super) writer: &'a mut Writer,
    pub(super) survey: &'a Survey,
    pub(super) amendments: Amendments,
    pub(super) reporter: &'a mut Reporter<'r>,
    /// Where references and committed types lead.
    pub(super) copies: ByObject<Handle>,
    pub(super) request: &'a Request,
    /// Found only if a filter that rounds is asked for.
    coordinates: OnceCell<Coordinates>,
    /// Whether the copies get the paths of their originals. Only virtual datasets that stay so ask.
    keeps_paths: bool,
    /// By item.
    handles: Vec<Option<Handle>>,
    pending: Vec<Pending>,
    /// Copies, their axes, and the scales of those that the destination had already.
    pub(super) attachments: Vec<(Handle, usize, Handle)>,
}

impl<'a, 'r> Copier<'a, 'r> {
    pub fn new(
        writer: &'a mut Writer,
        survey: &'a Survey,
        amendments: Amendments,
        request: &'a Request,
        reporter: &'a mut Reporter<'r>,
    ) -> Self {
        let copies = ByObject::default();
        let handles = vec![None; survey.items.len()];
        Self {
            writer,
            survey,
            amendments,
            reporter,
            copies,
            request,
            coordinates: OnceCell::new(),
            keeps_paths: false,
            handles,
            pending: Vec::new(),
            attachments: Vec::new(),
        }
    }

    pub fn run(mut self, destination: &Destination<'_>) -> Result<Handle> {
        let survey = self.survey;
        self.keeps_paths = (survey.scope.keeps_virtual || survey.scope.loses_nothing)
            && !survey.is_within_file
            && destination.is_at(self.writer, survey.source().path_bytes())?;
        let copy = match destination {
            Destination::Into(group) => self.register(SOURCE, Created::plain(group.clone()))?,
            _ => self.add_item(&Unnamed, SOURCE)?,
        };
        self.add_members(SOURCE, copy.clone())?;
        let mut outsiders = Vec::new();
        for (path, id) in &survey.outsiders {
            outsiders.push((&path[..], self.add_outsider(*id)?));
        }
        // Parents come last, so that a reference prefers a whole copy of the same group.
        for (item, handle) in survey.items.iter().zip(&self.handles).filter(|(item, _)| item.extent == Extent::Parent) {
            handle.iter().for_each(|handle| self.copies.add(&item.object, handle.clone()));
        }
        // An attribute can bring one more committed type, with attributes of its own.
        while !self.pending.is_empty() {
            std::mem::take(&mut self.pending).iter().try_for_each(|pending| self.copy_values(pending))?;
        }
        destination.name(self.writer, &copy)?;
        // This changes the scales, so it waits until the source has been read.
        self.attachments.iter().try_for_each(|(copy, axis, scale)| self.writer.attach_scale(copy, *axis, scale))?;
        self.name_outsiders(outsiders)?;
        // netCDF reads a group in creation order, and passes over a variable whose type it has not met yet.
        if survey.outsiders.iter().any(|(_, id)| matches!(survey.items[*id].object, Object::Datatype(_))) {
            destination.move_to_end(self.writer, &copy)?;
        }
        Ok(copy)
    }

    fn add_outsider(&mut self, id: ItemId) -> Result<Handle> {
        if let Some(copy) = self.existing_copy(id) {
            return Ok(copy);
        }
        let copy = self.add_item(&Unnamed, id)?;
        self.add_members(id, copy.clone()).map(|()| copy)
    }

    fn name_outsiders(&mut self, mut outsiders: Vec<(&[u8], Handle)>) -> Result<()> {
        let all: HashSet<_> = outsiders.iter().map(|(path, _)| *path).collect();
        // What lies below another outsider has its name there.
        outsiders.retain(|(path, _)| !paths::with_ancestors(path).skip(1).any(|above| all.contains(above)));
        for (path, copy) in outsiders {
            let name = destination::name_like(self.writer, path, &copy)?;
            if name != path {
                let rest =
                    format!(" is taken by something else, so the copy refers to /{}", String::from_utf8_lossy(&name));
                self.reporter.note(&[b"/", path].concat(), &rest)?;
            }
        }
        Ok(())
    }

    /// Makes all that is below a group, depth first. Trees can be too deep for recursion.
    fn add_members(&mut self, group: ItemId, copy: Handle) -> Result<()> {
        let items = &self.survey.items;
        let mut open_groups = vec![(items[group].members.iter(), copy)];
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
                        open_groups.push((items[*id].members.iter(), copy));
                    }
                },
            }
        }
        Ok(())
    }

    /// A committed type may have been made for a user before its own link is reached.
    fn existing_copy(&self, id: ItemId) -> Option<Handle> {
        match &self.survey.items[id].object {
            Object::Datatype(datatype) => self.copies.get(datatype).cloned(),
            _ => self.handles[id].clone(),
        }
    }

    fn add_item(&mut self, at: &dyn Location, id: ItemId) -> Result<Handle> {
        let Item { object, extent, .. } = &self.survey.items[id];
        self.reporter.send(CopyEvent::At(object.path_bytes()))?;
        let created = match object {
            Object::Group(group) => {
                // netCDF can add to a file only if all of its groups track creation order.
                let is_forced = !group.tracks_link_order() && self.writer.inherits_track_order();
                let builder = self.writer.group(at).track_order(group.tracks_link_order() || is_forced);
                Created::plain(builder.track_attr_order(group.tracks_attr_order() || is_forced).create()?)
            }
            Object::Datatype(datatype) => self.create_datatype(at, datatype)?,
            Object::Dataset(coordinate) if *extent == Extent::BareDimension => {
                self.reporter.note(coordinate.path_bytes(), " stays as a netCDF dimension without values")?;
                let length = self.survey.shape_of(coordinate).first().copied().unwrap_or(1);
                Created::plain(netcdf::create_bare_dimension(self.writer, at, coordinate, length)?)
            }
            _ => self.create_dataset(at, &object.clone().into_dataset()?)?,
        };
        self.register(id, created)
    }

    fn register(&mut self, id: ItemId, created: Created) -> Result<Handle> {
        let (Item { object, extent, .. }, handle) = (&self.survey.items[id], created.handle.clone());
        if *extent != Extent::Parent {
            self.copies.add(object, handle.clone());
        }
        self.handles[id] = Some(handle.clone());
        self.pending.push(Pending { original: object.clone(), extent: *extent, created, subject: Node::clone(object) });
        self.copy_times(object, &handle).map(|()| handle)
    }

    fn times_to_copy(&self, original: &Node) -> Result<Option<Times>> {
        let times = if self.survey.scope.loses_nothing { Some(original.times()?) } else { None };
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
        if dataset.has_unused_fill_value()? {
            self.reporter.lack(path, ": its fill value is set never to be written, and is left out")?;
        }
        let mut fill_value = dataset.fill_value()?;
        if let Some(value) = &mut fill_value {
            self.retarget(dataset, value, || path.into())?;
        }
        let taken = self.survey.taken_of(dataset)?;
        let array = taken.array();
        let part = taken.part.as_ref();
        if part.is_some()
            && let Some(index) = pytables::index_of(dataset).filter(|index| self.survey.item_of(index).is_some())
        {
            bail!(InvalidInput, "PyTables would find wrong rows in a part of it, unless {} is excluded", index.path());
        }
        let spared = self.reason_to_spare(dataset);
        let description =
            Description { path, array, original: Some(dataset), part, dtype: &*dtype, fill_value, spared };
        if let Some(elsewhere) = Elsewhere::of(dataset, self.survey, self.keeps_paths)? {
            return elsewhere.create(description.builder(self.writer, at), dataset).map(Created::plain);
        }
        if !self.survey.is_stored_anew(dataset) {
            return storage::create(self.writer, at, &description, &Request::default(), self.reporter);
        }
        if self.request.is_contiguous && self.amendments.uneven.get(dataset).is_some() {
            self.reporter.note(path, " keeps its storage, since netCDF needs its dimension to stay unlimited")?;
            return storage::create(self.writer, at, &description, &Request::default(), self.reporter);
        }
        storage::create(self.writer, at, &description, self.request, self.reporter)
    }

    fn reason_to_spare(&self, dataset: &Dataset) -> Option<&'static str> {
        let would_round = self.request.codecs.iter().flatten().any(|codec| codec.rounds(dataset.dtype()));
        if !would_round || self.survey.is_meant_to_round(dataset) {
            return None;
        }
        self.coordinates.get_or_init(|| Coordinates::of(self.survey)).reason_to_spare(dataset)
    }

    /// The type for the copy of a dataset or attribute. A committed one is made when it is first used.
    pub(super) fn type_of(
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
        if let Some(copy) = self.copies.get(&committed) {
            return Ok(Box::new(copy.clone()));
        }
        if let Some(existing) = self.in_destination(&committed)? {
            return Ok(Box::new(existing));
        }
        let created = self.create_datatype(&Unnamed, &committed)?;
        let copy = created.handle.clone();
        self.copy_times(&committed, &copy)?;
        self.copies.add(&committed, copy.clone());
        let original = Object::Datatype(committed);
        self.pending.push(Pending { original, extent: Extent::Whole, created, subject: user.clone() });
        Ok(Box::new(copy))
    }

    /// What stands for an object that is not copied, if the destination has it or its like.
    pub(super) fn in_destination(&mut self, object: &Node) -> Result<Option<Handle>> {
        if self.survey.item_of(object).is_none() && sharing::is_own(self.writer, object) {
            return self.writer.handle(object).map(Some);
        }
        Ok(self.survey.shared.get(object).map(|shared| shared.handle.clone()))
    }

    fn note_complex(&mut self, stored: &StoredType, place: impl FnOnce() -> Vec<u8>) -> Result<()> {
        if stored.has_complex_class() {
            self.reporter.lack(&place(), ": the complex class of HDF5 2.0 becomes h5py's compound of r and i")?;
        }
        Ok(())
    }
}
