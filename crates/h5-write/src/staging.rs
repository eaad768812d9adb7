//! Takes pending changes into the file's structures, and frees the objects that have lost their last link.

use array_core::Result;
use foldhash::HashSet;
use h5_format::Address;

use crate::Writer;
use crate::file::{Extent, File, unless_damaged};
use crate::object::{Found, Inventory, ObjectId, Staging};

/// Removed objects are freed in batches: after so many removals, or once this many bytes have been allocated.
const MAX_REMOVALS: usize = 4096;
const MAX_ALLOCATED_BYTES: u64 = 8 << 20;

/// What has happened since removed objects were last freed.
#[derive(Default)]
pub struct Removals {
    count: usize,
    allocated_before: u64,
}

impl Writer {
    /// A failure leaves structures half changed, and so ends all writing.
    pub(crate) fn stage(&mut self, staging: Staging) -> Result<()> {
        self.stage_all(staging).inspect_err(|error| self.file.disk.fail(error))
    }

    fn stage_all(&mut self, staging: Staging) -> Result<()> {
        self.stage_scales()?;
        self.stage_drafts(staging)?;
        if self.free_orphans()? {
            self.stage_drafts(staging)?;
        }
        self.file.forget_referents();
        self.file.disk.pending_bytes = 0;
        self.removals = Removals { count: 0, allocated_before: self.file.disk.space.allocated_bytes() };
        self.objects.evict(&mut self.file.disk)
    }

    fn stage_drafts(&mut self, staging: Staging) -> Result<()> {
        if !self.objects.has_changes() && !self.file.heap.has_changes() {
            return Ok(());
        }
        self.has_unflushed_changes = true;
        self.objects.history.forget_latest_view();
        self.file.heap.stage(&mut self.file.disk)?;
        let holding = self.objects.stage(staging, &mut self.file.disk)?;
        holding.into_iter().for_each(|id| self.note_cache(id));
        self.file.disk.refresh_readers();
        Ok(())
    }

    /// Follows every call, and bounds the memory that pending changes take.
    pub(crate) fn stage_if_due(&mut self) -> Result<()> {
        let disk = &self.file.disk;
        let allocated = disk.space.allocated_bytes() - self.removals.allocated_before;
        let frees_much =
            self.removals.count >= MAX_REMOVALS || (self.removals.count > 0 && allocated >= MAX_ALLOCATED_BYTES);
        if frees_much || disk.pending_bytes > disk.pending_budget { self.stage(Staging::Flush) } else { Ok(()) }
    }

    pub(crate) fn drop_link_to(&mut self, object: Found) -> Result<ObjectId> {
        self.removals.count += 1;
        let id = self.objects.open(object, &mut self.file.disk);
        self.objects.uncount_link(id, &mut self.file.disk).map(|()| id)
    }

    /// All objects are staged, so their stored headers tell what they own. Returns whether any was freed.
    fn free_orphans(&mut self) -> Result<bool> {
        let orphans: Vec<_> =
            self.objects.orphans().filter(|&id| self.objects.can_be_freed(id, &self.file.disk)).collect();
        let mut lost_links = Vec::new();
        let mut freed = HashSet::default();
        for id in orphans {
            freed.insert(self.free(id, &mut lost_links)?);
        }
        while let Some(address) = lost_links.pop() {
            // A link count that is too low leaves links to what has been freed.
            if freed.contains(&address) || self.file.disk.space.is_unused(Extent::new(address, 1)) {
                continue;
            }
            let id = self.drop_link_to(Found::Stored(address))?;
            if self.objects.can_be_freed(id, &self.file.disk) {
                freed.insert(self.free(id, &mut lost_links)?);
            }
        }
        self.has_unflushed_changes |= !freed.is_empty();
        Ok(!freed.is_empty())
    }

    /// The space of a damaged object is lost, since there is no telling what else lies in it.
    fn free(&mut self, id: ObjectId, lost_links: &mut Vec<Address>) -> Result<Address> {
        let address = self.objects.placed_address(Found::Known(id));
        let file = &mut self.file;
        self.objects.forget(id, &mut file.disk)?;
        self.objects.history.note_release(address);
        self.cache.forget(id);
        let header = file.disk.snapshot()?.header(address)?;
        let free_values = &mut File::free_values;
        let mut inventory = Inventory::new(file, free_values);
        // The index of shared messages can point into any header.
        if !file.journal.extension.has_shared_messages() {
            inventory.add_header(&header)?;
        }
        if unless_damaged(inventory.add_contents(&header, file))?.is_some() {
            inventory.mappings.into_iter().for_each(|id| file.free_mappings(id));
            inventory.survey.release(&mut file.disk)?;
            lost_links.extend(inventory.targets);
        }
        Ok(address)
    }
}
