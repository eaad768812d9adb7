//! The objects that the writer knows of: those with pending changes, those that a handle names, and recent ones.
//!
//! All others are only in the file, and are known by the address of their header.

mod attributes;
mod draft;
mod header;
mod inventory;
mod links;

use std::collections::BTreeSet;
use std::sync::Arc;

use array_core::Result;
use array_core::internal::{bail, ensure};
pub use attributes::{Attributes, StoredAttribute};
pub use draft::{Body, Draft, Staging, Tracking};
use foldhash::HashMap;
use h5_format::Address;
use h5_format::object_header::HeaderFormat;
pub use header::link_count;
pub use inventory::Inventory;
pub use links::{Links, Target};

use crate::dataset::Dataset;
use crate::file::{Disk, File, History, Messages, unless_damaged};

/// A position in the table of [`Objects`]. It stays valid until the next staging, or as long as a handle has it.
pub type ObjectId = usize;

pub const ROOT: ObjectId = 0;

/// What an object with pending changes takes in memory, roughly.
const DRAFT_WEIGHT: usize = 1024;
const SLOT_WEIGHT: usize = 128;
/// When this many objects have been made or loaded, the next staging evicts them.
const MAX_RECENT: usize = 4096;

/// An object, which need not be in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    Known(ObjectId),
    Stored(Address),
}

#[derive(Default)]
struct Slot {
    /// `None` until a new object is staged, or something has to point to it.
    address: Option<Address>,
    /// The path for errors. The object's handles share it, and so its count tells whether there are any.
    label: Option<Arc<[u8]>>,
    /// Whether no link leads to it. A header cannot say so, since libhdf5 would take it for a deleted one.
    is_nameless: bool,
    draft: Option<Box<Draft>>,
    /// It outlasts a staging, for the sake of its open chunks.
    dataset: Option<Box<Dataset>>,
}

impl Slot {
    fn has_handle(&self) -> bool {
        self.label.as_ref().is_some_and(|label| Arc::strong_count(label) > 1)
    }
}

#[derive(Default)]
pub struct Objects {
    pub history: History,
    slots: Vec<Slot>,
    vacant: Vec<ObjectId>,
    by_address: HashMap<Address, ObjectId>,
    /// The objects with a draft, in the order in which they got it.
    changed: Vec<ObjectId>,
    /// Those that have lost their last link, and wait to be freed.
    orphans: BTreeSet<ObjectId>,
    recent: usize,
}

impl Objects {
    fn insert(&mut self, slot: Slot, disk: &mut Disk) -> ObjectId {
        disk.pending_bytes += SLOT_WEIGHT;
        self.recent += 1;
        let id = self.vacant.pop().unwrap_or(self.slots.len());
        if id < self.slots.len() {
            self.slots[id] = slot
        } else {
            self.slots.push(slot)
        }
        id
    }

    /// Makes an object that has no link yet.
    pub fn add(&mut self, draft: Draft, dataset: Option<Dataset>, disk: &mut Disk) -> ObjectId {
        let draft = Some(Box::new(draft));
        let dataset = dataset.map(Box::new);
        let id = self.insert(Slot { is_nameless: true, draft, dataset, ..Slot::default() }, disk);
        disk.pending_bytes += DRAFT_WEIGHT;
        self.changed.push(id);
        id
    }

    /// Makes the two ways to name one object equal.
    pub fn normalize(&self, object: Found) -> Found {
        match object {
            Found::Stored(address) => self.by_address.get(&address).map_or(object, |&id| Found::Known(id)),
            known => known,
        }
    }

    /// Enters an object into the table. Nothing is read yet.
    pub fn open(&mut self, object: Found, disk: &mut Disk) -> ObjectId {
        match self.normalize(object) {
            Found::Known(id) => id,
            Found::Stored(address) => {
                let id = self.insert(Slot { address: Some(address), ..Slot::default() }, disk);
                self.by_address.insert(address, id);
                id
            }
        }
    }

