//! The engine's state, and the order in which it is staged and committed.

use std::io::ErrorKind::{QuotaExceeded, StorageFull};

use array_core::internal::{Context, Referent, ensure};
use array_core::{ErrorKind, Reference, Result};
use h5_format::Address;
use h5_read::Object;
use h5_read::editing::Snapshot;

use super::attribute_editor::{AttributeEditor, Buffers};
use super::cache_account::CacheAccount;
use super::dataset_editor::DatasetEditor;
use super::link_editor::LinkEditor;
use super::objects::{Defaults, Draft, Found, Objects, describe_copies};
use super::paths::Paths;
use super::scales::ScaleLists;
use super::types::Types;
use super::{File, Handle, ObjectKind, Outline, Place, SlotId, Staging, audit, compaction, freeing, missing_values};
use crate::store::{Disk, Format, Journal, Locality, Reservation};

/// Removed objects are freed in batches: after so many removals, or once this many bytes have been allocated.
const MAX_REMOVALS: usize = 4096;
const MAX_ALLOCATED_BYTES: u64 = 8 << 20;

pub struct Engine {
    defaults: Defaults,
    file: File,
    journal: Journal,
    objects: Objects,
    types: Types,
    scale_lists: ScaleLists,
    cache: CacheAccount,
    buffers: Buffers,
    /// The bytes that had been allocated by the end of the last staging.
    allocated_at_staging: u64,
    /// Whether anything was staged since the last flush.
    has_unflushed_changes: bool,
    has_flushed: bool,
}

impl Engine {
    /// A file without a root gets one.
    pub fn new(disk: Disk, journal: Journal, defaults: Defaults) -> Result<Self> {
        let mut engine = Self {
            defaults,
            types: Types::new(defaults.format.generation(), disk.sizes()),
            file: File::new(disk, journal.has_shared_messages()),
            journal,
            objects: Objects::new(),
            scale_lists: ScaleLists::default(),
            cache: CacheAccount::default(),
            buffers: Buffers::default(),
            allocated_at_staging: 0,
            has_unflushed_changes: false,
            has_flushed: false,
        };
        let disk = &mut engine.file.disk;
        if disk.has_root() {
            engine.objects.open(Found::Stored(disk.superblock().root), disk);
            engine.find_heap_room_if_scarce()?;
        } else {
            engine.objects.add(Draft::group(defaults.format, defaults.tracking), None, disk);
            engine.objects.count_link(SlotId::ROOT, disk)?;
        }
        engine.handle(SlotId::ROOT, Place::Path { base: None, path: b"/" });
        Ok(engine)
    }

    /// Two bytes of address allow 64 KiB, which a new heap collection for each edit would soon use up. So small a file is
    /// quick to search for those that it has.
    fn find_heap_room_if_scarce(&mut self) -> Result<()> {
        if self.file.disk.sizes().offset > 2 {
            return Ok(());
        }
        let (_, collections) = audit::reachable_blocks(&mut self.file).unwrap_or_default();
        collections.into_iter().try_for_each(|address| self.file.heap.use_room_in(address, &self.file.disk))
    }

    pub fn defaults(&self) -> Defaults {
        self.defaults
    }

    pub fn disk(&self) -> &Disk {
        &self.file.disk
    }

    pub fn objects(&self) -> &Objects {
        &self.objects
    }

