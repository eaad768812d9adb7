//! Follows paths through the groups, pending or stored, and enters new names.

use std::sync::Arc;

use array_core::internal::{bail, ensure, error};
use array_core::{ErrorKind, Limit, Result};
use h5_format::Address;
use h5_read::editing::origin_of;

use crate::file::Extent;
use crate::location::Place;
use crate::object::{Body, Draft, Found, Links, ObjectId, ROOT, Target, Tracking};
use crate::{Handle, Writer};

/// A handle's path serves messages, so only the end of a longer one is kept.
const MAX_LABEL: usize = 1024;
/// The names that the paths of soft links may hold for each hop that is allowed.
const NAMES_PER_HOP: u64 = 64;

/// A free place for a link.
pub struct Vacancy<'a> {
    /// The last group on the path that exists.
    group: Found,
    /// The rest of the path: the groups that have to be made, and the link's name.
    rest: &'a [u8],
}

/// One resolution of a path. Its soft links all count towards one limit, which ends cycles.
#[derive(Default)]
struct Lookup {
    hops: u64,
    names: u64,
    /// If set, the objects that are passed on the way are added.
    passed: Option<Vec<Found>>,
}

pub fn names(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/').filter(|name| !matches!(*name, b"" | b"."))
}

fn missing(name: &[u8]) -> array_core::Error {
    error!(NotFound, "\"{}\" does not exist", String::from_utf8_lossy(name))
}

impl Writer {
    pub(crate) fn make_handle(&mut self, object: ObjectId, place: Place<'_>) -> Handle {
        let buffer = &mut self.scratch[0];
        let label = self.objects.label(object, || {
            buffer.clear();
            spell(place, buffer);
            if buffer.len() > MAX_LABEL {
                buffer.splice(..buffer.len() - MAX_LABEL, *b"...");
            }
            Arc::from(&buffer[..])
        });
        Handle { writer: self.serial, object, label }
    }

    fn start(&self, base: Option<&Handle>, path: &[u8]) -> Result<Found> {
        ensure!(base.is_none_or(|base| base.writer == self.serial), InvalidInput, "the handle is of another writer");
        Ok(Found::Known(base.filter(|_| !path.starts_with(b"/")).map_or(ROOT, |base| base.object)))
    }

    /// What a name in a group stands for, if the group has it.
    fn link_in(&self, group: Found, name: &[u8]) -> Result<Option<Target>> {
        let no_group = || error!(InvalidInput, "what comes before \"{}\" is no group", String::from_utf8_lossy(name));
        self.link_if_group(group, name)?.ok_or_else(no_group)
    }

    fn link_if_group(&self, group: Found, name: &[u8]) -> Result<Option<Option<Target>>> {
        let disk = &self.file.disk;
        let link = match self.objects.pending(group) {
            Some(draft) => draft.find_link(name, disk),
            None => Links::find_stored(&disk.snapshot()?.header(self.objects.placed_address(group))?, name, disk),
        };
        let mut link = link.transpose()?;
        if let Some(Some(Target::Hard(object))) = &mut link {
            *object = self.objects.normalize(*object);
        }
        Ok(link)
    }

    /// The object that a link of `group` leads to.
    fn follow(&self, group: Found, name: &[u8], target: Target, lookup: &mut Lookup) -> Result<Found> {
        let object = match target {
            Target::Hard(object) => object,
            Target::Soft(path) => {
                lookup.hops += 1;
                lookup.names += names(&path).count() as u64;
                self.file
                    .disk
                    .readers
                    .limits()
                    .check(Limit::LinkHops, lookup.hops.max(lookup.names / NAMES_PER_HOP))?;
                self.walk(if path.starts_with(b"/") { Found::Known(ROOT) } else { group }, names(&path), lookup)?
            }
            _ => bail!(
                Unsupported,
                "\"{}\" leads out of this file; open a writer on the other",
                String::from_utf8_lossy(name)
            ),
        };
        lookup.passed.iter_mut().for_each(|passed| passed.push(object));
        Ok(object)
    }

