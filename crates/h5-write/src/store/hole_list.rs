//! Remembers the holes of a file from one opening to the next, without changing its format or who can read it.
//!
//! A file with HDF5's own persistent free-space managers uses those instead. Any other gets these three structures,
//! with little-endian numbers of 8 bytes and HDF5's lookup3 checksums:
//!
//! | structure | where | contents |
//! | --- | --- | --- |
//! | message | a null message in the root group's header, which other readers skip | `arrayioH`, the anchor's address |
//! | anchor | a block of its own | `arrayioH`, its own address, the list's address and size, a checksum |
//! | list | within one of the holes | for up to 4,096 of the largest holes, a [`HoleKind`] in one byte, an address and a size; then a checksum |
//!
//! libhdf5 uses only the holes that it has made since it opened the file, so the list stays true or is lost. Other
//! libraries may use any hole, so a listed one counts only while it reads as zeros.

use array_core::Result;
use array_core::internal::ensure;
use h5_format::message::{MessageFlags, MessageType};
use h5_format::{Address, Decoder, Encoder, Sizes, checksum};

use super::space::HoleKind;
use super::{Disk, Extent, Messages, Ranges, encoded, unless_damaged};

const SIGNATURE: &[u8; 8] = b"arrayioH";
/// The signature, its own address, the address and size of the list, and a checksum.
const ANCHOR_SIZE: u64 = 36;
/// A kind, an address and a size.
const ENTRY_SIZE: u64 = 17;
/// Each opening reads the list, and each that changes the file writes it.
const MAX_ENTRIES: usize = 4096;
/// No structure is smaller.
const MIN_HOLE: u64 = 16;
/// A part of a listed hole is checked and taken over in steps of at least this size.
const MIN_ADOPTED: u64 = 16 << 10;

#[derive(Default)]
pub struct HoleList {
    anchor: Option<Address>,
    /// Whether the anchor names a list.
    is_stored: bool,
    /// By [`HoleKind`], the listed holes that have not been checked yet.
    unchecked: [Ranges; 3],
}

impl HoleList {
    pub fn anchor(&self) -> Option<Extent> {
        self.anchor.map(|address| Extent::new(address, ANCHOR_SIZE))
    }

    pub fn unchecked(&self, kind: HoleKind) -> &Ranges {
        &self.unchecked[kind as usize]
    }

    /// Adds the message that names the anchor, if there is one. It has to be the first of the root's.
    pub fn push_message(&self, out: &mut Messages) -> Result<()> {
        let Some(anchor) = self.anchor else { return Ok(()) };
        out.push(MessageType::NULL, MessageFlags::NONE, |e| _ = e.bytes(SIGNATURE).u64(anchor.0))
    }
}

/// Finds the anchor and the list. Whatever is missing or damaged is done without.
pub fn load(disk: &mut Disk) -> Result<()> {
    let Some(root) = unless_damaged(disk.snapshot()?.header(disk.superblock.root))? else { return Ok(()) };
    let named = root.null_messages().into_iter().find_map(|message| message.strip_prefix(SIGNATURE)?.first_chunk());
    let Some(anchor) = named.map(|&bytes| Address(u64::from_le_bytes(bytes))) else { return Ok(()) };
    let Some(list) = unless_damaged(read_anchor(anchor, disk))? else { return Ok(()) };
    disk.hole_list.anchor = Some(anchor);
    disk.hole_list.is_stored = list.size > 0;
    if list.size > 0
        && let Some(holes) = unless_damaged(read_list(list, disk))?
    {
        disk.hole_list.unchecked = holes;
        // The list's own checksum shows that nothing else has taken its place.
        for kind in HoleKind::ALL {
            for own in disk.hole_list.unchecked[kind as usize].cut(list.range()) {
                disk.space.add_listed_hole(Extent::of(own.clone()), kind)?;
                disk.space.mark_stale(own);
            }
        }
    }
    Ok(())
}

fn read_checked(block: Extent, disk: &Disk) -> Result<Vec<u8>> {
    let mut bytes = disk.read(block)?;
    let stated = bytes.split_off(bytes.len().saturating_sub(checksum::SIZE));
    ensure!(stated == checksum::lookup3(&bytes).to_le_bytes(), Corrupt, "its checksum is wrong");
    Ok(bytes)
}

fn read_anchor(anchor: Address, disk: &Disk) -> Result<Extent> {
    let bytes = read_checked(Extent::new(anchor, ANCHOR_SIZE), disk)?;
    let d = &mut Decoder::new(&bytes[SIGNATURE.len()..], Sizes::STANDARD);
    ensure!(bytes.starts_with(SIGNATURE) && d.u64()? == anchor.0, Corrupt, "it is no anchor");
    Ok(Extent::new(Address(d.u64()?), d.u64()?))
}

fn read_list(list: Extent, disk: &Disk) -> Result<[Ranges; 3]> {
    ensure!(list.size <= list_size(MAX_ENTRIES), Corrupt, "it is too long");
    let mut holes = <[Ranges; 3]>::default();
    for entry in read_checked(list, disk)?.chunks(ENTRY_SIZE as usize) {
        let d = &mut Decoder::new(entry, Sizes::STANDARD);
        let kind = usize::from(d.u8()?);
        let hole = Extent::new(Address(d.u64()?), d.u64()?);
        disk.space.check(hole)?;
        let is_new = !holes.iter().any(|known| known.overlaps(&hole.range()));
        ensure!(is_new && kind < holes.len(), Corrupt, "it is inconsistent");
        holes[kind]
            .insert_within(hole.range(), if kind == HoleKind::Large as usize { 0..u64::MAX } else { hole.range() });
    }
    Ok(holes)
}

