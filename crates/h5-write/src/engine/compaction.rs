//! Shortens a file whose end holds elements that would fit into its holes, and has the other holes remembered.
//!
//! A commit needs the old and the new elements at once, so replacing a dataset leaves a hole of its size.

use std::cmp::Reverse;

use array_core::Result;

use super::dataset::Dataset;
use super::objects::{Found, Objects};
use super::{File, SlotId};
use crate::store::{Disk, HoleKind, hole_list, unless_damaged};

/// Moving is worth a second commit if this writer has freed this fraction of the file, and at least these bytes.
const WORTHWHILE_DIVISOR: u64 = 8;
const WORTHWHILE_BYTES: u64 = 4 << 10;
/// Fewer free bytes are not worth a list.
const MIN_LISTED_BYTES: u64 = 128;

/// Moves the blocks at the end of a file that is wholly staged, as far as they belong to datasets that were written and
/// fit into holes. It moves no more than was written. Tells whether it has moved any.
pub fn compact(objects: &mut Objects, file: &mut File) -> Result<bool> {
    let space = file.disk.space();
    let least = (space.end() / WORTHWHILE_DIVISOR).max(WORTHWHILE_BYTES);
    if space.released_bytes() < least || space.unused_bytes() < least || file.disk.is_followed() {
        return Ok(false);
    }
    if file.disk.has_foreign_elements() {
        return Ok(false);
    }
    let mut allowance = space.allocated_bytes();
    hole_list::adopt_all(&mut file.disk);
    let mut end = file.disk.space().end();
    let ideal_end = end - file.disk.space().unused_bytes();
    let mut blocks = Vec::new();
    // A program that has asked where elements lie may go on to map them.
    for address in Vec::from_iter(objects.written().filter(|&address| !file.disk.was_located(address))) {
        let header = file.disk.snapshot()?.header(address)?;
        let own = Dataset::load(&header, file).and_then(|dataset| dataset.blocks_beyond(ideal_end, &file.disk));
        blocks.extend(unless_damaged(own)?.into_iter().flatten().map(|placed| (address, placed)));
    }
    blocks.sort_unstable_by_key(|(_, placed)| Reverse(placed.block.address));
    let mut moves = Vec::new();
    for (dataset, placed) in blocks {
        let block = placed.block;
        end = file.disk.space().holes(HoleKind::Large).ending_at(end).map_or(end, |hole| hole.start);
        if block.range().end != end || block.size > allowance {
            break;
        }
        let Some(address) = file.disk.allocate_before(ideal_end.min(block.address.0), block.size) else { break };
        file.disk.copy(block, address)?;
        moves.push((dataset, placed, address));
        allowance -= block.size;
        end = block.address.0;
    }
    let has_moved = !moves.is_empty();
    for (dataset, placed, address) in moves {
        let id = objects.open(Found::Stored(dataset), &mut file.disk);
        objects.change_dataset(id, file)?.move_block(placed, address, &mut file.disk)?;
    }
    Ok(has_moved)
}

/// Lets the root lead to a list of holes, once there are any to speak of. Tells whether that has changed the root.
pub fn anchor_hole_list(objects: &mut Objects, disk: &mut Disk) -> Result<bool> {
    let space = disk.space();
    if disk.hole_list().anchor().is_some() || disk.is_followed() || space.released_bytes() < MIN_LISTED_BYTES {
        return Ok(false);
    }
    if space.unused_bytes() - space.free_at_end() < MIN_LISTED_BYTES {
        return Ok(false);
    }
    let Some(root) = unless_damaged(objects.change(SlotId::ROOT, disk))? else { return Ok(false) };
    // A file with narrow addresses may have no room left for it.
    if hole_list::add_anchor(disk).is_ok() {
        root.header.require_rewrite();
    }
    Ok(true)
}
