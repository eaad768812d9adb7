//! Lists the blocks of a stored fractal heap.

use array_core::Result;
use h5_format::btree2::record::Huge;
use h5_format::{Address, Decoder};

use super::blocks::{direct_block, load_indirect};
use super::{huge, load_header};
use crate::index::btree2;
use crate::store::{BlockList, Content, Disk, Manager};

/// Returns how many objects the heap counts.
pub fn list_blocks(address: Address, disk: &Disk, listed: &mut BlockList) -> Result<u64> {
    let (block, header) = load_header(address, disk)?;
    let table = header.table;
    let statistics = header.statistics;
    listed.add(block)?;
    if let Some(manager) = header.free_space_manager {
        Manager::of_heap(manager, disk)?.blocks(disk).try_for_each(|block| listed.add(block))?;
    }

    let mut unvisited = Vec::from_iter(header.root.map(|root| (root, 0, table.start_block_size, header.root_rows)));
    let mut allocated = 0u64;
    while let Some((child, start, size, rows)) = unvisited.pop() {
        if rows == 0 {
            listed.add(direct_block(child, size))?;
            allocated = allocated.saturating_add(size);
            continue;
        }
        let (block, children) = load_indirect(child.address, start, rows, &header, disk)?;
        listed.add(block)?;
        let slots = table.slots(rows).zip(children);
        unvisited.extend(slots.filter_map(|(slot, child)| Some((child?, start + slot.offset, slot.size, slot.rows))));
    }

    let mut records = Vec::new();
    header
        .huge_tree
        .map_or(Ok(()), |tree| btree2::list_blocks(tree, disk, listed, &mut |record| records.push(record)))?;
    for record in &records {
        let object = Huge::decode(&mut Decoder::new(record, disk.sizes()), header.huge_tree_kind())?.object;
        listed.add_as(huge::block_of(object), Content::RawData)?;
    }
    // When libhdf5 shrinks a heap to its first block, it stops counting that block.
    let uncounted = allocated.wrapping_sub(statistics.allocated_bytes);
    let agrees = uncounted <= table.start_block_size && records.len() as u64 == statistics.huge_objects;
    listed.expect(agrees, || format!("the fractal heap at address {address} miscounts its blocks"));
    Ok(statistics.managed_objects.saturating_add(statistics.huge_objects).saturating_add(statistics.tiny_objects))
}
