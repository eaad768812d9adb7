//! The objects that the writer knows of: those with pending changes, those that a handle names, and recent ones.
//!
//! All others are only in the file, and are known by the address of their header.

mod attributes;
mod counts;
mod draft;
mod header;
mod links;
mod rollback;

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use array_core::Result;
use array_core::internal::{bail, ensure};
pub use attributes::{Attributes, StoredAttribute, Values, attribute_info};
use counts::Counts;
pub use draft::{Body, Defaults, Draft, Tracking, describe_copies};
use foldhash::HashMap;
use h5_format::Address;
use h5_format::object_header::HeaderFormat;
use h5_read::editing::{Snapshot, ViewOrigin, origin_of};
use h5_read::{Node, Object};
pub use links::{Links, Target, link_info};

use crate::engine::dataset::Dataset;
use crate::engine::{File, Handle, Place, SlotId, Staging};
use crate::store::{Disk, Extent, History, Messages, unless_damaged};

/// What an object with pending changes takes in memory, roughly.
const DRAFT_WEIGHT: usize = 1024;
const SLOT_WEIGHT: usize = 128;
/// When this many objects have been made or loaded, the next staging evicts them.
const MAX_RECENT: usize = 4096;
/// A handle's path serves messages, so only the end of a longer one is kept.
const MAX_LABEL: usize = 1024;

/// An object, which need not be in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    Known(SlotId),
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
    /// Whether it was made without a name, and has had none since.
    is_anonymous: bool,
    /// Whether it was made after the flush that the writer has been rolled back to.
    is_gone: bool,
    draft: Option<Box<Draft>>,
    /// It outlasts a staging, for the sake of its open chunks.
    dataset: Option<Box<Dataset>>,
    counts: Counts,
}

impl Slot {
    fn has_handle(&self) -> bool {
        self.label.as_ref().is_some_and(|label| Arc::strong_count(label) > 1)
    }
}

impl Index<SlotId> for Vec<Slot> {
    type Output = Slot;

    fn index(&self, id: SlotId) -> &Slot {
        &self[id.0]
    }
}

impl IndexMut<SlotId> for Vec<Slot> {
    fn index_mut(&mut self, id: SlotId) -> &mut Slot {
        &mut self[id.0]
    }
}

#[derive(Clone, Copy)]
struct Naming {
    is_nameless: bool,
    is_orphan: bool,
}

#[derive(Default)]
pub struct Objects {
    /// Tells the handles and views of this table from those of other writers.
    serial: u64,
    history: History,
    slots: Vec<Slot>,
    vacant: Vec<SlotId>,
    by_address: HashMap<Address, SlotId>,
    /// The objects with a draft, in the order in which they got it.
    changed: Vec<SlotId>,
    /// Those that have lost their last link, and wait to be freed.
    orphans: BTreeSet<SlotId>,
    /// The groups that were made without a name since the last reference.
    anonymous_groups: Vec<SlotId>,
    /// How many were made or loaded since the last eviction.
    recent: usize,
    /// How many links were dropped since the last staging.
    dropped_links: usize,
    /// What stored objects were at the last flush, if they have lost their last link or got a first one since.
    flushed_naming: HashMap<Address, Naming>,
    /// The datasets of which elements have copies that the next commit brings home.
    overwritten: BTreeSet<Address>,
    /// Datasets that this writer has changed. Those at the lowest addresses are forgotten first.
    written: BTreeSet<Address>,
    /// A buffer for spelling labels.
    label: Vec<u8>,
}

impl Objects {
    pub fn new() -> Self {
        static TABLES: AtomicU64 = AtomicU64::new(0);
        Self { serial: TABLES.fetch_add(1, Ordering::Relaxed), ..Self::default() }
    }

    fn insert(&mut self, slot: Slot, disk: &mut Disk) -> SlotId {
        disk.budget_mut().charge(SLOT_WEIGHT);
        self.recent += 1;
        let id = self.vacant.pop().unwrap_or(SlotId(self.slots.len()));
        if id.0 < self.slots.len() {
            self.slots[id] = slot
        } else {
            self.slots.push(slot)
        }
        id
    }

    /// Makes an object that has no link yet.
    pub fn add(&mut self, draft: Draft, dataset: Option<Dataset>, disk: &mut Disk) -> SlotId {
        let draft = Some(Box::new(draft));
        let dataset = dataset.map(Box::new);
        let id = self.insert(Slot { is_nameless: true, draft, dataset, ..Slot::default() }, disk);
        disk.budget_mut().charge(DRAFT_WEIGHT);
        self.changed.push(id);
        id
    }

