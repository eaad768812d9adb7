//! Fills global heap collections with variable-length data, one after another (section III.E).
//!
//! A collection that was flushed is filled further. The new objects go into its free space, and become part of it when
//! the header of the first one replaces the mark of that space.

use array_core::Result;
use h5_format::global_heap::{Collection, Id, MIN_COLLECTION_SIZE, header_size, object_size};
use h5_format::{Address, Encoder};

use super::{Disk, Extent, SIZES, Step};

const HEADER_SIZE: usize = header_size(SIZES);
/// libhdf5 reads a whole collection for one object. This also keeps the number of objects within 16 bits.
const USUAL_MAX_SIZE: u64 = 64 << 10;
/// Collections grow with the heap, so that the unused end of the last is about this fraction of it at most.
const GROWTH_DIVISOR: u64 = 64;

#[derive(Default)]
pub struct GlobalHeap {
    open: Option<Open>,
    total_size: u64,
}

struct Open {
    address: Address,
    size: usize,
    objects: u16,
    /// The bytes that are part of the last flush.
    flushed: usize,
    /// Those that follow.
    pending: Vec<u8>,
}

impl GlobalHeap {
    pub fn insert(&mut self, data: &[u8], disk: &mut Disk) -> Result<Id> {
        let needed = object_size(data.len(), SIZES);
        if let Some(open) = self.open.as_mut().filter(|open| open.room() >= needed) {
            return Ok(open.insert(data));
        }
        if needed >= MIN_COLLECTION_SIZE {
            let mut own = Open::new(needed, disk)?;
            let id = own.insert(data);
            return own.write(disk).map(|()| id);
        }
        if let Some(mut full) = self.open.take() {
            full.write(disk)?;
        }
        let wanted = (self.total_size / GROWTH_DIVISOR).clamp(MIN_COLLECTION_SIZE as u64, USUAL_MAX_SIZE) as usize;
        // Values tend to be alike in size.
        let room = (wanted - HEADER_SIZE).next_multiple_of(needed);
        self.total_size += room as u64;
        Ok(self.open.insert(Open::new(room, disk)?).insert(data))
    }

    pub fn commit(&mut self, disk: &mut Disk) -> Result<()> {
        let Some(open) = &mut self.open else { return Ok(()) };
        // The mark has to lie within one sector to be replaced atomically. An empty object moves it past the border.
        let mark = Extent { address: open.address.plus((open.size - open.room()) as u64), size: HEADER_SIZE as u64 };
        if mark.crosses_sectors() && open.room() >= HEADER_SIZE {
            open.insert(&[]);
        }
        open.write(disk)
    }
}

impl Open {
    fn new(room: usize, disk: &mut Disk) -> Result<Self> {
        let size = HEADER_SIZE + room;
        let mut pending = Vec::with_capacity(size);
        Collection::encode_header(size as u64, &mut Encoder::new(&mut pending, SIZES));
        Ok(Self { address: disk.space.allocate(size as u64)?, size, objects: 0, flushed: 0, pending })
    }

    fn room(&self) -> usize {
        self.size - self.flushed - self.pending.len()
    }

    fn insert(&mut self, data: &[u8]) -> Id {
        self.objects += 1;
        Collection::encode_object(self.objects, data, &mut Encoder::new(&mut self.pending, SIZES));
        Id { collection: self.address, index: self.objects.into() }
    }

    fn write(&mut self, disk: &mut Disk) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let (start, room) = (self.address.plus(self.flushed as u64), self.room());
        Collection::encode_free_space(room, &mut Encoder::new(&mut self.pending, SIZES));
        if self.flushed == 0 {
            disk.write(start, &self.pending)?;
        } else {
            let (first_header, rest) = self.pending.split_at(HEADER_SIZE);
            disk.write(start.plus(HEADER_SIZE as u64), rest)?;
            disk.patch(Step::Prepare, start, first_header.to_vec());
        }
        self.flushed = self.size - room;
        self.pending.clear();
        Ok(())
    }
}
