//! What the two kinds of version 1 B-tree share (section III.A.1).

use array_core::internal::{Context, ensure};
use array_core::{Limit, Result};
use h5_format::Address;
use h5_format::btree1::{Kind, Node, Prefix};

use super::tree::{ChildLink, NodeFormat, Position, Side, Tree};
use crate::store::{Disk, Extent};

/// The link to a root. `lowest` is the depth that the nodes at level 0 have in the [`Tree`].
pub fn root<R>(address: Address, kind: Kind, lowest: u16, disk: &Disk) -> Result<ChildLink<R>> {
    let prefix = Extent::new(address, Prefix::size(disk.sizes()) as u64);
    let level = disk.decode("B-tree node", prefix, |d| Prefix::decode(d, kind))?.level;
    disk.readers().limits().check(Limit::TreeDepth, level.into())?;
    Ok(ChildLink::uncounted(address, u16::from(level) + lowest, None))
}

/// `block` has the size that the file gives all nodes of this kind.
pub fn load(block: Extent, kind: Kind, level: u16, disk: &Disk) -> Result<Node> {
    let node = disk.read(block).and_then(|bytes| Node::decode(bytes, kind, disk.sizes())).and_then(|node| {
        ensure!(u16::from(node.prefix.level) == level, Corrupt, "it has level {}, not {level}", node.prefix.level);
        Ok(node)
    });
    node.context(|| format!("B-tree node at address {}", block.address))
}

pub fn prefix<F: NodeFormat>(tree: &Tree<F>, position: Position) -> Prefix {
    let node = &tree[position.id];
    let level = (node.depth - F::LINKED_FROM.unwrap_or(0)) as u8;
    let children = node.len() as u16;
    Prefix { level, children, left: tree.sibling(position, Side::Left), right: tree.sibling(position, Side::Right) }
}

/// The children that a node has room for, given the file's half of that. A node counts them in 16 bits.
pub fn capacity(half: u16) -> usize {
    (2 * usize::from(half)).min(u16::MAX.into())
}
