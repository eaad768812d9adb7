//! The local heap, which holds the names of an old-style group or of external files (section III.D).
//!
//! libhdf5 caches all of a heap's data as one block, so the journal can only replace it whole. That is done for a small
//! heap. In a large one, new names go straight into room that the last flush lists as free, and only the header changes.

use std::borrow::Cow;
use std::ops::Range;

use array_core::Result;
use array_core::internal::ensure;
use h5_format::cache_image::BlockKind;
use h5_format::local_heap::{ALIGNMENT, FreeBlock, Header, NO_FREE_BLOCK, string_at};
use h5_format::{Address, Decoder, Encoder};
use h5_read::editing::Snapshot;

use crate::store::{BlockList, Disk, Extent, Ranges, encoded};

/// The data of a larger heap is not journaled.
const MAX_JOURNALED: u64 = 256 << 10;
/// How many free blocks of a large heap are passed over in the search for room, and so lost.
const MAX_PASSED: usize = 64;

pub struct LocalHeap {
    /// Its address and its header, unless it is new.
    stored: Option<(Address, Header)>,
    /// The data of a small heap, without any room at its end. For a large one, just the new strings.
    bytes: Vec<u8>,
    /// The room within `bytes`.
    free: Ranges,
    large: Option<Large>,
}

/// A heap that stays in the file.
struct Large {
    address: Address,
    header: Header,
    snapshot: Snapshot,
    /// The free block that takes the new strings, after its own fields, and its offset.
    room: (u64, FreeBlock),
    /// The block that the data has left, which `snapshot` goes on reading.
    outgrown: Option<Extent>,
    /// The offsets of the strings that have gone.
    removed: Vec<Range<u64>>,
}

/// The bytes that a string takes in a heap.
pub fn size_of(text: &[u8]) -> u64 {
    (text.len() + 1).next_multiple_of(ALIGNMENT) as u64
}

impl LocalHeap {
    /// libhdf5 expects the empty string at the start.
    pub fn new() -> Self {
        Self { stored: None, bytes: vec![0; ALIGNMENT], free: Ranges::default(), large: None }
    }

    /// `needed` is the most that will be inserted.
    pub fn open(address: Address, needed: u64, disk: &mut Disk) -> Result<Self> {
        let header = load_header(address, disk)?;
        let stored = Some((address, header));
        if header.data_size <= MAX_JOURNALED {
            return load_whole(&header, disk).map(|(bytes, free)| Self { stored, bytes, free, large: None });
        }
        let snapshot = disk.snapshot()?.clone();
        let room = if adjoins(address, &header, disk) { None } else { find_room(&header, needed, disk)? };
        let large = match room {
            Some(room) => Large { address, header, snapshot, room, outgrown: None, removed: Vec::new() },
            None => Large::regrow(address, header, needed, snapshot, disk)?,
        };
        Ok(Self { stored, bytes: Vec::new(), free: Ranges::default(), large: Some(large) })
    }