    /// Every object without a draft has one.
    pub fn address(&self, object: Found) -> Option<Address> {
        match object {
            Found::Known(id) => self.slots[id].address,
            Found::Stored(address) => Some(address),
        }
    }

    pub fn placed_address(&self, object: Found) -> Address {
        self.address(object).expect("an object has an address once it is staged or linked a second time")
    }

    /// The address that the object has or will have.
    pub fn reserve_address(&mut self, id: ObjectId, disk: &mut Disk) -> Result<Address> {
        if let Slot { address: address @ None, draft: Some(draft), .. } = &mut self.slots[id] {
            self.by_address.insert(*address.insert(draft.header.reserve(disk)?), id);
        }
        Ok(self.placed_address(Found::Known(id)))
    }

    /// What a new handle of the object holds.
    pub fn label(&mut self, id: ObjectId, path: impl FnOnce() -> Arc<[u8]>) -> Arc<[u8]> {
        self.slots[id].label.get_or_insert_with(path).clone()
    }

    pub fn root_label(&self) -> Arc<[u8]> {
        self.slots[ROOT].label.clone().unwrap_or_default()
    }

    pub fn pending(&self, object: Found) -> Option<&Draft> {
        let Found::Known(id) = object else { return None };
        self.slots[id].draft.as_deref()
    }

    pub fn loaded_dataset(&self, object: Found) -> Option<&Dataset> {
        let Found::Known(id) = object else { return None };
        self.slots[id].dataset.as_deref()
    }

    /// For what the file never learns of, such as dropping chunks from the cache that are stored already.
    pub fn loaded_dataset_mut(&mut self, id: ObjectId) -> Option<&mut Dataset> {
        self.slots[id].dataset.as_deref_mut()
    }

    /// For a change that leaves the object's views valid.
    fn draft(&mut self, id: ObjectId, disk: &mut Disk) -> Result<&mut Draft> {
        let draft = match self.slots[id].draft.take() {
            Some(draft) => draft,
            None => {
                let header = disk.snapshot()?.header(self.placed_address(Found::Known(id)))?;
                disk.pending_bytes += DRAFT_WEIGHT + header.weight();
                let draft = Draft::load(header, self.slots[id].is_nameless, disk)?;
                self.changed.push(id);
                Box::new(draft)
            }
        };
        Ok(self.slots[id].draft.insert(draft))
    }

    /// Reads an object's header, so that the next change to it cannot fail for that reason.
    pub fn prepare(&mut self, id: ObjectId, disk: &mut Disk) -> Result<()> {
        self.draft(id, disk).map(drop)
    }

    pub fn change(&mut self, id: ObjectId, disk: &mut Disk) -> Result<&mut Draft> {
        if let Some(address) = self.slots[id].address {
            self.history.note_change(address);
        }
        self.draft(id, disk)
    }

    pub fn change_dataset(&mut self, id: ObjectId, file: &mut File) -> Result<&mut Dataset> {
        self.change(id, &mut file.disk)?;
        let Slot { draft: Some(draft), dataset, .. } = &mut self.slots[id] else { bail!(InvalidInput, "no draft") };
        let loaded = match dataset.take() {
            Some(loaded) => loaded,
            None => {
                let header = draft.header.stored().filter(|header| header.is_dataset());
                let Some(header) = header else { bail!(InvalidInput, "the object is no dataset") };
                self.recent += 1;
                Box::new(Dataset::load(header, file)?)
            }
        };
        draft.begin_dataset_change(&loaded, &file.disk);
        Ok(dataset.insert(loaded))
    }

    /// Notes one more hard link to an object, or one more use of a committed datatype.
    pub fn count_link(&mut self, id: ObjectId, disk: &mut Disk) -> Result<()> {
        let links = &mut self.draft(id, disk)?.header.links;
        ensure!(*links < u32::MAX, Limit, "an object cannot have more than {links} links");
        *links += 1;
        if std::mem::take(&mut self.slots[id].is_nameless) {
            self.orphans.remove(&id);
        }
        Ok(())
    }

