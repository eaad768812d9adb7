//! Keeps variable-length data in global heap collections, which are filled one after another (section III.E).

use std::collections::BTreeMap;

use array_core::Result;
use h5_format::cache_image::BlockKind;
use h5_format::global_heap::{Collection, Id, MIN_COLLECTION_SIZE, header_size, object_size};
use h5_format::{Address, Encoder, Sizes};

use crate::store::{Content, Disk, Extent, unless_damaged};

/// libhdf5 reads a whole collection for one object.
const USUAL_MAX_SIZE: u64 = 64 << 10;
/// Collections grow with the heap, so that the unused end of the last is about this fraction of it at most.
const GROWTH_DIVISOR: u64 = 64;
/// Objects are removed in batches, since each removal rewrites its collection. This bounds a batch.
const MAX_DISCARDED: usize = 1 << 16;
/// How many collections with room are tried for one object before a new one is made.
const MAX_TRIES: usize = 8;

#[derive(Default)]
pub struct GlobalHeap {
    open: Option<Open>,
    total_size: u64,
    /// The objects to remove, each with the length that its pointer gives it, if it gives any.
    discarded: BTreeMap<Id, Option<u64>>,
    /// The room in collections that have lost much of what they held.
    roomy: BTreeMap<Address, usize>,
    /// The collection that was read last.
    last_read: Option<(Address, Collection)>,
}

/// A collection that is being changed.
struct Open {
    block: Extent,
    /// Its header and its objects.
    bytes: Vec<u8>,
    highest_index: u16,
    /// The unused indexes below that.
    vacant: Vec<u16>,
    has_changed: bool,
}

impl GlobalHeap {
    pub fn insert(&mut self, data: &[u8], disk: &mut Disk) -> Result<Id> {
        let sizes = disk.sizes();
        let needed = object_size(data.len(), disk.sizes());
        if let Some(open) = self.open.as_mut().filter(|open| open.room() >= needed) {
            return Ok(open.insert(data, sizes));
        }
        if needed >= MIN_COLLECTION_SIZE {
            let mut own = Open::allocate(needed, disk)?;
            let id = own.insert(data, sizes);
            return own.write(disk).map(|()| id);
        }
        self.write_open(disk)?;
        let next = self.next_collection(needed, disk)?;
        Ok(self.open.insert(next).insert(data, sizes))
    }

    fn next_collection(&mut self, needed: usize, disk: &mut Disk) -> Result<Open> {
        if let Some((&address, _)) = self.roomy.iter().take(MAX_TRIES).find(|(_, room)| **room >= needed) {
            self.roomy.remove(&address);
            let (block, collection) = load(address, disk)?;
            return Ok(Open::holding(block, collection.objects(), disk.sizes()));
        }
        let most = USUAL_MAX_SIZE.min(disk.sizes().max_length() / 2).max(MIN_COLLECTION_SIZE as u64);
        let wanted = (self.total_size / GROWTH_DIVISOR).clamp(MIN_COLLECTION_SIZE as u64, most) as usize;
        // Values tend to be alike in size.
        let room = (wanted - header_size(disk.sizes())).next_multiple_of(needed);
        self.total_size += room as u64;
        Open::allocate(room, disk)
    }

    /// Whether the next object would start a new collection, since none with room is known.
    pub fn lacks_room(&self) -> bool {
        self.open.is_none() && self.roomy.is_empty()
    }

    /// Lets new objects go into what room a stored collection has.
    pub fn use_room_in(&mut self, address: Address, disk: &Disk) -> Result<()> {
        let block = block_at(address, disk)?;
        if block.size > 2 * USUAL_MAX_SIZE || disk.space().is_unused(block) {
            return Ok(());
        }
        let (_, collection) = load(address, disk)?;
        self.roomy.insert(address, Open::holding(block, collection.objects(), disk.sizes()).room());
        Ok(())
    }

    pub fn object(&mut self, id: Id, disk: &mut Disk) -> Result<&[u8]> {
        if self.open.as_ref().is_some_and(|open| open.block.address == id.collection) {
            self.write_open(disk)?;
        }
        let last = match self.last_read.take() {
            Some(last) if last.0 == id.collection => last,
            _ => (id.collection, load(id.collection, disk)?.1),
        };
        self.last_read.insert(last).1.object(id.index)
    }

    /// Notes an object for removal, and tells whether it was not noted before.
    pub fn discard(&mut self, id: Id, len: Option<u64>) -> bool {
        self.discarded.insert(id, len).is_none()
    }

    /// Takes back a [`discard`](Self::discard) that has not been swept.
    pub fn keep(&mut self, id: Id) {
        self.discarded.remove(&id);
    }

    pub fn has_changes(&self) -> bool {
        !self.discarded.is_empty() || self.open.as_ref().is_some_and(|open| open.has_changed)
    }

    pub fn is_sweep_due(&self) -> bool {
        self.discarded.len() > MAX_DISCARDED
    }

