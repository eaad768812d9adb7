//! The disk together with what the pointers within elements lead to: variable-length values and references.

use std::collections::BTreeSet;

use array_core::internal::{RawArray, Store, copied, ensure, error, for_each_pointer};
use array_core::{DType, Kind, Reference, ReferenceKind, Result};
use foldhash::HashMap;
use h5_format::global_heap::Id;
use h5_format::message::{Dataspace, MessageType};
use h5_format::{Address, Decoder, Encoder, reference};

use crate::index::global_heap::GlobalHeap;
use crate::store::{Disk, Extent, unless_damaged};

/// Each is read whole.
const MAX_SEARCHED_COLLECTIONS: usize = 3;

pub struct File {
    pub(super) disk: Disk,
    pub(super) heap: GlobalHeap,
    /// The objects to which references are known to be valid, with their number of axes.
    referents: HashMap<Address, usize>,
    /// The values that the call under way has freed, if it may have to take that back.
    freed_in_call: Option<Vec<Id>>,
    /// With a table of shared messages, objects may share attributes, and its index may point into any header.
    pub(super) has_shared_messages: bool,
}

impl File {
    pub fn new(disk: Disk, has_shared_messages: bool) -> Self {
        Self {
            disk,
            heap: GlobalHeap::default(),
            referents: HashMap::default(),
            freed_in_call: None,
            has_shared_messages,
        }
    }

    /// Follows a rollback of the disk.
    pub fn roll_back(&mut self) {
        self.heap = GlobalHeap::default();
        self.forget_referents();
    }

    pub fn allow_references_to(&mut self, object: Address, rank: usize) {
        self.referents.insert(object, rank);
    }

    pub fn allow_object_references_to(&mut self, object: Address) {
        self.referents.entry(object).or_insert(0);
    }

    /// Follows a staging, after which the file itself tells which objects there are.
    pub fn forget_referents(&mut self) {
        if !self.referents.is_empty() {
            self.referents = Default::default();
        }
    }

    /// Whether overwritten values are freed. Readers that follow the file may still be on their way to any value.
    pub fn frees_values(&self) -> bool {
        !self.disk.is_followed()
    }

    /// Whether new values would start a heap collection, although the file may have one with room.
    pub fn lacks_heap_room(&self) -> bool {
        self.heap.lacks_room() && self.disk.has_root() && !self.disk.is_followed()
    }

    /// Lets new values go into the latest heap collections that stored `elements` point to.
    pub fn find_heap_room(&mut self, dtype: &DType, elements: &mut [u8]) -> Result<()> {
        let mut collections = BTreeSet::new();
        unless_damaged(for_each_pointer(dtype, elements, &mut |kind, pointer| {
            let d = &mut Decoder::new(pointer, self.disk.sizes());
            if !matches!(kind, Kind::Reference(_)) && d.u32()? > 0 {
                collections.extend(Id::decode(d)?.map(|id| id.collection));
            }
            Ok(())
        }))?;
        for address in collections.into_iter().rev().take(MAX_SEARCHED_COLLECTIONS) {
            unless_damaged(self.heap.use_room_in(address, &self.disk))?;
        }
        Ok(())
    }

    /// Stores `data`, and has `write` put the stored elements in place of others. If that fails, the values that it has
    /// freed stay, and the new ones go.
    pub fn write_values(
        &mut self,
        data: RawArray<'_>,
        write: impl FnOnce(&[u8], &mut Self) -> Result<()>,
    ) -> Result<()> {
        if !data.dtype().has_pointers() {
            return write(&data.into_stored(self)?, self);
        }
        let dtype = data.dtype().clone();
        let mut stored = data.into_stored(self)?.into_owned();
        self.freed_in_call = Some(Vec::new());
        let written = self.disk.report_deferred().and_then(|()| write(&stored, self));
        let freed = self.freed_in_call.take().unwrap_or_default();
        if written.is_err() {
            freed.into_iter().for_each(|id| self.heap.keep(id));
        }
        // A sweep cannot stop halfway. Without one, the values wait for the next staging.
        let swept = match written {
            Ok(()) if self.heap.is_sweep_due() && self.disk.probe().is_ok() => self.heap.sweep(&mut self.disk),
            Err(_) if self.free_values_later(&dtype, &mut stored).is_ok() && self.disk.probe().is_ok() => {
                self.heap.sweep(&mut self.disk)
            }
            _ => Ok(()),
        };
        written.and(swept.inspect_err(|error| self.disk.fail(error)))
    }

    pub fn free_mappings(&mut self, id: Id) {
        if self.frees_values() {
            self.heap.discard(id, None);
        }
    }

