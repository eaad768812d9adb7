//! The first pass of a copy from HDF5 to HDF5: every object and link, in the order of creation, without any values.

use std::collections::HashMap;

use anyhow::{Context as _, Result};
use arrayio::h5::{self, Handle, Link, Location, Object, ToDatatype, Unnamed};
use arrayio::{DynArray, ErrorKind, Reference};

use super::dataset::Datasets;
use super::numpy::exclude_it;
use super::picks::Picks;
use super::plan::{Created, Plan};
use crate::context::Context;
use crate::part::View;
use crate::references::Targets;
use crate::text::escaped;

/// A picked path can lead into another file, so an id alone is not enough.
type Key = (String, h5::ObjectId);

fn key_of(object: &h5::Node) -> Key {
    (object.file().filename().into(), object.id())
}

/// An object whose attributes and elements are still to be copied.
pub struct Pending {
    pub original: Object,
    pub created: Created,
}

pub struct Tree<'a> {
    pub context: &'a Context,
    pub datasets: Datasets<'a>,
    pub pending: Vec<Pending>,
    copies: HashMap<Key, Handle>,
}

impl<'a> Tree<'a> {
    pub fn new(context: &'a Context, datasets: Datasets<'a>) -> Self {
        Self { context, datasets, pending: Vec::new(), copies: HashMap::new() }
    }

    /// The groups above what is picked come along, with their attributes but without their other links.
    pub fn add_picks(&mut self, writer: &mut h5::Writer, file: &h5::File, picks: &Picks<'_>) -> Result<()> {
        let root = file.group("/")?;
        self.expect(Object::Group(root.clone()), writer.root());
        let mut above = HashMap::from([(&b""[..], (key_of(&root), writer.root()))]);
        for path in picks.starts.iter().map(|start| &start.path[..]) {
            if path == b"/" {
                self.copies.insert(key_of(&root), writer.root());
                self.add_members(writer, &root, writer.root(), picks)?;
                continue;
            }
            for parent in (1..path.len()).filter(|&at| path[at] == b'/').map(|at| &path[..at]) {
                if !above.contains_key(parent) {
                    let group = file.get(parent)?;
                    above.insert(parent, (key_of(&group), self.create(writer, parent, group)?));
                }
            }
            if let Some((group, handle)) = self.add_object(writer, path, file.get(path)?)? {
                self.add_members(writer, &group, handle, picks)?;
            }
        }
        // They are known only now, so that a picked link to one of them has been given a whole copy.
        above.into_values().for_each(|(key, handle)| _ = self.copies.entry(key).or_insert(handle));
        Ok(())
    }

    fn add_members(
        &mut self,
        writer: &mut h5::Writer,
        group: &h5::Group,
        handle: Handle,
        picks: &Picks<'_>,
    ) -> Result<()> {
        let mut open_groups = vec![(group.entries_by_creation()?, handle)];
        while let Some((entries, parent)) = open_groups.last_mut() {
            match entries.find(|entry| !picks.excludes(entry.path_bytes())) {
                None => _ = open_groups.pop(),
                Some(entry) => {
                    self.context.progress.advance(0)?;
                    let added =
                        self.add_entry(writer, parent, &entry).with_context(|| exclude_it(entry.path_bytes()))?;
                    if let Some((group, handle)) = added {
                        open_groups.push((group.entries_by_creation()?, handle));
                    }
                }
            }
        }
        Ok(())
    }

    fn add_entry(
        &mut self,
        writer: &mut h5::Writer,
        parent: &Handle,
        entry: &h5::Entry,
    ) -> Result<Option<(h5::Group, Handle)>> {
        let at = (parent, entry.name_bytes());
        match entry.link() {
            Link::Hard(_) => return self.add_object(writer, at, entry.open()?),
            Link::Soft(target) => writer.soft_link(at, target)?,
            Link::External { file, path } => writer.external_link(at, file, path)?,
            _ => self.context.note(&format!("{} is left out: user-defined link", escaped(entry.path_bytes()))),
        }
        Ok(None)
    }

