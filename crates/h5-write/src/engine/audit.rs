//! A check of the bookkeeping of space and links against the structures in the file.

use std::collections::{BTreeMap, BTreeSet};

use array_core::internal::{Context, ensure, for_each_pointer};
use array_core::{DType, Kind, Result};
use h5_format::global_heap::Id;
use h5_format::{Address, Decoder};

use super::File;
use super::inventory::Inventory;
use crate::index::global_heap;
use crate::store::{Extent, HoleKind, Journal, unless_damaged};

/// Checks a file that is wholly staged, and returns the bytes that are neither in use nor free.
pub fn audit(file: &mut File, journal: &Journal) -> Result<u64> {
    let (mut blocks, collections) = reachable_blocks(file)?;
    blocks.extend(journal.blocks().chain(file.disk.hole_list().anchor()).chain(file.disk.growth_mark()));
    let everything = Extent::of(0..file.disk.space().end());
    blocks.extend(file.disk.copies_within(everything).iter().map(|copy| copy.place));
    blocks.extend(
        HoleKind::ALL.iter().flat_map(|&kind| file.disk.hole_list().unchecked(kind).by_position()).map(Extent::of),
    );
    for address in collections {
        blocks.push(global_heap::load(address, &file.disk)?.0);
    }
    check_blocks(blocks, file)
}

/// All that the root leads to. The global heap collections come apart from the other blocks.
pub fn reachable_blocks(file: &mut File) -> Result<(Vec<Extent>, BTreeSet<Address>)> {
    let snapshot = file.disk.snapshot()?.clone();
    let root = file.disk.superblock().root;
    let mut links = BTreeMap::from([(root, 1)]);
    let mut unvisited = vec![root];
    let mut blocks = Vec::new();
    let mut collections = BTreeSet::new();
    while let Some(address) = unvisited.pop() {
        let header = snapshot.header(address)?;
        let note = &mut |file: &mut File, dtype: &DType, elements: &mut [u8]| {
            note_values(dtype, elements, file, &mut collections)
        };
        let mut inventory = Inventory::new(file, note);
        let added = inventory.add_header(&header).and_then(|()| inventory.add_contents(&header, file));
        added.context(|| format!("object at address {address}"))?;
        let Inventory { listed, targets, mappings, .. } = inventory;
        blocks.extend(listed.into_sound()?);
        collections.extend(mappings.map(|id| id.collection));
        for target in targets {
            let count = links.entry(target).or_insert(0);
            *count += 1;
            unvisited.extend((*count == 1).then_some(target));
        }
    }
    for (address, found) in links {
        let header = snapshot.header(address)?;
        let stated = header.link_count(file.disk.sizes())?;
        ensure!(
            found <= stated || header.is_datatype(),
            Corrupt,
            "the object at address {address} counts {stated} of {found} links"
        );
    }
    Ok((blocks, collections))
}

/// Notes the heap collections that variable-length values are in.
fn note_values(dtype: &DType, elements: &mut [u8], file: &mut File, collections: &mut BTreeSet<Address>) -> Result<()> {
    for_each_pointer(dtype, elements, &mut |kind, pointer| {
        let d = &mut Decoder::new(pointer, file.disk.sizes());
        if !matches!(kind, Kind::Reference(_))
            && d.u32()? > 0
            && let Some(id) = Id::decode(d)?
            && unless_damaged(file.heap.object(id, &mut file.disk))?.is_some()
        {
            collections.insert(id.collection);
        }
        Ok(())
    })
}

fn check_blocks(mut blocks: Vec<Extent>, file: &File) -> Result<u64> {
    blocks.retain(|block| block.size > 0);
    blocks.sort_unstable_by_key(|block| block.address);
    for pair in blocks.windows(2) {
        ensure!(pair[0].range().end <= pair[1].address.0, Corrupt, "{:?} overlaps {:?}", pair[0], pair[1]);
    }
    let space = file.disk.space();
    for &block in &blocks {
        space.check(block)?;
        ensure!(!space.is_unused(block), Corrupt, "{block:?} is in use and free");
    }
    Ok(space.bytes_in_use() - blocks.iter().map(|block| block.size).sum::<u64>())
}
