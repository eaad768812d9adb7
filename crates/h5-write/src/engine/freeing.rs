//! Frees the objects that have lost their last link, with all that only they lead to.

use array_core::Result;
use foldhash::HashSet;
use h5_format::Address;

use super::inventory::Inventory;
use super::objects::{Found, Objects};
use super::{File, SlotId};
use crate::store::{Extent, unless_damaged};

/// All objects have to be staged, so that their stored headers tell what they own. Returns those that were freed.
pub fn free_orphans(objects: &mut Objects, file: &mut File) -> Result<Vec<SlotId>> {
    let mut freed: Vec<_> = objects.orphans().filter(|&id| objects.can_be_freed(id, &file.disk)).collect();
    let mut lost_links = Vec::new();
    let mut addresses = HashSet::default();
    for &id in &freed {
        addresses.insert(free(id, &mut lost_links, objects, file)?);
    }
    while let Some(address) = lost_links.pop() {
        // A link count that is too low leaves links to what has been freed.
        if addresses.contains(&address) || file.disk.space().is_unused(Extent::new(address, 1)) {
            continue;
        }
        let id = objects.drop_link_to(Found::Stored(address), &mut file.disk)?;
        if objects.can_be_freed(id, &file.disk) {
            addresses.insert(free(id, &mut lost_links, objects, file)?);
            freed.push(id);
        }
    }
    Ok(freed)
}

/// The space of a damaged object is lost, since there is no telling what else lies in it.
fn free(id: SlotId, lost_links: &mut Vec<Address>, objects: &mut Objects, file: &mut File) -> Result<Address> {
    let address = objects.remove(id);
    let header = file.disk.snapshot()?.header(address)?;
    let free_values = &mut File::free_values;
    let mut inventory = Inventory::new(file, free_values);
    if !file.has_shared_messages {
        inventory.add_header(&header)?;
    }
    if unless_damaged(inventory.add_contents(&header, file))?.is_some() {
        inventory.mappings.into_iter().for_each(|id| file.free_mappings(id));
        inventory.listed.release(&mut file.disk)?;
        lost_links.extend(inventory.targets);
    }
    Ok(address)
}