fn list_size(entries: usize) -> u64 {
    entries as u64 * ENTRY_SIZE + checksum::SIZE as u64
}

/// Offers the space a listed hole for a block, if that fits it better than any that it has.
pub fn adopt_for(size: u64, kind: HoleKind, interval: u64, disk: &mut Disk) {
    let Some(hole) = disk.hole_list.unchecked(kind).fitting(size, interval).next() else { return };
    let own = disk.space.holes(kind).fitting(size, interval).next();
    if own.is_none_or(|own| own.end - own.start > hole.end - hole.start) {
        let needed_end = hole.start.next_multiple_of(interval) + size.max(MIN_ADOPTED).next_multiple_of(interval);
        adopt(Extent::of(hole.start..hole.end.min(needed_end)), kind, disk);
    }
}

/// Offers the space the listed holes that lie before its end, or before a hole there, so that it can give them up.
pub fn adopt_last(disk: &mut Disk) {
    loop {
        let end = disk.space.end();
        let free_from = disk.space.holes(HoleKind::Large).ending_at(end).map_or(end, |hole| hole.start);
        let Some(hole) = disk.hole_list.unchecked(HoleKind::Large).ending_at(free_from) else { return };
        adopt(Extent::of(hole), HoleKind::Large, disk);
    }
}

pub fn adopt_all(disk: &mut Disk) {
    for kind in HoleKind::ALL {
        for hole in Vec::from_iter(disk.hole_list.unchecked(kind).by_position()) {
            adopt(Extent::of(hole), kind, disk);
        }
    }
}

/// A hole that cannot be read, or holds anything, is forgotten.
fn adopt(hole: Extent, kind: HoleKind, disk: &mut Disk) {
    disk.hole_list.unchecked[kind as usize].cut(hole.range());
    let is_zero = |part| disk.read(part).is_ok_and(|bytes| super::is_zero(&bytes));
    if hole.parts(1 << 20).all(is_zero) {
        _ = disk.space.add_listed_hole(hole, kind);
    }
}

/// Makes an anchor, which the root has yet to name.
pub fn add_anchor(disk: &mut Disk) -> Result<()> {
    disk.hole_list.anchor = Some(disk.allocate(ANCHOR_SIZE)?.address);
    write_anchor(Extent::new(Address(0), 0), disk)
}

/// Has to be durable before a commit that uses any listed hole.
pub fn withdraw(disk: &mut Disk) -> Result<()> {
    if disk.hole_list.is_stored { write_anchor(Extent::new(Address(0), 0), disk) } else { Ok(()) }
}

fn write_anchor(list: Extent, disk: &mut Disk) -> Result<()> {
    let Some(anchor) = disk.hole_list.anchor else { return Ok(()) };
    disk.hole_list.is_stored = list.size > 0;
    let encode =
        |e: &mut Encoder<'_>| _ = e.bytes(SIGNATURE).u64(anchor.0).u64(list.address.0).u64(list.size).checksum();
    disk.write(anchor, &encoded(Sizes::STANDARD, encode))
}

/// Follows the last commit, and the zeroing of the holes. A crash within it loses the list and nothing else.
pub fn save(disk: &mut Disk) -> Result<()> {
    if disk.hole_list.anchor.is_none() || disk.hole_list.is_stored {
        return Ok(());
    }
    let mut holes = Vec::new();
    let mut large = Ranges::default();
    for kind in HoleKind::ALL {
        for hole in disk.space.holes(kind).by_position().chain(disk.hole_list.unchecked(kind).by_position()) {
            match kind {
                HoleKind::Large if large.overlaps(&hole) => {}
                HoleKind::Large => _ = large.insert(hole),
                _ => holes.push((kind, Extent::of(hole))),
            }
        }
    }
    holes.extend(large.by_position().map(|hole| (HoleKind::Large, Extent::of(hole))));
    holes.retain(|(_, hole)| hole.size >= MIN_HOLE && hole.range().end <= disk.space.flushed_end());
    holes.sort_by_key(|(_, hole)| std::cmp::Reverse(hole.size));
    let Some(&(_, largest)) = holes.first() else { return Ok(()) };
    holes.truncate(MAX_ENTRIES.min(((largest.size - checksum::SIZE as u64) / ENTRY_SIZE) as usize));
    let size = list_size(holes.len());
    let Some(&(_, host)) = holes.iter().rfind(|(_, hole)| hole.size >= size) else { return Ok(()) };
    let list = Extent::new(host.address, size);
    if !super::is_zero(&disk.read(list)?) {
        return Ok(());
    }
    let bytes = encoded(Sizes::STANDARD, |e| {
        holes.iter().for_each(|&(kind, hole)| _ = e.u8(kind as u8).u64(hole.address.0).u64(hole.size));
        e.checksum();
    });
    disk.write(list.address, &bytes)?;
    write_anchor(list, disk)
}