    /// Has a new group or dataset without a name freed with its last handle, unless it gets a name or is referred to.
    pub fn note_anonymous(&mut self, id: SlotId) {
        self.slots[id].is_anonymous = true;
        self.orphans.insert(id);
        if self.pending(Found::Known(id)).is_some_and(Draft::has_links) {
            self.anonymous_groups.push(id);
        }
    }

    /// Keeps an anonymous object that a reference leads to, and any anonymous group that it may lie in.
    pub fn note_reference(&mut self, target: SlotId) {
        for id in self.anonymous_groups.drain(..).chain([target]) {
            if self.slots[id].is_anonymous {
                self.orphans.remove(&id);
            }
        }
    }

    /// Makes the two ways to name one object equal.
    pub fn normalize(&self, object: Found) -> Found {
        match object {
            Found::Stored(address) => self.by_address.get(&address).map_or(object, |&id| Found::Known(id)),
            known => known,
        }
    }

    /// Enters an object into the table. Nothing is read yet.
    pub fn open(&mut self, object: Found, disk: &mut Disk) -> SlotId {
        match self.normalize(object) {
            Found::Known(id) => id,
            Found::Stored(address) => {
                let id = self.insert(Slot { address: Some(address), ..Slot::default() }, disk);
                self.by_address.insert(address, id);
                id
            }
        }
    }

    /// The address of an object that has been staged, or whose address was reserved.
    pub fn placed_address(&self, object: Found) -> Address {
        match object {
            Found::Known(id) => self.slots[id].address.expect("the object is staged or has a reserved address"),
            Found::Stored(address) => address,
        }
    }

    /// The address that the object has or will have.
    pub fn reserve_address(&mut self, id: SlotId, disk: &mut Disk) -> Result<Address> {
        if let Slot { address: address @ None, draft: Some(draft), .. } = &mut self.slots[id] {
            self.by_address.insert(*address.insert(draft.header.reserve(disk)?), id);
        }
        Ok(self.placed_address(Found::Known(id)))
    }

    /// `place` is where the object was found or made. The first one gives the path that all of its handles show.
    pub fn handle(&mut self, object: SlotId, place: Place<'_>) -> Handle {
        let label = self.slots[object].label.get_or_insert_with(|| {
            self.label.clear();
            place.spell(&mut self.label);
            if self.label.len() > MAX_LABEL {
                self.label.splice(..self.label.len() - MAX_LABEL, *b"...");
            }
            Arc::from(&self.label[..])
        });
        Handle { writer: self.serial, object, label: label.clone() }
    }

    pub fn root(&self) -> Handle {
        let label = self.slots[SlotId::ROOT].label.clone().unwrap_or_default();
        Handle { writer: self.serial, object: SlotId::ROOT, label }
    }

    pub fn id_of(&self, handle: &Handle) -> Result<SlotId> {
        ensure!(handle.writer == self.serial, InvalidInput, "the handle is of another writer");
        ensure!(
            !self.slots[handle.object].is_gone,
            NotFound,
            "the object was made after the flush that was rolled back to"
        );
        Ok(handle.object)
    }

    /// The object that a view shows.
    pub fn viewed(&self, node: &Node, disk: &Disk) -> Result<Found> {
        let Some(ViewOrigin { time, .. }) = origin_of(node).filter(|origin| origin.writer == self.serial) else {
            bail!(InvalidInput, "the object is not from a view of this writer")
        };
        let address = Address(node.id().address());
        // A reference can lead a new view to what is left of an object that was removed before it.
        let is_free = disk.space().is_unused(Extent::new(address, 1));
        ensure!(!is_free && !self.history.was_freed_since(address, time), NotFound, "the object has been removed");
        Ok(self.normalize(Found::Stored(address)))
    }

    /// The whole file as it was last staged. Views share one until something changes, and so share what it has cached.
    pub fn latest_view(&mut self, disk: &Disk) -> Result<Snapshot> {
        self.history.latest_view(self.serial, disk).map(|latest| latest.snapshot.clone())
    }

