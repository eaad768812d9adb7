//! Saves the free space of a file in managers, which themselves take space.

use std::collections::BTreeMap;
use std::ops::Range;

use array_core::Result;
use h5_format::Address;
use h5_format::free_space::{Class, Header};
use h5_format::message::FileSpaceInfo;

use super::space::HoleKind;
use super::{Disk, Extent, Ranges, encoded};

/// A section has a count, a size, a start and a class, and the list's own fields take less than one section.
const MAX_SECTION_SIZE: u64 = 3 * 8 + 1;

/// The blocks for a manager, taken before its list is known.
struct Room {
    /// The manager's position in [`FileSpaceInfo::managers`].
    position: usize,
    header: Address,
    list: Extent,
    /// The bytes of `list` that are needed. The rest is listed as free.
    kept: u64,
}

/// Gives the position and the address of each manager. Nothing may be allocated afterwards.
///
/// `retired_blocks` is the number of blocks that have been released since the last flush.
pub fn save(retired_blocks: usize, disk: &mut Disk) -> Result<Vec<(usize, Address)>> {
    let mut rooms = reserve(retired_blocks, disk)?;
    disk.space.free_retired()?;
    disk.space.trim();
    // Listing the rest of a room lengthens a list, which then needs more of its own room.
    loop {
        let lists: Vec<_> = rooms.iter().map(|room| room.encode(&rooms, disk)).collect();
        if rooms.iter().zip(&lists).all(|(room, (_, list))| list.len() as u64 <= room.kept) {
            for (room, (header, list)) in rooms.iter().zip(lists) {
                disk.write(room.list.address, &list)?;
                disk.write(room.header, &encoded(disk.sizes(), |e| header.encode(e)))?;
            }
            return Ok(rooms.iter().map(|room| (room.position, room.header)).collect());
        }
        for (room, (_, list)) in rooms.iter_mut().zip(lists) {
            room.kept = room.kept.max(list.len() as u64);
        }
    }
}

/// All room is taken first, since taking it changes the lists.
fn reserve(retired_blocks: usize, disk: &mut Disk) -> Result<Vec<Room>> {
    let positions: &[_] = match disk.space.is_paged() {
        true => &[FileSpaceInfo::METADATA, FileSpaceInfo::RAW_DATA, FileSpaceInfo::WHOLE_PAGES],
        false => &[FileSpaceInfo::RAW_DATA],
    };
    // Each block can add a hole or two, and so can the rest of each room.
    let added_holes = 2 * (retired_blocks + 3 * positions.len());
    let reserve = |&position| {
        let most_sections = (holes(position, disk).0.len() + added_holes) as u64;
        let header = disk.allocate(Header::size(disk.sizes()) as u64)?.address;
        Ok(Room { position, header, list: disk.allocate((most_sections + 1) * MAX_SECTION_SIZE)?, kept: 0 })
    };
    positions.iter().map(reserve).collect()
}

impl Room {
    fn encode(&self, rooms: &[Self], disk: &Disk) -> (Header, Vec<u8>) {
        let (holes, class) = holes(self.position, disk);
        let rests = rooms.iter().filter_map(|room| room.rest(disk).remove(&self.position));
        let mut sections: Vec<_> = holes.by_size().chain(rests.filter(|rest| !rest.is_empty())).collect();
        sections.sort_by_key(|section| (section.end - section.start, section.start));
        let mut header = Header::of_file(disk.sizes());
        header.sections = Some(self.list.address);
        let list = encoded(disk.sizes(), |e| header.encode_sections(&sections, class, self.header, e));
        (header, list)
    }

    /// What the list leaves of its room, by the position of the manager that lists it.
    fn rest(&self, disk: &Disk) -> BTreeMap<usize, Range<u64>> {
        let start = self.list.address.0 + self.kept;
        let end = self.list.range().end;
        match disk.space.page_size() {
            None => [(FileSpaceInfo::RAW_DATA, start..end)].into(),
            Some(page) if self.kept < page => {
                let page_end = (self.list.address.0 + 1).next_multiple_of(page).min(end);
                [(FileSpaceInfo::METADATA, start..page_end), (FileSpaceInfo::WHOLE_PAGES, page_end..end)].into()
            }
            Some(_) => [(FileSpaceInfo::WHOLE_PAGES, start..end)].into(),
        }
    }
}

/// What the manager at a position in [`FileSpaceInfo::managers`] lists.
fn holes(position: usize, disk: &Disk) -> (&Ranges, Class) {
    match position {
        _ if !disk.space.is_paged() => (disk.space.holes(HoleKind::Large), Class::PLAIN),
        FileSpaceInfo::METADATA => (disk.space.holes(HoleKind::SmallMetadata), Class::SMALL),
        FileSpaceInfo::RAW_DATA => (disk.space.holes(HoleKind::SmallRawData), Class::SMALL),
        _ => (disk.space.holes(HoleKind::Large), Class::LARGE),
    }
}