    pub fn string(&self, offset: u64) -> Result<Cow<'_, [u8]>> {
        let Some(large) = &self.large else { return string_at(&self.bytes, offset).map(Cow::from) };
        match offset.checked_sub(large.start_of_new()).filter(|&within| within < self.bytes.len() as u64) {
            Some(within) => string_at(&self.bytes, within).map(Cow::from),
            None => large.snapshot.local_string(large.address, offset).map(Cow::from),
        }
    }

    pub fn insert(&mut self, text: &[u8], disk: &Disk) -> u64 {
        if let Some(offset) = self.free.take(size_of(text), ALIGNMENT as u64) {
            let place = &mut self.bytes[offset as usize..][..size_of(text) as usize];
            place.fill(0);
            place[..text.len()].copy_from_slice(text);
            return offset;
        }
        let start = self.large.as_ref().map_or(0, Large::start_of_new);
        let offset = start + self.bytes.len() as u64;
        Encoder::new(&mut self.bytes, disk.sizes()).c_string(text).align(ALIGNMENT);
        offset
    }

    /// In a large heap the room is lost, since listing it as free would overwrite what the last flush needs.
    pub fn remove(&mut self, offset: u64) -> Result<()> {
        if let Some(large) = &mut self.large {
            let len = large.snapshot.local_string(large.address, offset)?.len() as u64;
            large.removed.push(offset..offset + len);
            return Ok(());
        }
        let text = string_at(&self.bytes, offset)?;
        let range = offset..offset + size_of(text);
        // Other writers pack their strings without padding.
        let padding = self.bytes.get(offset as usize + text.len()..range.end as usize);
        let is_padded =
            offset.is_multiple_of(ALIGNMENT as u64) && padding.is_some_and(|rest| rest.iter().all(|&byte| byte == 0));
        if offset > 0 && is_padded && !self.free.overlaps(&range) {
            self.bytes[range.start as usize..range.end as usize].fill(0);
            self.free.insert(range);
        }
        Ok(())
    }

    /// Returns the address of the header, which never changes.
    pub fn write(mut self, disk: &mut Disk) -> Result<Address> {
        if let Some(large) = self.large {
            return large.add(&self.bytes, disk).map(|()| large.address);
        }
        let header_size = Header::padded_size(disk.sizes());
        let address = match self.stored {
            Some((address, _)) => address,
            None => disk.allocate(header_size as u64)?.address,
        };
        let header = place_whole(self.stored.map(|(_, old)| old), &mut self.bytes, self.free, disk)?;
        if adjoins(address, &header, disk) {
            disk.put(BlockKind::LocalHeapHeader, Extent::new(address, header_size as u64 + header.data_size), |e| {
                header.encode(e);
                e.align(ALIGNMENT).bytes(&self.bytes);
            })?;
        } else {
            disk.put(BlockKind::LocalHeapHeader, header_block(address, disk), |e| header.encode(e))?;
            disk.put_bytes(BlockKind::LocalHeapData, data_block(&header), &self.bytes)?;
        }
        Ok(address)
    }
}

impl Large {
    /// Copies the data to a block with room for `needed` bytes, and for half as many again as it has.
    fn regrow(address: Address, old: Header, needed: u64, snapshot: Snapshot, disk: &mut Disk) -> Result<Self> {
        disk.space().check(data_block(&old))?;
        let used = old.data_size.next_multiple_of(ALIGNMENT as u64);
        let fields = FreeBlock::min_size(disk.sizes()) as u64;
        let size = (needed + 2 * fields + used / 2).next_multiple_of(ALIGNMENT as u64);
        let data = disk.allocate(used + size)?.address;
        let free = FreeBlock { next: old.first_free_block, size };
        for start in (0..old.data_size).step_by(MAX_JOURNALED as usize) {
            let part = disk.read(Extent::new(old.data.plus(start), MAX_JOURNALED.min(old.data_size - start)))?;
            disk.write(data.plus(start), &part)?;
        }
        disk.write(data.plus(used), &encoded(disk.sizes(), |e| free.encode(e)))?;
        let header = Header { data_size: used + size, first_free_block: used, data };
        Ok(Self {
            address,
            header,
            snapshot,
            room: (used, free),
            outgrown: Some(data_block(&old)),
            removed: Vec::new(),
        })
    }

    fn start_of_new(&self) -> u64 {
        self.room.0 + FreeBlock::min_size(self.snapshot.superblock().sizes) as u64
    }

    /// The old fields of the free block stay as they are, unused, and new ones follow the strings.
    fn add(&self, strings: &[u8], disk: &mut Disk) -> Result<()> {
        for gone in &self.removed {
            disk.wipe(Extent::new(self.header.data.plus(gone.start), gone.end - gone.start))?;
        }
        match self.outgrown {
            Some(old) => disk.release(old)?,
            None if strings.is_empty() => return Ok(()),
            None => {}
        }
        let (offset, block) = self.room;
        let skipped = FreeBlock::min_size(disk.sizes()) as u64;
        let used = skipped + strings.len() as u64;
        let bytes = encoded(disk.sizes(), |e| FreeBlock { size: block.size - used, ..block }.encode(e.bytes(strings)));
        disk.write(self.header.data.plus(offset + skipped), &bytes)?;
        let header = Header { first_free_block: offset + used, ..self.header };
        disk.put(BlockKind::LocalHeapHeader, header_block(self.address, disk), |e| header.encode(e))
    }
}