    /// Notes one link less. An object whose header cannot be changed stays as it is.
    pub fn uncount_link(&mut self, id: ObjectId, disk: &mut Disk) -> Result<()> {
        let Some(draft) = unless_damaged(self.draft(id, disk))? else { return Ok(()) };
        // The superblock is one of the root's links.
        draft.header.links = draft.header.links.saturating_sub(1).max((id == ROOT).into());
        if draft.header.links == 0 {
            // Other writers do not count the users of a committed datatype, so one may have some left.
            if !draft.is_datatype() {
                self.orphans.insert(id);
            }
            self.slots[id].is_nameless = true;
        }
        Ok(())
    }

    /// Whether an object has lost its last link, and nothing can give it another.
    pub fn can_be_freed(&self, id: ObjectId, disk: &Disk) -> bool {
        self.orphans.contains(&id) && (disk.is_finishing || !self.slots[id].has_handle())
    }

    pub fn orphans(&self) -> impl Iterator<Item = ObjectId> {
        self.orphans.iter().copied()
    }

    /// Takes an object out of the table, with its pending changes.
    pub fn forget(&mut self, id: ObjectId, disk: &mut Disk) -> Result<()> {
        let Slot { address, dataset, .. } = std::mem::take(&mut self.slots[id]);
        address.map(|address| self.by_address.remove(&address));
        self.orphans.remove(&id);
        self.vacant.push(id);
        dataset.map_or(Ok(()), |mut dataset| dataset.release_spare(disk))
    }

    pub fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Writes the objects that have changed. Lists the datasets among them that hold chunks back.
    pub fn stage(&mut self, staging: Staging, disk: &mut Disk) -> Result<Vec<ObjectId>> {
        let is_group = |&id: &ObjectId| self.pending(Found::Known(id)).is_some_and(Draft::has_links);
        let (groups, others): (Vec<_>, Vec<_>) = self.changed.iter().copied().partition(is_group);
        self.changed.clear();
        let mut messages = Messages::new(HeaderFormat::V1, disk.sizes());
        let mut holding = Vec::new();
        // A group needs the addresses of its members. Those that have none yet were made in it, and so after it.
        for id in others.into_iter().chain(groups.into_iter().rev()) {
            let Some(draft) = self.slots[id].draft.take() else { continue };
            let mut dataset = self.slots[id].dataset.take();
            holding.extend(dataset.as_ref().is_some_and(|dataset| dataset.holds_chunks()).then_some(id));
            let address_of = |member| self.placed_address(member);
            let address = draft.stage(dataset.as_deref_mut(), staging, &address_of, &mut messages, disk)?;
            let is_needed_again = !disk.is_finishing || !self.orphans.is_empty();
            if self.slots[id].address.replace(address).is_none() && is_needed_again {
                self.by_address.insert(address, id);
            }
            self.slots[id].dataset = dataset;
        }
        disk.superblock.root = self.placed_address(Found::Known(ROOT));
        Ok(holding)
    }

    /// Follows a staging. Drops what can be read from the file again, if that has become much.
    pub fn evict(&mut self, disk: &mut Disk) -> Result<()> {
        if self.recent < MAX_RECENT.min(disk.pending_budget / DRAFT_WEIGHT) && !disk.is_finishing {
            return Ok(());
        }
        self.recent = 0;
        for id in 0..self.slots.len() {
            let slot = &mut self.slots[id];
            if let Some(mut dataset) = slot.dataset.take_if(|dataset| !dataset.holds_chunks()) {
                dataset.release_spare(disk)?;
            }
            let is_idle = slot.address.is_some() && slot.dataset.is_none() && !slot.has_handle();
            if is_idle && id != ROOT && !disk.is_finishing {
                self.forget(id, disk)?;
            }
        }
        Ok(())
    }
}
