//! Returns the table of objects to the last flush, so that the handles of the objects that it has stay valid.

use super::{Counts, Draft, Naming, Objects, Slot};
use crate::engine::SlotId;
use crate::store::Disk;

impl Objects {
    /// Comes before an object loses its last link, or gets a first one.
    pub(super) fn note_naming(&mut self, id: SlotId, disk: &Disk) {
        let Slot { address, is_nameless, .. } = self.slots[id];
        if let Some(address) = address.filter(|&address| !disk.space().is_fresh(address)) {
            self.flushed_naming.entry(address).or_insert(Naming { is_nameless, is_orphan: self.orphans.contains(&id) });
        }
    }

    /// Follows a commit.
    pub fn note_flush(&mut self) {
        self.flushed_naming.clear();
        self.overwritten.clear();
    }

    /// Comes before the disk is rolled back, since only that knows which objects are new.
    pub fn roll_back(&mut self, disk: &Disk) {
        self.history.roll_back();
        self.changed.clear();
        self.dropped_links = 0;
        self.written.retain(|&address| !disk.space().is_fresh(address));
        for id in (0..self.slots.len()).map(SlotId) {
            let slot = &mut self.slots[id];
            let is_used = slot.draft.take().is_some() || slot.address.is_some();
            slot.dataset = None;
            slot.counts = Counts::default();
            match slot.address {
                Some(address) if !disk.space().is_fresh(address) => {
                    let Some(naming) = self.flushed_naming.get(&address) else { continue };
                    slot.is_nameless = naming.is_nameless;
                    if naming.is_orphan {
                        self.orphans.insert(id)
                    } else {
                        self.orphans.remove(&id)
                    };
                }
                _ if is_used => {
                    slot.address.take().map(|address| self.by_address.remove(&address));
                    slot.is_gone = true;
                    self.orphans.remove(&id);
                }
                _ => {}
            }
        }
        self.note_flush();
    }

    /// Gives a new file that was rolled back an empty root again.
    pub fn renew_root(&mut self, draft: Draft) {
        let label = self.slots[SlotId::ROOT].label.take();
        self.slots[SlotId::ROOT] = Slot { label, is_nameless: true, draft: Some(Box::new(draft)), ..Slot::default() };
        self.changed.push(SlotId::ROOT);
    }
}