    pub fn paths(&self) -> Paths<'_> {
        Paths::new(&self.objects, &self.file.disk)
    }

    pub fn links(&mut self) -> LinkEditor<'_> {
        LinkEditor::new(&mut self.objects, &mut self.file.disk, self.defaults)
    }

    pub fn attributes(&mut self) -> AttributeEditor<'_> {
        AttributeEditor::new(&mut self.objects, &mut self.file, &mut self.types, &mut self.buffers)
    }

    pub fn datasets(&mut self) -> DatasetEditor<'_> {
        let Self { objects, file, types, cache, defaults, .. } = self;
        DatasetEditor { objects, file, types, cache, defaults: *defaults }
    }

    pub(super) fn scale_lists(&mut self) -> &mut ScaleLists {
        &mut self.scale_lists
    }

    /// Enters an object into the table.
    pub(super) fn enter(&mut self, object: Found) -> SlotId {
        self.objects.open(object, &mut self.file.disk)
    }

    /// Finds an object, and enters it into the table.
    pub fn open(&mut self, place: Place<'_>) -> Result<SlotId> {
        self.paths().find(place).map(|object| self.enter(object))
    }

    pub(super) fn handle(&mut self, id: SlotId, place: Place<'_>) -> Handle {
        self.objects.handle(id, place)
    }

    /// Finds an object, and keeps it in the table for as long as the handle lives.
    pub fn hold(&mut self, place: Place<'_>) -> Result<Handle> {
        self.open(place).map(|id| self.handle(id, place))
    }

    pub fn change(&mut self, id: SlotId) -> Result<&mut Draft> {
        self.objects.change(id, &mut self.file.disk)
    }

    pub fn outline(&self, object: Found) -> Result<Outline> {
        Outline::of(object, &self.objects, &self.file.disk)
    }

    pub fn kind(&self, place: Place<'_>) -> Result<ObjectKind> {
        ObjectKind::of(self.paths().find(place)?, &self.objects, &self.file.disk)
    }

    pub fn count_members(&mut self, place: Place<'_>) -> Result<usize> {
        let group = self.open(place)?;
        self.objects.count_members(group, &self.file.disk)
    }

    pub fn count_attributes(&mut self, place: Place<'_>) -> Result<usize> {
        self.stage_scale_lists()?;
        let object = self.open(place)?;
        self.objects.count_attributes(object, &self.file.disk)
    }

    /// Comes before a call that reads or changes the attribute `name` itself.
    pub fn prepare_attribute(&mut self, name: &[u8]) -> Result<()> {
        if ScaleLists::holds_back(name) { self.stage_scale_lists() } else { Ok(()) }
    }

    /// Follows a call that has changed the attribute `name`.
    pub fn notice_attribute(&mut self, id: SlotId, name: &[u8]) -> Result<()> {
        if missing_values::concerns(name) {
            missing_values::protect(id, &mut self.objects, &self.file.disk)
        } else {
            Ok(())
        }
    }

    /// The address by which references may point to an object.
    pub(super) fn referent(&mut self, id: SlotId) -> Result<Address> {
        let address = self.objects.reserve_address(id, &mut self.file.disk)?;
        self.objects.note_reference(id);
        self.file.disk.note_referent(address);
        // The file knows of those that are stored.
        if self.objects.is_new(Found::Known(id)) {
            let rank = self.objects.loaded_dataset(Found::Known(id)).map_or(0, |dataset| dataset.space.shape.len());
            self.file.allow_references_to(address, rank);
        }
        Ok(address)
    }

    /// A reference to an object of this file, with the region or attribute name of `like`.
    pub fn reference(&mut self, id: SlotId, like: Referent) -> Result<Reference> {
        let home = self.file.disk.readers().home().clone();
        Ok(Reference::to(Referent { address: self.referent(id)?.0, file: None, home, ..like }))
    }

    /// An object with all pending changes. It knows its path if the handle's label still leads to it.
    pub fn view(&mut self, handle: &Handle) -> Result<Object> {
        let object = Found::Known(self.objects.id_of(handle)?);
        self.stage(Staging::View)?;
        let path = &handle.label[..];
        let is_there = path.starts_with(b"/")
            && self.paths().find(Place::Path { base: None, path }).is_ok_and(|found| found == object);
        self.objects.latest_view_of(object, is_there.then(|| path.to_vec()), &self.file.disk)
    }

    /// An object as the file has it, unless it has pending changes. Other objects may have changed, and it does not
    /// notice later changes, so it is only for immediate use.
    pub fn unchanged(&mut self, handle: &Handle) -> Result<Option<Object>> {
        self.stage_scale_lists()?;
        let object = Found::Known(self.objects.id_of(handle)?);
        let open = || self.file.disk.object(self.objects.placed_address(object), Some(handle.label.to_vec()));
        self.objects.is_settled(object).then(open).transpose()
    }

    /// The whole file with all pending changes.
    pub(super) fn latest_view(&mut self) -> Result<Snapshot> {
        self.stage(Staging::View)?;
        self.objects.latest_view(&self.file.disk)
    }

    pub fn audit(&mut self) -> Result<u64> {
        self.stage(Staging::View)?;
        audit::audit(&mut self.file, &self.journal)
    }

    /// Runs `call` unless writing has failed before, and then keeps the pending changes within their budget.
    pub fn attempt<T>(&mut self, call: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if !self.journal.is_idle() || !self.file.disk.is_untroubled() {
            self.resume()?;
            self.file.disk.begin_call()?;
        }
        let value = call(self).inspect_err(|error| {
            if error.kind() == ErrorKind::Io && self.journal.is_idle() {
                self.file.disk.give_back();
            }
        })?;
        let disk = &self.file.disk;
        let removals = self.objects.dropped_links();
        let allocated = disk.space().allocated_bytes() - self.allocated_at_staging;
        let frees_much = removals >= MAX_REMOVALS || (removals > 0 && allocated >= MAX_ALLOCATED_BYTES);
        // The call has had its effect, so it must not fail for a staging that can wait.
        if (frees_much || disk.budget().is_exceeded()) && disk.probe().is_ok() {
            self.stage_unprobed(Staging::Flush)?;
        }
        Ok(value)
    }

    /// Runs a step whose failure leaves structures half changed, and so ends all writing.
    fn or_fail(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        step(self).inspect_err(|error| self.file.disk.fail(error))
    }

    fn stage(&mut self, staging: Staging) -> Result<()> {
        if self.objects.has_changes() && self.file.disk.has_root() {
            self.file.disk.probe()?;
        }
        self.stage_unprobed(staging)
    }

    fn stage_unprobed(&mut self, staging: Staging) -> Result<()> {
        self.or_fail(|engine| {
            engine.stage_scale_lists()?;
            engine.stage_drafts(staging)?;
            let freed = freeing::free_orphans(&mut engine.objects, &mut engine.file)?;
            if !freed.is_empty() {
                freed.into_iter().for_each(|id| engine.cache.forget(id));
                engine.has_unflushed_changes = true;
                engine.stage_drafts(staging)?;
            }
            engine.file.forget_referents();
            engine.file.disk.budget_mut().refund_all();
            engine.allocated_at_staging = engine.file.disk.space().allocated_bytes();
            engine.objects.evict(&engine.file.disk);
            Ok(())
        })
    }

    fn stage_scale_lists(&mut self) -> Result<()> {
        self.or_fail(|engine| std::mem::take(&mut engine.scale_lists).stage(&mut engine.attributes()))
    }

    fn stage_drafts(&mut self, staging: Staging) -> Result<()> {
        if !self.objects.has_changes() && !self.file.heap.has_changes() {
            return Ok(());
        }
        self.has_unflushed_changes = true;
        self.file.heap.stage(&mut self.file.disk)?;
        for id in self.objects.stage(staging, &mut self.file.disk)? {
            self.cache.note(id, &self.objects);
        }
        self.file.disk.refresh_readers();
        Ok(())
    }

    /// Completes a commit that a failure has interrupted.
    fn resume(&mut self) -> Result<()> {
        self.file.disk.check().context(|| "writing failed earlier, and only a rollback can go on from there")?;
        if self.journal.is_idle() {
            return Ok(());
        }
        self.journal.complete(&mut self.file.disk).context(|| "completing the last flush")
    }

    pub fn flush(&mut self) -> Result<()> {
        self.stage_for_flush()?;
        self.commit()
    }

    fn stage_for_flush(&mut self) -> Result<()> {
        self.cache.unpark_chunks(&mut self.objects, &mut self.file)?;
        self.stage(Staging::Flush)
    }

    /// A file that was only looked at stays as it is.
    fn commit(&mut self) -> Result<()> {
        let Self { journal, objects, file: File { disk, .. }, .. } = self;
        if !self.has_unflushed_changes {
            return Ok(());
        }
        let epoch = disk.epoch();
        let committed =
            journal.commit(disk, |disk| objects.overwritten().try_for_each(|dataset| describe_copies(dataset, disk)));
        if disk.epoch() != epoch || !journal.is_idle() {
            objects.note_flush();
            self.has_unflushed_changes = false;
            self.has_flushed = true;
        }
        committed
    }

    /// Flushes for the last time, and leaves the file as short as it cheaply can.
    pub fn finish(&mut self) -> Result<()> {
        self.resume()?;
        // There is no later call, so what counts is whether the storage works now.
        _ = self.file.disk.report_deferred();
        self.file.disk.begin_finishing();
        self.stage_for_flush()?;
        // The holes of a new file can be filled at once, and the others only after a commit.
        let is_new = self.file.disk.is_unpublished();
        if is_new {
            self.compact()?;
        }
        self.has_unflushed_changes |= self.has_flushed;
        let needs_list = self.has_unflushed_changes && !self.journal.keeps_free_space();
        if needs_list && compaction::anchor_hole_list(&mut self.objects, &mut self.file.disk)? {
            self.stage(Staging::Flush)?;
        }
        self.commit()?;
        if !is_new && self.has_flushed {
            match self.compact().and_then(|()| self.commit()) {
                // All changes are committed, and a shorter file is no reason to fail.
                Err(error) if matches!(error.io_kind(), Some(StorageFull | QuotaExceeded)) => self.roll_back()?,
                compacted => compacted?,
            }
        }
        self.journal.close(&mut self.file.disk)
    }

    fn compact(&mut self) -> Result<()> {
        if compaction::compact(&mut self.objects, &mut self.file)? { self.stage(Staging::Flush) } else { Ok(()) }
    }

    /// Drops all changes since the last flush.
    pub fn roll_back(&mut self) -> Result<()> {
        if !self.journal.is_idle() {
            self.resume()?;
        }
        self.objects.roll_back(&self.file.disk);
        self.journal.roll_back(&mut self.file.disk);
        self.file.roll_back();
        self.scale_lists = ScaleLists::default();
        self.cache = CacheAccount::default();
        self.has_unflushed_changes = false;
        if self.file.disk.has_root() {
            return self.find_heap_room_if_scarce();
        }
        self.objects.renew_root(Draft::group(self.defaults.format, self.defaults.tracking));
        self.objects.count_link(SlotId::ROOT, &mut self.file.disk)
    }

    /// Flushes, and lets readers follow the file from now on.
    pub fn admit_followers(&mut self) -> Result<()> {
        let is_recent = self.file.disk.superblock().version >= 3 && self.defaults.format >= Format::V1_10;
        ensure!(is_recent, Unsupported, "only a file in the format of HDF5 1.10 can be followed");
        self.flush()?;
        self.file.disk.admit_followers()
    }

    pub fn reserve(&mut self, len: u64, locality: Locality) -> Result<Option<Reservation>> {
        self.journal.reserve(len, locality, &mut self.file.disk)
    }

    pub fn cancel_reservation(&mut self, reservation: &Reservation) -> Result<()> {
        self.file.disk.cancel_reservation(reservation.token)
    }

    /// The bytes of a finished file that is in memory.
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.file.disk.take_bytes()
    }
}

/// The disk drops what is not flushed by itself, but only the journal can take back an end that was raised for workers.
impl Drop for Engine {
    fn drop(&mut self) {
        if self.journal.has_raised_end(&self.file.disk) && self.file.disk.is_in_own_process() {
            self.journal.roll_back(&mut self.file.disk);
        }
    }
}
