//! How many links and attributes an object has, without staging it or listing them for each question.

use array_core::Result;
use array_core::internal::{bail, ensure};

use super::{Attributes, Body, Draft, Found, Objects};
use crate::engine::SlotId;
use crate::store::Disk;

/// What has been counted of one object.
#[derive(Default)]
pub struct Counts {
    /// Kept up to date once it is known, since only a listing tells how many names a symbol table has.
    links: Option<usize>,
    /// Known until the object changes.
    attributes: Option<usize>,
}

impl Counts {
    pub fn forget_attributes(&mut self) {
        self.attributes = None;
    }
}

impl Objects {
    pub fn count_members(&mut self, group: SlotId, disk: &Disk) -> Result<usize> {
        if let Some(count) = self.slots[group].counts.links {
            return Ok(count);
        }
        let count_stored = || {
            let snapshot = disk.snapshot()?;
            let header = snapshot.header(self.placed_address(Found::Known(group)))?;
            ensure!(header.is_group(), InvalidInput, "the object is no group");
            Ok(snapshot.links(&header)?.len())
        };
        let count = match self.pending(Found::Known(group)) {
            Some(Draft { body: Body::Group(links), .. }) => links.count(count_stored)?,
            _ if self.is_new(Found::Known(group)) => bail!(InvalidInput, "the object is no group"),
            _ => count_stored()?,
        };
        Ok(*self.slots[group].counts.links.insert(count))
    }

    /// Follows the insertion of a link into a group, or with -1 a removal.
    pub fn note_members(&mut self, group: SlotId, change: isize) {
        if let Some(count) = &mut self.slots[group].counts.links {
            *count = count.saturating_add_signed(change);
        }
    }

    pub fn count_attributes(&mut self, id: SlotId, disk: &Disk) -> Result<usize> {
        if let Some(count) = self.slots[id].counts.attributes {
            return Ok(count);
        }
        let object = Found::Known(id);
        let count = match self.pending(object).and_then(Draft::pending_attributes) {
            Some(attributes) => attributes.count(disk)?,
            None if self.is_new(object) => 0,
            None => Attributes::load(&disk.snapshot()?.header(self.placed_address(object))?, disk)?.count(disk)?,
        };
        Ok(*self.slots[id].counts.attributes.insert(count))
    }
}