    /// An object of the latest view.
    pub fn latest_view_of(&mut self, object: Found, path: Option<Vec<u8>>, disk: &Disk) -> Result<Object> {
        let address = self.placed_address(object);
        self.history.latest_view(self.serial, disk)?.object(address, path)
    }

    pub fn has_views(&mut self) -> bool {
        self.history.has_views()
    }

    pub fn is_nameless(&self, id: SlotId) -> bool {
        self.slots[id].is_nameless
    }

    /// Whether an object has never been staged.
    pub fn is_new(&self, object: Found) -> bool {
        self.pending(object).is_some_and(|draft| draft.header.stored().is_none())
    }

    /// Whether the file has all of an object, as a flush would store it.
    pub fn is_settled(&self, object: Found) -> bool {
        let object = self.normalize(object);
        self.pending(object).is_none() && !self.loaded_dataset(object).is_some_and(Dataset::holds_chunks)
    }

    /// The object as the file has it. `None` for a new one.
    pub fn stored(&self, object: Found, disk: &Disk) -> Result<Option<Object>> {
        if self.is_new(object) {
            return Ok(None);
        }
        disk.object(self.placed_address(object), None).map(Some)
    }

    pub fn find_attribute(&self, object: Found, name: &[u8], disk: &Disk) -> Result<Option<StoredAttribute>> {
        match self.pending(object) {
            Some(draft) => draft.find_attribute(name, disk),
            None => Attributes::load(&disk.snapshot()?.header(self.placed_address(object))?, disk)?.find(name, disk),
        }
    }

    /// The attributes of an object that are pending or in its header.
    pub fn attributes_at_hand(&self, object: Found, disk: &Disk) -> Result<Vec<StoredAttribute>> {
        match self.pending(object).and_then(Draft::pending_attributes) {
            Some(attributes) => Ok(attributes.at_hand().cloned().collect()),
            None if self.is_new(object) => Ok(Vec::new()),
            None => disk.snapshot()?.compact_attributes(&disk.snapshot()?.header(self.placed_address(object))?),
        }
    }

    pub fn pending(&self, object: Found) -> Option<&Draft> {
        let Found::Known(id) = object else { return None };
        self.slots[id].draft.as_deref()
    }

    pub fn loaded_dataset(&self, object: Found) -> Option<&Dataset> {
        let Found::Known(id) = object else { return None };
        self.slots[id].dataset.as_deref()
    }

    /// Only for changes that the file never learns of, such as dropping chunks from the cache that are stored already.
    pub fn loaded_dataset_mut(&mut self, id: SlotId) -> Option<&mut Dataset> {
        self.slots[id].dataset.as_deref_mut()
    }

    /// An object's draft, for a change that leaves its views valid.
    fn draft(&mut self, id: SlotId, disk: &mut Disk) -> Result<&mut Draft> {
        let draft = match self.slots[id].draft.take() {
            Some(draft) => draft,
            None => {
                let header = disk.snapshot()?.header(self.placed_address(Found::Known(id)))?;
                disk.budget_mut().charge(DRAFT_WEIGHT + header.weight());
                let draft = Draft::load(header, self.slots[id].is_nameless, disk)?;
                self.changed.push(id);
                Box::new(draft)
            }
        };
        Ok(self.slots[id].draft.insert(draft))
    }

    /// Reads an object's header, so that the next change to it cannot fail for that reason.
    pub fn prepare(&mut self, id: SlotId, disk: &mut Disk) -> Result<()> {
        self.draft(id, disk).map(drop)
    }

    pub fn change(&mut self, id: SlotId, disk: &mut Disk) -> Result<&mut Draft> {
        if let Some(address) = self.slots[id].address {
            self.history.note_change(address);
        }
        self.slots[id].counts.forget_attributes();
        self.draft(id, disk)
    }

