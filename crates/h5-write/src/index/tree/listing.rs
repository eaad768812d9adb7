//! Visits every node of a stored tree.

use array_core::Result;
use h5_format::Address;

use super::{ChildLink, NodeFormat, Side};
use crate::store::{BlockList, Disk, Extent};

struct Walk<'a, F: NodeFormat> {
    format: &'a F,
    disk: &'a Disk,
    listed: &'a mut BlockList,
    visit: &'a mut dyn FnMut(F::Record),
    /// For each depth, the node that was seen last and its right neighbour.
    last: Vec<[Option<Address>; 2]>,
}

/// Adds the nodes to `listed`, checks their neighbours and counts, and visits the records in order.
pub fn list_blocks<F: NodeFormat>(
    format: &F,
    root: &ChildLink<F::Record>,
    disk: &Disk,
    listed: &mut BlockList,
    visit: &mut dyn FnMut(F::Record),
) -> Result<()> {
    let mut walk = Walk { format, disk, listed, visit, last: vec![[None; 2]; usize::from(root.pointer.depth) + 1] };
    walk.node(root)?;
    let ends = walk.last.iter().all(|[_, right]| right.is_none());
    listed.expect(ends, || format!("the last node of the B-tree at address {} has a neighbour", root.pointer.address));
    Ok(())
}

impl<F: NodeFormat> Walk<'_, F> {
    /// Returns the number of records under the node.
    fn node(&mut self, link: &ChildLink<F::Record>) -> Result<u64> {
        let address = link.pointer.address;
        let depth = link.pointer.depth;
        self.listed.add(Extent::new(address, self.format.node_size(depth)))?;
        let contents = self.format.load(link, self.disk)?;
        if F::LINKED_FROM.is_some_and(|lowest| depth >= lowest) {
            let now = [Some(address), contents.siblings[Side::Right as usize]];
            let [left, its_right] = std::mem::replace(&mut self.last[usize::from(depth)], now);
            let agrees =
                contents.siblings[Side::Left as usize] == left && (left.is_none() || its_right == Some(address));
            self.listed.expect(agrees, || format!("the B-tree node at address {address} has the wrong neighbours"));
        }
        let mut count = contents.records.len() as u64;
        contents.records.into_iter().for_each(&mut *self.visit);
        for child in &contents.children {
            count += self.node(child)?;
        }
        if F::LINKED_FROM.is_none() {
            let stated = link.pointer.total_records.saturating_add(link.key.is_some().into());
            let agrees = count == stated && link.pointer.records > 0;
            self.listed.expect(agrees, || format!("the B-tree node at address {address} is empty or miscounted"));
        }
        Ok(count)
    }
}