/// Finds room for the data, and writes its list of free blocks into it.
fn place_whole(old: Option<Header>, bytes: &mut Vec<u8>, mut free: Ranges, disk: &mut Disk) -> Result<Header> {
    let len = bytes.len() as u64;
    let sizes = disk.sizes();
    let block = match old.as_ref().map(data_block) {
        Some(block) if len <= block.size && block.size <= MAX_JOURNALED => block,
        moving => {
            // The names are one block, which moves as a whole when it is full. Spare room makes that rare.
            let spare =
                if old.is_none() && disk.is_finishing() { 0 } else { (len / 2).next_multiple_of(ALIGNMENT as u64) };
            let block = disk.allocate(len + spare)?;
            moving.map_or(Ok(()), |old| disk.release(old)).map(|()| block)?
        }
    };
    if len < block.size {
        free.insert(len..block.size);
    }
    let mut next = NO_FREE_BLOCK;
    // The largest block ends up first, where the search in a large heap starts.
    for range in free.by_size().filter(|range| range.end - range.start >= FreeBlock::min_size(sizes) as u64) {
        let fields = encoded(sizes, |e| FreeBlock { next, size: range.end - range.start }.encode(e));
        let place = range.start as usize..range.start as usize + fields.len();
        bytes.resize(bytes.len().max(place.end), 0);
        bytes[place].copy_from_slice(&fields);
        next = range.start;
    }
    Ok(Header { data_size: block.size, first_free_block: next, data: block.address })
}

fn load_whole(header: &Header, disk: &Disk) -> Result<(Vec<u8>, Ranges)> {
    let mut bytes = disk.read(data_block(header))?;
    let mut free = Ranges::default();
    let mut offset = header.first_free_block;
    // The specification ends the list with all ones, and libhdf5 with a number that is no valid offset either.
    while offset != NO_FREE_BLOCK && offset < header.data_size {
        let block = FreeBlock::decode(&mut Decoder::new(&bytes[offset as usize..], disk.sizes()))?;
        let range = offset..offset.saturating_add(block.size);
        let is_sound = offset > 0 && !range.is_empty() && range.end <= header.data_size && !free.overlaps(&range);
        ensure!(is_sound, Corrupt, "the free list of the local heap at address {} is damaged", header.data);
        free.insert(range);
        offset = block.next;
    }
    // Room at the end is where strings are appended.
    let last = free.by_position().next_back();
    if let Some(last) = last.filter(|last| last.end == header.data_size) {
        bytes.truncate(last.start as usize);
        free.remove(last);
    }
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
    Ok((bytes, free))
}

fn find_room(header: &Header, needed: u64, disk: &Disk) -> Result<Option<(u64, FreeBlock)>> {
    let fields = FreeBlock::min_size(disk.sizes()) as u64;
    let mut offset = header.first_free_block;
    if needed == 0 {
        return Ok(Some((0, FreeBlock { next: offset, size: 0 })));
    }
    for _ in 0..MAX_PASSED {
        if offset == NO_FREE_BLOCK || offset >= header.data_size {
            break;
        }
        let block = disk.decode("free block", Extent::new(header.data.plus(offset), fields), FreeBlock::decode)?;
        if (needed + 2 * fields..=header.data_size - offset).contains(&block.size) {
            return Ok(Some((offset, block)));
        }
        offset = block.next;
    }
    Ok(None)
}

pub fn list_blocks(address: Address, disk: &Disk, listed: &mut BlockList) -> Result<()> {
    let header = load_header(address, disk)?;
    if adjoins(address, &header, disk) {
        return listed.add(Extent::new(address, (header.data.0 - address.0).saturating_add(header.data_size)));
    }
    listed.add(header_block(address, disk))?;
    listed.add(data_block(&header))
}

fn load_header(address: Address, disk: &Disk) -> Result<Header> {
    disk.decode("local heap", header_block(address, disk), Header::decode)
}

fn header_block(address: Address, disk: &Disk) -> Extent {
    Extent::new(address, Header::padded_size(disk.sizes()) as u64)
}

fn data_block(header: &Header) -> Extent {
    Extent::new(header.data, header.data_size)
}

/// libhdf5 takes a header and data that follows it at once for one block.
fn adjoins(address: Address, header: &Header, disk: &Disk) -> bool {
    header.data == address.plus(Header::padded_size(disk.sizes()) as u64)
}