    /// Returns a group that is new, and so still lacks its members.
    fn add_object(
        &mut self,
        writer: &mut h5::Writer,
        at: impl Location,
        object: Object,
    ) -> Result<Option<(h5::Group, Handle)>> {
        if let Some(copy) = self.copies.get(&key_of(&object)) {
            writer.hard_link(at, copy)?;
            return Ok(None);
        }
        let handle = self.create(writer, at, object.clone())?;
        self.copies.insert(key_of(&object), handle.clone());
        Ok(if let Object::Group(group) = object { Some((group, handle)) } else { None })
    }

    fn create(&mut self, writer: &mut h5::Writer, at: impl Location, object: Object) -> Result<Handle> {
        let tracks_order = object.tracks_attr_order();
        let handle = match &object {
            Object::Group(group) => {
                writer.group(at).track_order(group.tracks_link_order()).track_attr_order(tracks_order).create()?
            }
            Object::Datatype(datatype) => {
                self.note_complex(datatype.stored_type()?, || escaped(datatype.path_bytes()));
                writer.datatype(at).track_order(tracks_order).create(datatype.stored_type()?)?
            }
            _ => {
                let created = self.create_dataset(writer, &at, &object.clone().into_dataset()?)?;
                let handle = created.handle.clone();
                self.pending.push(Pending { original: object, created });
                return Ok(handle);
            }
        };
        self.expect(object, handle.clone());
        Ok(handle)
    }

    fn expect(&mut self, original: Object, handle: Handle) {
        self.pending.push(Pending { original, created: Created { handle, takes_stored_chunks: false } });
    }

    fn create_dataset(&mut self, writer: &mut h5::Writer, at: &dyn Location, dataset: &h5::Dataset) -> Result<Created> {
        let place = || escaped(dataset.path_bytes());
        let dtype = self.type_of(writer, dataset.stored_type()?, dataset.committed_type()?, place)?;
        if dataset.has_unused_fill_value()? {
            self.context.note(&format!("{}: its fill value is set never to be written, and is left out", place()));
        }
        let mut fill = dataset.fill_value()?;
        if let Some(fill) = &mut fill {
            self.retarget(writer, dataset, fill, place)?;
        }
        let view = View::whole(dataset.clone().into(), Targets::default());
        self.datasets.create(writer, dataset.path_bytes(), &view, Plan::of(dataset)?, |writer| {
            let builder = writer.dataset(at).dtype(&*dtype).track_order(dataset.tracks_attr_order());
            fill.iter().fold(builder, h5::DatasetBuilder::fill_value)
        })
    }

    /// A committed type is made when it is first used, and gets its name when its link is reached.
    pub fn type_of(
        &mut self,
        writer: &mut h5::Writer,
        stored: &h5::StoredType,
        committed: Option<h5::Datatype>,
        place: impl FnOnce() -> String,
    ) -> Result<Box<dyn ToDatatype>> {
        let Some(committed) = committed else {
            self.note_complex(stored, place);
            return Ok(Box::new(stored.clone()));
        };
        let key = key_of(&committed);
        if !self.copies.contains_key(&key) {
            self.add_object(writer, Unnamed, Object::Datatype(committed))?;
        }
        Ok(Box::new(self.copies[&key].clone()))
    }

    fn note_complex(&self, stored: &h5::StoredType, place: impl FnOnce() -> String) {
        if stored.has_complex_class() {
            self.context
                .note(&format!("{}: the complex class of HDF5 2.0 becomes h5py's compound of r and i", place()));
        }
    }

    /// Points the references in `values`, which belong to `owner`, at the copies of their targets.
    pub fn retarget(
        &self,
        writer: &mut h5::Writer,
        owner: &h5::Node,
        values: &mut DynArray,
        place: impl FnOnce() -> String,
    ) -> Result<()> {
        let (file, mut lost) = (owner.file(), 0);
        for reference in values.references_mut() {
            let target = match file.dereference(reference) {
                Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Limit) => return Err(error.into()),
                target => target.ok().map(|target| key_of(&target)),
            };
            match target.as_ref().and_then(|key| self.copies.get(key)) {
                Some(copy) => *reference = writer.retarget(reference, copy)?,
                // Like an external link, it goes on naming the other file.
                None if target.is_some_and(|(name, _)| name != file.filename()) => {}
                None => (*reference, lost) = (Reference::default(), lost + 1),
            }
        }
        if lost > 0 {
            self.context.note(&format!("{}: references to what is not copied become null: {lost}", place()));
        }
        Ok(())
    }
}
