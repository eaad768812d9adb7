//! Follows paths through the groups in memory, and enters new names.

use array_core::Result;
use array_core::internal::{bail, ensure, error};

use crate::location::Place;
use crate::object::{Body, Links, ObjectId, ROOT, Target};
use crate::{Handle, Writer};

/// A free place for a link.
pub struct Vacancy<'a> {
    /// The last group on the path that exists.
    group: ObjectId,
    /// The rest of the path: the groups that have to be made, and the link's name.
    rest: &'a [u8],
}

fn names(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/').filter(|name| !matches!(*name, b"" | b"."))
}

impl Writer {
    pub(crate) fn handle(&self, object: ObjectId) -> Handle {
        Handle { writer: self.serial, object }
    }

    fn start(&self, base: Option<&Handle>, path: &[u8]) -> Result<ObjectId> {
        ensure!(base.is_none_or(|base| base.writer == self.serial), InvalidInput, "the handle is of another writer");
        Ok(base.filter(|_| !path.starts_with(b"/")).map_or(ROOT, |base| base.object))
    }

    /// The member of a group, if the group has that name.
    fn member(&self, group: ObjectId, name: &[u8]) -> Result<Option<ObjectId>> {
        let shown = || String::from_utf8_lossy(name);
        let Body::Group(links) = &self.objects[group].body else {
            bail!(InvalidInput, "what comes before \"{}\" is no group", shown());
        };
        match links.get(name) {
            None => Ok(None),
            Some(Target::Hard(object)) => Ok(Some(*object)),
            Some(_) => bail!(InvalidInput, "\"{}\" exists as a soft or external link, which is not followed", shown()),
        }
    }

    pub(crate) fn find(&self, place: Place<'_>) -> Result<ObjectId> {
        let Place::Path { base, path } = place else { bail!(InvalidInput, "`Unnamed` names no object") };
        names(path).try_fold(self.start(base, path)?, |group, name| {
            self.member(group, name)?
                .ok_or_else(|| error!(NotFound, "\"{}\" does not exist", String::from_utf8_lossy(name)))
        })
    }

    /// A place as a path from the root, for an error.
    pub(crate) fn describe(&self, place: Place<'_>) -> String {
        let Place::Path { base, path } = place else { return String::new() };
        let mut names: Vec<_> = names(path).rev().collect();
        let mut object = self.start(base, path).unwrap_or(ROOT);
        while let Some((group, position)) = self.objects[object].first_link
            && let Body::Group(links) = &self.objects[group].body
        {
            names.push(links.name(position));
            object = group;
        }
        names.reverse();
        format!("{}{}", if object == ROOT { "/" } else { "" }, String::from_utf8_lossy(&names.join(&b'/')))
    }

    /// Checks that a link can be made, and changes nothing. `None` is for an object without a name.
    pub(crate) fn vacancy<'a>(&self, place: Place<'a>) -> Result<Option<Vacancy<'a>>> {
        let Place::Path { base, path } = place else { return Ok(None) };
        ensure!(!path.contains(&0), InvalidInput, "a name cannot hold a NUL");
        ensure!(names(path).next().is_some(), InvalidInput, "a new object or link needs a name");
        let (mut group, mut rest) = (self.start(base, path)?, path);
        for name in path.split(|&byte| byte == b'/') {
            if names(name).next().is_some() {
                let Some(member) = self.member(group, name)? else { return Ok(Some(Vacancy { group, rest })) };
                group = member;
            }
            rest = rest.get(name.len() + 1..).unwrap_or_default();
        }
        bail!(InvalidInput, "the name exists already")
    }

    /// The missing groups are made first, so that a new object is younger than the group that lists it.
    pub(crate) fn make_parents<'a>(&mut self, vacancy: Vacancy<'a>) -> (ObjectId, &'a [u8]) {
        let mut names = names(vacancy.rest);
        let first = (vacancy.group, names.next().unwrap_or_default());
        names.fold(first, |(parent, name), next| {
            let group = self.add_group(self.options.tracks_link_order, self.options.tracks_attribute_order);
            self.insert_link(parent, name, Target::Hard(group));
            (group, next)
        })
    }

    pub(crate) fn add_group(&mut self, tracks_link_order: bool, tracks_attribute_order: bool) -> ObjectId {
        let links = Links::new(self.options.format, tracks_link_order);
        self.objects.add(Body::Group(Box::new(links)), tracks_attribute_order)
    }

    /// Makes an object with `add`, and gives it its name.
    pub(crate) fn link_new(
        &mut self,
        vacancy: Option<Vacancy<'_>>,
        add: impl FnOnce(&mut Self) -> ObjectId,
    ) -> ObjectId {
        let entry = vacancy.map(|vacancy| self.make_parents(vacancy));
        let object = add(self);
        entry.into_iter().for_each(|(group, name)| self.insert_link(group, name, Target::Hard(object)));
        object
    }

    pub(crate) fn insert_link(&mut self, group: ObjectId, name: &[u8], target: Target) {
        let Body::Group(links) = &mut self.objects[group].body else { return };
        let object = if let Target::Hard(object) = target { Some(object) } else { None };
        let position = links.insert(name, target);
        if let Some(object) = object {
            self.objects.count_link(object);
            if group < object {
                self.objects[object].first_link.get_or_insert((group, position));
            }
        }
    }
}
