//! Loads and saves free-space managers, those of the file and those of fractal heaps (section III.H).
//!
//! A list has neither room to spare nor padding. With room to spare, libhdf5 fails and can ruin the file if it first
//! changes the list while it flushes or closes. In a padded list, libhdf5 1.10 puts the checksum in the wrong place.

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

    /// Files from the first releases have room to spare.
    pub fn endangers_libhdf5(&self) -> bool {
        self.header.sections.is_some() && self.header.sections_room > self.header.sections_size
    }

    fn list_block(&self) -> Option<Extent> {
        self.header.sections.map(|address| Extent::new(address, self.header.sections_room))
    }

    pub fn blocks(&self, disk: &Disk) -> impl Iterator<Item = Extent> + use<> {
        self.list_block().into_iter().chain([header_block(self.address, disk)])
    }

    pub fn sections(&self, disk: &Disk) -> Result<Vec<Range<u64>>> {
        let (Some(list), 1..) = (self.header.sections, self.header.section_count) else { return Ok(Vec::new()) };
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
