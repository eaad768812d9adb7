//! Loads and saves free-space managers, those of the file and those of fractal heaps (section III.H).
//!
//! libhdf5 fails if its first change to a list with room to spare makes the list fill that room exactly. So the list of a
//! heap has no spare room, and that of a file has far more than one change adds.

use std::ops::Range;

use array_core::Result;
use h5_format::Address;
use h5_format::cache_image::BlockKind;
use h5_format::fractal_heap::DoublingTable;
use h5_format::free_space::{Class, Client, Header};

use super::{Disk, Extent, encoded};

/// A stored manager.
pub struct Manager {
    address: Address,
    header: Header,
}

impl Manager {
    pub fn of_file(address: Address, disk: &Disk) -> Result<Self> {
        Self::load(address, Client::File, disk)
    }

    pub fn of_heap(address: Address, disk: &Disk) -> Result<Self> {
        Self::load(address, Client::FractalHeap, disk)
    }

    fn load(address: Address, client: Client, disk: &Disk) -> Result<Self> {
        let header = disk.decode("free-space manager", header_block(address, disk), |d| Header::decode(d, client))?;
        Ok(Self { address, header })
    }

    fn list_block(&self) -> Option<Extent> {
        self.header.sections.map(|address| Extent::new(address, self.header.sections_room))
    }

    pub fn blocks(&self, disk: &Disk) -> impl Iterator<Item = Extent> + use<> {
        self.list_block().into_iter().chain([header_block(self.address, disk)])
    }

    pub fn sections(&self, disk: &Disk) -> Result<Vec<Range<u64>>> {
        let Some(list) = self.header.sections.filter(|_| self.header.section_count > 0) else { return Ok(Vec::new()) };
        disk.decode("list of free sections", Extent::new(list, self.header.sections_size), |d| {
            self.header.decode_sections(d.rest(), self.address, d.sizes)
        })
    }

    /// Saves the sections of a heap, the smallest first, in the blocks of its `old` manager as far as they fit.
    pub fn save_for_heap(
        old: Option<Self>,
        sections: &[Range<u64>],
        table: &DoublingTable,
        disk: &mut Disk,
    ) -> Result<Option<Address>> {
        if sections.is_empty() {
            let blocks = old.map(|old| old.blocks(disk));
            return blocks.into_iter().flatten().try_for_each(|block| disk.release(block)).map(|()| None);
        }
        let address = match &old {
            Some(old) => old.address,
            None => disk.allocate(Header::size(disk.sizes()) as u64)?.address,
        };
        let mut header = Header::of_heap(table);
        let list = encoded(disk.sizes(), |e| header.encode_sections(sections, Class::PLAIN, address, e));
        let block = match old.and_then(|old| old.list_block()) {
            Some(block) if block.size == header.sections_size => block,
            other => {
                other.map_or(Ok(()), |block| disk.release(block))?;
                disk.allocate(header.sections_size)?
            }
        };
        header.sections = Some(block.address);
        disk.put_bytes(BlockKind::FreeSpaceSections, block, &list)?;
        disk.put(BlockKind::FreeSpaceHeader, header_block(address, disk), |e| header.encode(e))?;
        Ok(Some(address))
    }
}

fn header_block(address: Address, disk: &Disk) -> Extent {
    Extent::new(address, Header::size(disk.sizes()) as u64)
}

/// The blocks for a manager of the file, taken before its list is known.
pub struct Room {
    header: Extent,
    list: Extent,
}

impl Room {
    pub fn reserve(most_sections: usize, disk: &mut Disk) -> Result<Self> {
        // A section has a count, a size, a start and a class, and the list's own fields take less than one section.
        const MAX_SECTION_SIZE: u64 = 3 * 8 + 1;
        let header = disk.allocate(Header::size(disk.sizes()) as u64)?;
        Ok(Self { header, list: disk.allocate((most_sections as u64 + 1) * MAX_SECTION_SIZE)? })
    }

    /// `sections` come with the smallest first. Returns the manager's address.
    pub fn fill(self, sections: &[Range<u64>], class: Class, disk: &mut Disk) -> Result<Address> {
        let mut header = Header::of_file(disk.sizes());
        let list = encoded(disk.sizes(), |e| header.encode_sections(sections, class, self.header.address, e));
        (header.sections, header.sections_room) = (Some(self.list.address), self.list.size);
        disk.write(self.list.address, &list)?;
        disk.write(self.header.address, &encoded(disk.sizes(), |e| header.encode(e)))?;
        Ok(self.header.address)
    }
}
