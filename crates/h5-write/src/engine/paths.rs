//! Follows paths through the groups, pending or stored.

use array_core::internal::{bail, ensure, error};
use array_core::{ErrorKind, Limits, Result};
use h5_read::editing::{Groups, Lookup, Member, Step};
use h5_read::path::names;

use super::objects::{Found, Links, Objects, Target};
use super::{Handle, Place, SlotId};
use crate::store::Disk;

const ROOT: Found = Found::Known(SlotId::ROOT);

/// A free place for a link.
pub struct Vacancy<'a> {
    /// The last group on the path that exists.
    pub(super) group: Found,
    /// The rest of the path: the groups that have to be made, and the link's name.
    pub(super) rest: &'a [u8],
}

/// A link that exists.
pub struct Entry<'a> {
    pub group: Found,
    pub name: &'a [u8],
    pub target: Target,
}

/// One look-up, which changes nothing.
pub struct Paths<'a> {
    objects: &'a Objects,
    disk: &'a Disk,
    /// If set, the objects that are passed on the way are added.
    passed: Option<Vec<Found>>,
}

impl Groups for Paths<'_> {
    type Object = Found;
    type Link = Target;

    fn limits(&self) -> &Limits {
        self.disk.readers().limits()
    }

    fn root_of(&self, _: &Found) -> Found {
        ROOT
    }

    fn member(&self, &group: &Found, name: &[u8]) -> Result<Member<Target>> {
        let Self { objects, disk, .. } = self;
        let link = match objects.pending(group) {
            Some(draft) => draft.find_link(name, disk),
            None => Links::find_stored(&disk.snapshot()?.header(objects.placed_address(group))?, name, disk),
        };
        Ok(match link.transpose()? {
            Some(Some(Target::Hard(object))) => Member::Link(Target::Hard(objects.normalize(object))),
            Some(Some(target)) => Member::Link(target),
            Some(None) => Member::Missing,
            None => Member::NoGroup,
        })
    }

    fn step<'l>(&self, _: &Found, name: &[u8], link: &'l Target) -> Result<Step<'l, Found>> {
        match link {
            Target::Hard(object) => Ok(Step::Hard(*object)),
            Target::Soft(path) => Ok(Step::Soft(path)),
            Target::External(to) => Ok(Step::External { file: &to.file, path: &to.path }),
            Target::UserDefined(..) => bail!(Unsupported, "{:?} is a user-defined link", String::from_utf8_lossy(name)),
        }
    }

    fn arrive(&mut self, _: &Found, _: &[u8], object: Found, _: bool) -> Found {
        if let Some(passed) = &mut self.passed {
            passed.push(object);
        }
        object
    }
}

impl<'a> Paths<'a> {
    pub(super) fn new(objects: &'a Objects, disk: &'a Disk) -> Self {
        Self { objects, disk, passed: None }
    }

    fn start(&self, base: Option<&Handle>, path: &[u8]) -> Result<Found> {
        let base = base.map_or(Ok(SlotId::ROOT), |base| self.objects.id_of(base))?;
        Ok(if path.starts_with(b"/") { ROOT } else { Found::Known(base) })
    }

    pub fn find(self, place: Place<'_>) -> Result<Found> {
        match place {
            Place::Path { base, path: [] } => self.start(base, b""),
            Place::Path { base, path } => {
                let start = self.start(base, path)?;
                Lookup::new(self).object(&start, path)
            }
            Place::Viewed(node) => self.objects.viewed(node, self.disk),
            Place::Nowhere => bail!(InvalidInput, "`Unnamed` names no object"),
        }
    }

    /// The last link of a path.
    pub fn find_link(self, place: Place<'_>) -> Result<Entry<'_>> {
        let needs_name = || error!(InvalidInput, "a path that ends in a name is needed");
        let Place::Path { base, path } = place else { return Err(needs_name()) };
        let start = self.start(base, path)?;
        let mut lookup = Lookup::new(self);
        let (group, name) = lookup.parent(&start, path)?;
        let name = name.ok_or_else(needs_name)?;
        Ok(Entry { group, name, target: lookup.link(&group, name)? })
    }

    pub fn has_name(self, place: Place<'_>) -> Result<bool> {
        let Place::Path { base, path } = place else { return self.find(place).map(|_| true) };
        let start = self.start(base, path)?;
        let mut lookup = Lookup::new(self);
        match lookup.parent(&start, path) {
            Ok((group, Some(name))) => Ok(matches!(lookup.groups().member(&group, name)?, Member::Link(_))),
            Ok((_, None)) => Ok(true),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Checks that a link can be made. `None` is for an object without a name.
    pub fn vacancy(self, place: Place<'_>) -> Result<Option<Vacancy<'_>>> {
        find_vacancy(place, &mut Lookup::new(self))
    }

    /// Whether the way to a free name leads through `group`, as far as the path and its handle's own path tell.
    pub fn lies_in(self, place: Place<'_>, group: Found) -> Result<bool> {
        let mut lookup = Lookup::new(Self { passed: Some(Vec::new()), ..self });
        if let Place::Path { base: Some(base), path } = place
            && !path.starts_with(b"/")
        {
            let own = Found::Known(base.object);
            if !lookup.object(&ROOT, &base.label).is_ok_and(|found| found == own) {
                lookup.groups().passed = Some(vec![own]);
            }
        }
        find_vacancy(place, &mut lookup)?;
        Ok(lookup.groups().passed.as_ref().is_some_and(|passed| passed.contains(&group)))
    }
}

fn find_vacancy<'a>(place: Place<'a>, lookup: &mut Lookup<Paths<'_>>) -> Result<Option<Vacancy<'a>>> {
    let (base, path) = match place {
        Place::Path { base, path } => (base, path),
        Place::Viewed(_) => (None, &[][..]),
        Place::Nowhere => return Ok(None),
    };
    ensure!(!path.contains(&0), InvalidInput, "a name cannot hold a NUL");
    ensure!(names(path).next().is_some(), InvalidInput, "a new object or link needs a name");
    let mut group = lookup.groups().start(base, path)?;
    let mut rest = path;
    for name in path.split(|&byte| byte == b'/') {
        let after = rest.get(name.len() + 1..).unwrap_or_default();
        if names(name).next().is_some() {
            group = match lookup.groups().member(&group, name)? {
                Member::Missing => return Ok(Some(Vacancy { group, rest })),
                Member::NoGroup => {
                    bail!(InvalidInput, "what comes before {:?} is no group", String::from_utf8_lossy(name))
                }
                Member::Link(_) if names(after).next().is_none() => break,
                Member::Link(target) => lookup.follow(&group, name, &target)?,
            };
        }
        rest = after;
    }
    bail!(InvalidInput, "the name exists already")
}
