//! Makes, moves and removes names, and the objects that are made with them.

use array_core::Result;
use array_core::internal::{Context, ensure, error};
use h5_read::path::names;

use super::dataset::Dataset;
use super::objects::{Defaults, Draft, Found, Links, Objects, Target, Tracking};
use super::paths::{Entry, Paths, Vacancy};
use super::{Handle, Place, SlotId};
use crate::store::Disk;

pub struct LinkEditor<'a> {
    objects: &'a mut Objects,
    disk: &'a mut Disk,
    /// The groups that are made on demand take these.
    defaults: Defaults,
}

impl<'a> LinkEditor<'a> {
    pub(super) fn new(objects: &'a mut Objects, disk: &'a mut Disk, defaults: Defaults) -> Self {
        Self { objects, disk, defaults }
    }

    pub fn create_group(&mut self, place: Place<'_>, tracking: Tracking) -> Result<Handle> {
        let vacancy = self.paths().vacancy(place)?;
        let group = self.create(vacancy, Draft::group(self.defaults.format, tracking), None)?;
        Ok(self.objects.handle(group, place))
    }

    /// Makes an object and any missing parents. Its group gets a draft before it does, which staging relies on.
    pub(super) fn create(
        &mut self,
        vacancy: Option<Vacancy<'_>>,
        draft: Draft,
        dataset: Option<Dataset>,
    ) -> Result<SlotId> {
        let entry = vacancy.map(|vacancy| self.make_parents(vacancy)).transpose()?;
        let is_datatype = draft.is_datatype();
        let object = self.objects.add(draft, dataset, self.disk);
        match entry {
            Some((group, name)) => self.insert(group, name, Target::Hard(Found::Known(object)))?,
            None if is_datatype => {}
            None => self.objects.note_anonymous(object),
        }
        Ok(object)
    }

    pub fn hard_link(&mut self, place: Place<'_>, object: Place<'_>) -> Result<()> {
        let vacancy = self.named_vacancy(place)?;
        let object = self.objects.open(self.paths().find(object)?, self.disk);
        self.objects.prepare(object, self.disk)?;
        self.objects.reserve_address(object, self.disk)?;
        let (group, name) = self.make_parents(vacancy)?;
        self.insert(group, name, Target::Hard(Found::Known(object)))
    }

    /// Makes a soft or an external link.
    pub fn symbolic_link(&mut self, place: Place<'_>, target: Target) -> Result<()> {
        let vacancy = self.named_vacancy(place)?;
        target.validate()?;
        let (group, name) = self.make_parents(vacancy)?;
        self.insert(group, name, target)
    }

    pub fn remove(&mut self, place: Place<'_>) -> Result<()> {
        if let Place::Path { base: Some(handle), path: [] } = place
            && let id = self.objects.id_of(handle)?
            && self.objects.is_nameless(id)
        {
            return self.objects.drop_link_to(Found::Known(id), self.disk).map(drop);
        }
        let Entry { group, name, target } = self.paths().find_link(place)?;
        let group = self.objects.open(group, self.disk);
        self.prepare(group)?;
        if let Target::Hard(object) = target {
            self.objects.drop_link_to(object, self.disk)?;
        }
        self.take_name(group, name)
    }

    pub fn rename(&mut self, old: Place<'_>, new: Place<'_>) -> Result<()> {
        let Entry { group, name, mut target } = self.paths().find_link(old)?;
        if self.paths().find_link(new).is_ok_and(|taken| taken.group == group && taken.name == name) {
            return Ok(());
        }
        let vacancy = self.named_vacancy(new).context(|| format!("moving it to {new}"))?;
        if let Target::Hard(object) = target {
            ensure!(!self.paths().lies_in(new, object)?, InvalidInput, "a group cannot move into itself");
            let id = self.objects.open(object, self.disk);
            self.objects.reserve_address(id, self.disk)?;
            target = Target::Hard(Found::Known(id));
        }
        let group = self.objects.open(group, self.disk);
        self.prepare(group)?;
        let (new_group, new_name) = self.make_parents(vacancy)?;
        self.take_name(group, name)?;
        self.add_name(new_group, new_name, target)
    }

    fn paths(&self) -> Paths<'_> {
        Paths::new(self.objects, self.disk)
    }

    fn named_vacancy<'p>(&self, place: Place<'p>) -> Result<Vacancy<'p>> {
        self.paths().vacancy(place)?.ok_or_else(|| error!(InvalidInput, "a link needs a name"))
    }

    /// Makes the missing groups. Returns the last, which is ready for a change, and the name that it is to get.
    fn make_parents<'p>(&mut self, vacancy: Vacancy<'p>) -> Result<(SlotId, &'p [u8])> {
        let mut names = names(vacancy.rest);
        let first = self.objects.open(vacancy.group, self.disk);
        self.prepare(first)?;
        let name = names.next().unwrap_or_default();
        names.try_fold((first, name), |(parent, name), next| {
            let group = self.objects.add(Draft::group(self.defaults.format, self.defaults.tracking), None, self.disk);
            self.insert(parent, name, Target::Hard(Found::Known(group))).map(|()| (group, next))
        })
    }

    fn insert(&mut self, group: SlotId, name: &[u8], target: Target) -> Result<()> {
        if let Target::Hard(Found::Known(object)) = target {
            self.objects.count_link(object, self.disk)?;
        }
        self.add_name(group, name, target)
    }

    fn add_name(&mut self, group: SlotId, name: &[u8], target: Target) -> Result<()> {
        self.change(group, |links, disk| links.insert(name, target, disk))?;
        self.objects.note_members(group, 1);
        Ok(())
    }

    fn take_name(&mut self, group: SlotId, name: &[u8]) -> Result<()> {
        self.change(group, |links, disk| links.remove(name, disk))?;
        self.objects.note_members(group, -1);
        Ok(())
    }

    /// Loads a group's links, so that the next change to them cannot fail.
    fn prepare(&mut self, group: SlotId) -> Result<()> {
        self.change(group, |_, _| ())
    }

    fn change(&mut self, group: SlotId, change: impl FnOnce(&mut Links, &mut Disk)) -> Result<()> {
        change(self.objects.change(group, self.disk)?.links(self.disk)?, self.disk);
        Ok(())
    }
}