    /// The number of axes of an object that a reference may point to. One that was read from this file is as good as
    /// one that the writer made.
    fn rank_of_referent(&mut self, object: Address) -> Result<usize> {
        if let Some(&rank) = self.referents.get(&object) {
            return Ok(rank);
        }
        let foreign = || {
            error!(
                InvalidInput,
                "a reference leads to no object of this file; one from another file has to be made anew"
            )
        };
        let snapshot = self.disk.has_root().then(|| self.disk.snapshot()).ok_or_else(foreign)??;
        ensure!(
            !self.disk.space().is_unused(Extent::new(object, 1)),
            InvalidInput,
            "a reference points to a removed object"
        );
        let header = unless_damaged(snapshot.header(object))?.ok_or_else(foreign)?;
        let space = header.first(MessageType::DATASPACE);
        let space = space.map(|frame| snapshot.decode(header.part(frame), MessageType::DATASPACE, Dataspace::decode));
        let rank = space.transpose()?.map_or(0, |space| space.shape.len());
        self.allow_references_to(object, rank);
        Ok(rank)
    }

    /// Frees the variable-length values of stored `elements` that are overwritten or dropped. The selections of region
    /// references stay, since libhdf5 lets several references share one.
    pub fn free_values(&mut self, dtype: &DType, elements: &mut [u8]) -> Result<()> {
        self.free_values_later(dtype, elements)?;
        if self.freed_in_call.is_none() && self.heap.is_sweep_due() { self.heap.sweep(&mut self.disk) } else { Ok(()) }
    }

    fn free_values_later(&mut self, dtype: &DType, elements: &mut [u8]) -> Result<()> {
        if self.frees_values() { self.discard_values(dtype, elements) } else { Ok(()) }
    }

    fn discard_values(&mut self, dtype: &DType, elements: &mut [u8]) -> Result<()> {
        for_each_pointer(dtype, elements, &mut |kind, pointer| {
            let base = match kind {
                Kind::Reference(_) => return Ok(()),
                Kind::Sequence(base) => Some(&**base),
                _ => None,
            };
            let d = &mut Decoder::new(pointer, self.disk.sizes());
            let count = d.u32()?;
            let Some(id) = Id::decode(d)? else { return Ok(()) };
            let len = u64::from(count) * base.map_or(1, DType::size) as u64;
            if !self.heap.discard(id, Some(len)) {
                return Ok(());
            }
            self.freed_in_call.iter_mut().for_each(|freed| freed.push(id));
            if let Some(base) = base.filter(|base| base.has_pointers())
                && let Some(mut items) = unless_damaged(self.heap.object(id, &mut self.disk).and_then(copied))?
                && items.len() as u64 == len
            {
                self.discard_values(base, &mut items)?;
            }
            Ok(())
        })
    }
}

impl Store for File {
    fn sequence(&mut self, bytes: &[u8], count: usize, pointer: &mut [u8]) -> Result<()> {
        let count =
            u32::try_from(count).map_err(|_| error!(InvalidInput, "{count} items are too many for one value"))?;
        let width = self.disk.sizes().addresses(1);
        ensure!(pointer.len() == 4 + width + 4, Unsupported, "a pointer cannot take {} bytes", pointer.len());
        let id = self.heap.insert(bytes, &mut self.disk)?;
        pointer[..4].copy_from_slice(&count.to_le_bytes());
        pointer[4..][..width].copy_from_slice(&id.collection.0.to_le_bytes()[..width]);
        pointer[4 + width..].copy_from_slice(&id.index.to_le_bytes());
        Ok(())
    }

    fn reference(&mut self, reference: &Reference, kind: ReferenceKind, pointer: &mut [u8]) -> Result<()> {
        let within = reference.referent().filter(|to| to.file.is_none());
        let is_own = within.is_none_or(|to| self.disk.readers().home().includes(&to.home));
        ensure!(is_own, InvalidInput, "a reference belongs to another file; make one for the object in this file");
        let rank = within.map_or(Ok(0), |to| self.rank_of_referent(Address(to.address)))?;
        let sizes = self.disk.sizes();
        let mut bytes = Vec::new();
        let store = |bytes: &[u8]| self.heap.insert(bytes, &mut self.disk).map(|id| (id.collection, id.index));
        reference::encode(&mut Encoder::new(&mut bytes, sizes), kind, reference, |_| Ok(rank), store)?;
        // Within a sequence, an old reference keeps the size that it has in libhdf5's memory.
        ensure!(bytes.len() <= pointer.len(), Unsupported, "a reference cannot take {} bytes", pointer.len());
        bytes.resize(pointer.len(), 0);
        pointer.copy_from_slice(&bytes);
        Ok(())
    }
}