    /// Brings the stored collections up to date.
    pub fn stage(&mut self, disk: &mut Disk) -> Result<()> {
        self.sweep(disk)?;
        self.write_open(disk)?;
        // Readers that follow the file keep a collection as they first saw it.
        if disk.is_followed() {
            self.open = None;
            self.roomy.clear();
        }
        Ok(())
    }

    fn write_open(&mut self, disk: &mut Disk) -> Result<()> {
        let Some(open) = self.open.as_mut().filter(|open| open.has_changed) else { return Ok(()) };
        self.last_read = None;
        open.write(disk)
    }

    /// Removes the objects that were discarded.
    pub fn sweep(&mut self, disk: &mut Disk) -> Result<()> {
        let discarded: Vec<_> = std::mem::take(&mut self.discarded).into_iter().collect();
        for objects in discarded.chunk_by(|a, b| a.0.collection == b.0.collection) {
            self.write_open(disk)?;
            self.remove(objects, disk)?;
        }
        if !discarded.is_empty() {
            // The objects that stay have moved, so what readers have cached of a collection no longer fits the rest.
            disk.refresh_readers();
        }
        self.last_read = None;
        Ok(())
    }

    /// Removes objects of one collection. A pointer that leads to nothing of its length frees nothing.
    fn remove(&mut self, objects: &[(Id, Option<u64>)], disk: &mut Disk) -> Result<()> {
        let address = objects[0].0.collection;
        let Some((block, collection)) = unless_damaged(load(address, disk))? else { return Ok(()) };
        if disk.space().is_unused(block) {
            return Ok(());
        }
        let goes = |index: u16, data: &[u8]| {
            let found = objects.binary_search_by_key(&index.into(), |(id, _)| id.index);
            found.is_ok_and(|position| objects[position].1.is_none_or(|len| len == data.len() as u64))
        };
        let mut rest =
            Open::holding(block, collection.objects().filter(|&(index, data)| !goes(index, data)), disk.sizes());
        let was_open = self.open.take_if(|open| open.block.address == address).is_some();
        self.roomy.remove(&address);
        if rest.highest_index == 0 {
            return disk.release_as(block, Content::RawData);
        }
        rest.write(disk)?;
        if was_open {
            self.open = Some(rest);
        } else if rest.room() as u64 >= block.size / 4 && block.size <= 2 * USUAL_MAX_SIZE {
            self.roomy.insert(address, rest.room());
        }
        Ok(())
    }
}

fn block_at(address: Address, disk: &Disk) -> Result<Extent> {
    let header = Extent::new(address, header_size(disk.sizes()) as u64);
    Ok(Extent::new(address, disk.decode("global heap collection", header, Collection::decode_size)?))
}

pub fn load(address: Address, disk: &Disk) -> Result<(Extent, Collection)> {
    let block = block_at(address, disk)?;
    Ok((block, Collection::decode(disk.read(block)?, disk.sizes())?))
}

impl Open {
    fn allocate(room: usize, disk: &mut Disk) -> Result<Self> {
        let size = (header_size(disk.sizes()) + room) as u64;
        let block = Extent::new(disk.allocate_raw(size)?, size);
        Ok(Self::holding(block, std::iter::empty(), disk.sizes()))
    }

    /// `objects` come in the order of their indexes.
    fn holding<'a>(block: Extent, objects: impl Iterator<Item = (u16, &'a [u8])>, sizes: Sizes) -> Self {
        let bytes = Vec::with_capacity(block.size as usize);
        let mut open = Self { block, bytes, highest_index: 0, vacant: Vec::new(), has_changed: true };
        Collection::encode_header(block.size, &mut Encoder::new(&mut open.bytes, sizes));
        for (index, data) in objects {
            open.vacant.extend((open.highest_index..index).skip(1));
            open.highest_index = index;
            Collection::encode_object(index, data, &mut Encoder::new(&mut open.bytes, sizes));
        }
        open
    }

    fn room(&self) -> usize {
        let has_index = self.highest_index < u16::MAX || !self.vacant.is_empty();
        if has_index { (self.block.size as usize).saturating_sub(self.bytes.len()) } else { 0 }
    }

    fn insert(&mut self, data: &[u8], sizes: Sizes) -> Id {
        let index = self.vacant.pop().unwrap_or_else(|| self.highest_index + 1);
        self.highest_index = self.highest_index.max(index);
        self.has_changed = true;
        Collection::encode_object(index, data, &mut Encoder::new(&mut self.bytes, sizes));
        Id { collection: self.block.address, index: index.into() }
    }

    fn write(&mut self, disk: &mut Disk) -> Result<()> {
        let used = self.bytes.len();
        let sizes = disk.sizes();
        let free = (self.block.size as usize).saturating_sub(used);
        Collection::encode_free_space(free, &mut Encoder::new(&mut self.bytes, sizes));
        let written = disk.put_bytes(BlockKind::GlobalHeapCollection, self.block, &self.bytes);
        self.bytes.truncate(used);
        self.has_changed = written.is_err();
        written
    }
}
