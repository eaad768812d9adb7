//! The writer's calls that make groups and links.

use array_core::Result;
use array_core::internal::error;

use crate::location::OwnedPlace;
use crate::object::{Found, ROOT, Target, Tracking};
use crate::{Handle, Location, Writer};

/// Describes a new group. Made by [`Writer::group`].
///
/// ```
/// let mut out = h5_write::Writer::in_memory();
/// let runs = out.group("2024/runs").track_order(true).create()?;
/// out.dataset((&runs, "first")).write([1, 2, 3])?;
/// # Ok::<(), h5_write::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is made until `create`"]
pub struct GroupBuilder<'a> {
    writer: &'a mut Writer,
    place: OwnedPlace,
    tracking: Tracking,
}

impl GroupBuilder<'_> {
    /// Whether links and attributes keep their creation order. The default is that of the
    /// [`WriteOptions`](crate::WriteOptions).
    pub fn track_order(self, track: bool) -> Self {
        Self { tracking: Tracking { link_order: track, attribute_order: track, ..self.tracking }, ..self }
    }

    /// The same for attributes alone.
    pub fn track_attr_order(self, track: bool) -> Self {
        Self { tracking: Tracking { attribute_order: track, ..self.tracking }, ..self }
    }

    /// Whether it records when it was made. The default is that of the [`WriteOptions`](crate::WriteOptions).
    pub fn track_times(self, track: bool) -> Self {
        Self { tracking: Tracking { times: track, ..self.tracking }, ..self }
    }

    /// Makes the group, and any missing parents.
    ///
    /// # Errors
    /// If the name is invalid or taken.
    pub fn create(self) -> Result<Handle> {
        let Self { writer, place, tracking } = self;
        writer.attempt(place.borrowed(), |writer| {
            let vacancy = writer.vacancy(place.borrowed())?;
            let group = writer.link_new(vacancy, |writer| writer.add_group(tracking))?;
            Ok(writer.make_handle(group, place.borrowed()))
        })
    }
}

impl Writer {
    /// The root group.
    pub fn root(&self) -> Handle {
        Handle { writer: self.serial, object: ROOT, label: self.objects.root_label() }
    }

    /// Starts a new group. That is needed only for an empty one or to choose its options: parents are made on demand.
    pub fn group(&mut self, path: impl Location) -> GroupBuilder<'_> {
        GroupBuilder { place: path.place().to_owned(), tracking: self.tracking, writer: self }
    }

    /// Gives `object` one more name. Cycles are allowed.
    ///
    /// # Errors
    /// If the name is invalid or taken, or there is no such object.
    pub fn hard_link(&mut self, path: impl Location, object: impl Location) -> Result<()> {
        self.add_link(path, |writer| {
            let object = writer.open(object.place())?;
            writer.objects.prepare(object, &mut writer.file.disk)?;
            writer.objects.reserve_address(object, &mut writer.file.disk).map(|_| Target::Hard(Found::Known(object)))
        })
    }

    /// Makes a name that stands for the path `target`, which need not exist.
    ///
    /// # Errors
    /// If the name is invalid or taken, or the target is empty, holds a NUL or is longer than 64 KiB.
    pub fn soft_link(&mut self, path: impl Location, target: impl AsRef<[u8]>) -> Result<()> {
        self.add_link(path, |_| Ok(Target::Soft(target.as_ref().into())))
    }

    /// Makes a name that stands for the path `target` in another file.
    ///
    /// # Errors
    /// As for [`soft_link`](Self::soft_link).
    pub fn external_link(
        &mut self,
        path: impl Location,
        file: impl AsRef<[u8]>,
        target: impl AsRef<[u8]>,
    ) -> Result<()> {
        self.add_link(path, |_| Ok(Target::External(Box::new((file.as_ref().into(), target.as_ref().into())))))
    }

    fn add_link(&mut self, path: impl Location, target: impl FnOnce(&mut Self) -> Result<Target>) -> Result<()> {
        self.attempt(path.place(), |writer| {
            let vacancy = writer.vacancy(path.place())?.ok_or_else(|| error!(InvalidInput, "a link needs a name"))?;
            let target = target(writer)?;
            target.validate()?;
            let (group, name) = writer.make_parents(vacancy)?;
            writer.insert_link(group, name, target)
        })
    }
}