    fn walk<'a>(&self, start: Found, mut names: impl Iterator<Item = &'a [u8]>, lookup: &mut Lookup) -> Result<Found> {
        names.try_fold(start, |group, name| {
            self.follow(group, name, self.link_in(group, name)?.ok_or_else(|| missing(name))?, lookup)
        })
    }

    pub(crate) fn find(&self, place: Place<'_>) -> Result<Found> {
        match place {
            Place::Path { base, path } => self.walk(self.start(base, path)?, names(path), &mut Lookup::default()),
            Place::Viewed(node) => {
                let origin = origin_of(node).filter(|&(writer, _)| writer == self.serial);
                let Some((_, time)) = origin else {
                    bail!(InvalidInput, "the object is not from a view of this writer")
                };
                let address = Address(node.id().address());
                // A reference can lead a new view to what is left of an object that was removed before it.
                let is_free = self.file.disk.space.is_unused(Extent::new(address, 1));
                let is_removed = is_free || self.objects.history.was_freed_since(address, time);
                ensure!(!is_removed, NotFound, "the object has been removed");
                Ok(self.objects.normalize(Found::Stored(address)))
            }
            Place::Nowhere => bail!(InvalidInput, "`Unnamed` names no object"),
        }
    }

    /// Finds an object, and enters it into the table.
    pub(crate) fn open(&mut self, place: Place<'_>) -> Result<ObjectId> {
        self.find(place).map(|object| self.objects.open(object, &mut self.file.disk))
    }

    /// The last link of a path, with its group and its name.
    pub(crate) fn find_link<'a>(&self, place: Place<'a>) -> Result<(Found, &'a [u8], Target)> {
        let needs_name = || error!(InvalidInput, "a path that ends in a name is needed");
        let Place::Path { base, path } = place else { return Err(needs_name()) };
        let mut names = names(path);
        let name = names.next_back().ok_or_else(needs_name)?;
        let group = self.walk(self.start(base, path)?, names, &mut Lookup::default())?;
        Ok((group, name, self.link_in(group, name)?.ok_or_else(|| missing(name))?))
    }

    pub(crate) fn has_name(&self, place: Place<'_>) -> Result<bool> {
        let Place::Path { base, path } = place else { return self.find(place).map(|_| true) };
        let mut names = names(path).peekable();
        let lookup = &mut Lookup::default();
        let mut group = self.start(base, path)?;
        while let Some(name) = names.next() {
            let Some(Some(target)) = self.link_if_group(group, name)? else { return Ok(false) };
            if names.peek().is_some() {
                group = match self.follow(group, name, target, lookup) {
                    Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
                    member => member?,
                };
            }
        }
        Ok(true)
    }

    /// Checks that a link can be made, and changes nothing. `None` is for an object without a name.
    pub(crate) fn vacancy<'a>(&self, place: Place<'a>) -> Result<Option<Vacancy<'a>>> {
        self.find_vacancy(place, &mut Lookup::default())
    }

    fn find_vacancy<'a>(&self, place: Place<'a>, lookup: &mut Lookup) -> Result<Option<Vacancy<'a>>> {
        let (base, path) = match place {
            Place::Path { base, path } => (base, path),
            Place::Viewed(_) => (None, &[][..]),
            Place::Nowhere => return Ok(None),
        };
        ensure!(!path.contains(&0), InvalidInput, "a name cannot hold a NUL");
        ensure!(names(path).next().is_some(), InvalidInput, "a new object or link needs a name");
        let mut group = self.start(base, path)?;
        let mut rest = path;
        for name in path.split(|&byte| byte == b'/') {
            let after = rest.get(name.len() + 1..).unwrap_or_default();
            if names(name).next().is_some() {
                let Some(target) = self.link_in(group, name)? else { return Ok(Some(Vacancy { group, rest })) };
                if names(after).next().is_none() {
                    break;
                }
                group = self.follow(group, name, target, lookup)?;
            }
            rest = after;
        }
        bail!(InvalidInput, "the name exists already")
    }

    /// Whether the way to a free name leads through `group`, as far as the path and its handle's own path tell.
    pub(crate) fn lies_in(&self, place: Place<'_>, group: Found) -> Result<bool> {
        let mut lookup = Lookup { passed: Some(Vec::new()), ..Lookup::default() };
        if let Place::Path { base: Some(base), path } = place
            && !path.starts_with(b"/")
        {
            let own = Found::Known(base.object);
            if !self.walk(Found::Known(ROOT), names(&base.label), &mut lookup).is_ok_and(|found| found == own) {
                lookup.passed = Some(vec![own]);
            }
        }
        self.find_vacancy(place, &mut lookup)?;
        Ok(lookup.passed.is_some_and(|passed| passed.contains(&group)))
    }

    /// Makes the missing groups. Returns the last, which is ready for a change, and the name that it is to get.
    pub(crate) fn make_parents<'a>(&mut self, vacancy: Vacancy<'a>) -> Result<(ObjectId, &'a [u8])> {
        let mut names = names(vacancy.rest);
        let disk = &mut self.file.disk;
        let first = (self.objects.open(vacancy.group, disk), names.next().unwrap_or_default());
        self.objects.change(first.0, disk)?.links(disk)?;
        names.try_fold(first, |(parent, name), next| {
            let group = self.add_group(self.tracking);
            self.insert_link(parent, name, Target::Hard(Found::Known(group))).map(|()| (group, next))
        })
    }

    pub(crate) fn add_group(&mut self, tracking: Tracking) -> ObjectId {
        let body = Body::Group(Links::new(self.format, tracking.link_order));
        self.objects.add(Draft::new(body, self.format, tracking), None, &mut self.file.disk)
    }

    /// Makes an object with `add`, and gives it its name. Its group has a draft by then, which staging relies on.
    pub(crate) fn link_new(
        &mut self,
        vacancy: Option<Vacancy<'_>>,
        add: impl FnOnce(&mut Self) -> ObjectId,
    ) -> Result<ObjectId> {
        let entry = vacancy.map(|vacancy| self.make_parents(vacancy)).transpose()?;
        let object = add(self);
        entry.map_or(Ok(()), |(group, name)| self.insert_link(group, name, Target::Hard(Found::Known(object))))?;
        Ok(object)
    }

    pub(crate) fn insert_link(&mut self, group: ObjectId, name: &[u8], target: Target) -> Result<()> {
        let disk = &mut self.file.disk;
        if let Target::Hard(Found::Known(object)) = target {
            self.objects.count_link(object, disk)?;
        }
        self.objects.change(group, disk)?.links(disk)?.insert(name, target, disk);
        Ok(())
    }
}

/// Appends a place's path. That of an object without a name is empty, and those below it are relative.
pub fn spell(place: Place<'_>, out: &mut Vec<u8>) {
    let (start, path): (&[u8], &[u8]) = match place {
        Place::Path { base: Some(base), path } if !path.starts_with(b"/") => (&base.label, path),
        Place::Path { path, .. } => (b"/", path),
        Place::Viewed(node) => (h5_read::editing::known_path_of(node), b""),
        Place::Nowhere => (b"", b""),
    };
    out.extend_from_slice(start);
    for name in names(path) {
        if out.last().is_some_and(|&last| last != b'/') {
            out.push(b'/');
        }
        out.extend_from_slice(name);
    }
}