    pub fn change_dataset(&mut self, id: SlotId, file: &mut File) -> Result<&mut Dataset> {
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
    pub fn count_link(&mut self, id: SlotId, disk: &mut Disk) -> Result<()> {
        let links = &mut self.draft(id, disk)?.header.links;
        ensure!(*links < u32::MAX, Limit, "an object cannot have more than {links} links");
        *links += 1;
        if self.slots[id].is_nameless {
            self.note_naming(id, disk);
            self.slots[id].is_nameless = false;
            self.slots[id].is_anonymous = false;
            self.orphans.remove(&id);
        }
        Ok(())
    }

    /// Notes one link less. An object whose header cannot be changed stays as it is.
    pub fn drop_link_to(&mut self, object: Found, disk: &mut Disk) -> Result<SlotId> {
        self.dropped_links += 1;
        let id = self.open(object, disk);
        let Some(draft) = unless_damaged(self.draft(id, disk))? else { return Ok(id) };
        // The superblock is one of the root's links.
        draft.header.links = draft.header.links.saturating_sub(1).max((id == SlotId::ROOT).into());
        if draft.header.links == 0 {
            // Other writers do not count the users of a committed datatype, so one may have some left.
            let may_be_freed = !draft.is_datatype();
            self.note_naming(id, disk);
            if may_be_freed {
                self.orphans.insert(id);
            }
            self.slots[id].is_nameless = true;
        }
        Ok(id)
    }

    pub fn dropped_links(&self) -> usize {
        self.dropped_links
    }

    /// Whether an object has lost its last link, and nothing can give it another.
    pub fn can_be_freed(&self, id: SlotId, disk: &Disk) -> bool {
        self.orphans.contains(&id) && (disk.is_finishing() || !self.slots[id].has_handle())
    }

    pub fn orphans(&self) -> impl Iterator<Item = SlotId> {
        self.orphans.iter().copied()
    }

    /// Takes out an object whose space is about to be freed, and returns its address.
    pub fn remove(&mut self, id: SlotId) -> Address {
        let address = self.placed_address(Found::Known(id));
        self.history.note_release(address);
        self.flushed_naming.remove(&address);
        self.overwritten.remove(&address);
        self.written.remove(&address);
        self.forget(id);
        address
    }

    /// Takes an object out of the table, with its pending changes.
    fn forget(&mut self, id: SlotId) {
        let Slot { address, .. } = std::mem::take(&mut self.slots[id]);
        address.map(|address| self.by_address.remove(&address));
        self.orphans.remove(&id);
        self.vacant.push(id);
    }

    pub fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Writes the objects that have changed. Lists the datasets among them that hold chunks back.
    pub fn stage(&mut self, staging: Staging, disk: &mut Disk) -> Result<Vec<SlotId>> {
        self.history.forget_latest_view();
        let is_group = |&id: &SlotId| self.pending(Found::Known(id)).is_some_and(Draft::has_links);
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
            let is_needed_again = !disk.is_finishing() || !self.orphans.is_empty();
            if self.slots[id].address.replace(address).is_none() && is_needed_again {
                self.by_address.insert(address, id);
            }
            if let Some(dataset) = &dataset {
                self.note_written(address, dataset, disk);
            }
            // Dropping it now lets the allocator reuse its memory for the next ones.
            self.slots[id].dataset = dataset.filter(|dataset| !disk.is_finishing() || dataset.holds_chunks());
        }
        disk.set_root(self.placed_address(Found::Known(SlotId::ROOT)));
        Ok(holding)
    }

    fn note_written(&mut self, address: Address, dataset: &Dataset, disk: &Disk) {
        if dataset.has_copies(disk) {
            self.overwritten.insert(address);
        }
        // A new file that is written in one go has no holes to move elements into.
        if !disk.is_unpublished()
            || !disk.is_finishing()
            || disk.space().released_bytes() > 0
            || !self.orphans.is_empty()
        {
            self.written.insert(address);
        }
        if self.written.len() > MAX_RECENT {
            self.written.pop_first();
        }
    }

    pub fn overwritten(&self) -> impl Iterator<Item = Address> {
        self.overwritten.iter().copied()
    }

    pub fn written(&self) -> impl Iterator<Item = Address> {
        self.written.iter().copied()
    }

    /// Follows a staging. Drops what can be read from the file again, if that has become much.
    pub fn evict(&mut self, disk: &Disk) {
        self.dropped_links = 0;
        if self.recent < MAX_RECENT.min(disk.budget().room_for(DRAFT_WEIGHT)) && !disk.is_finishing() {
            return;
        }
        self.recent = 0;
        for id in (0..self.slots.len()).map(SlotId) {
            let slot = &mut self.slots[id];
            slot.dataset.take_if(|dataset| !dataset.holds_chunks());
            let is_idle = (slot.address.is_some() || slot.is_gone) && slot.dataset.is_none() && !slot.has_handle();
            if is_idle && id != SlotId::ROOT && !disk.is_finishing() {
                self.forget(id);
            }
        }
    }
}
