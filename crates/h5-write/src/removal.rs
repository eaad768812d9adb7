//! The writer's calls that take names away.

use array_core::Result;
use array_core::internal::{Context, ensure, error};

use crate::location::Place;
use crate::object::{Found, Target};
use crate::{Location, Writer};

impl Writer {
    /// Removes a name, as `del` does in h5py. A soft or external link goes itself, and its target stays.
    ///
    /// An object whose last name goes is freed, with all that only it leads to, once no [`Handle`](crate::Handle) has it.
    /// References to it then dangle, as in libhdf5; [`remove_with_scales`](Self::remove_with_scales) sees to those of
    /// dimension scales. The space is used again after the next flush.
    ///
    /// # Errors
    /// If there is no such name.
    pub fn remove(&mut self, path: impl Location) -> Result<()> {
        self.attempt(path.place(), |writer| writer.unlink(path.place()))
    }

    pub(crate) fn unlink(&mut self, place: Place<'_>) -> Result<()> {
        let (group, name, target) = self.find_link(place)?;
        let disk = &mut self.file.disk;
        let group = self.objects.open(group, disk);
        self.objects.change(group, disk)?.links(disk)?.remove(name, disk);
        if let Target::Hard(object) = target {
            self.drop_link_to(object)?;
        }
        Ok(())
    }

    /// Moves a name, within its group or to another, and makes any missing parents. Handles and references to the object
    /// stay valid; soft links keep their text.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.dataset("draft").write([1, 2, 3])?;
    /// out.rename("draft", "2024/final")?;
    /// assert_eq!(out.shape("2024/final")?, [3]);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no name `old`, `new` is invalid or taken, or a group would move into itself.
    pub fn rename(&mut self, old: impl Location, new: impl Location) -> Result<()> {
        self.attempt(old.place(), |writer| {
            let (group, name, target) = writer.find_link(old.place())?;
            if writer
                .find_link(new.place())
                .is_ok_and(|(new_group, new_name, _)| (new_group, new_name) == (group, name))
            {
                return Ok(());
            }
            let vacancy = writer.vacancy(new.place()).context(|| format!("moving it to {}", new.place()))?;
            let vacancy = vacancy.ok_or_else(|| error!(InvalidInput, "a link needs a name"))?;
            let target = match target {
                Target::Hard(object) => {
                    ensure!(!writer.lies_in(new.place(), object)?, InvalidInput, "a group cannot move into itself");
                    let id = writer.objects.open(object, &mut writer.file.disk);
                    writer.objects.reserve_address(id, &mut writer.file.disk)?;
                    Target::Hard(Found::Known(id))
                }
                other => other,
            };
            let group = writer.objects.open(group, &mut writer.file.disk);
            writer.objects.change(group, &mut writer.file.disk)?.links(&writer.file.disk)?;
            let (new_group, new_name) = writer.make_parents(vacancy)?;
            let disk = &mut writer.file.disk;
            writer.objects.change(group, disk)?.links(disk)?.remove(name, disk);
            writer.objects.change(new_group, disk)?.links(disk)?.insert(new_name, target, disk);
            Ok(())
        })
    }
}
