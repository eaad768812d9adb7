//! The shape of a B-tree, for both versions: sorted records in leaves, under levels of nodes that load on demand.
//!
//! Changes arrive in sorted batches, and a node that overflows is divided evenly. So a tree that is written once is
//! nearly full.

mod balance;
mod listing;
mod merge;

use array_core::Result;
use array_core::internal::ensure;
use h5_format::Address;
use h5_format::btree2::Pointer;
pub use listing::list_blocks;
pub use merge::Compare;

use crate::store::{Disk, Extent};

pub type NodeId = usize;

/// How many changes a stored tree takes before it is written and unloaded. Each can load a leaf of its own, so without a
/// bound a few scattered changes in a hundred would load the whole tree.
pub fn batch_size(disk: &Disk) -> usize {
    const LEAF_WEIGHT: usize = 16 << 10;
    disk.budget().room_for(LEAF_WEIGHT).max(8)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Left = 0,
    Right = 1,
}

/// How a kind of tree stores its nodes.
pub trait NodeFormat {
    type Record: Clone;

    /// A parent knows each child by one record: the lowest under it (left), or the highest (right).
    const KEY_SIDE: Side;

    /// Version 1 nodes point to their neighbours from this depth up, and can be nearly empty. `None` is version 2, whose
    /// nodes have to stay about half full.
    const LINKED_FROM: Option<u16>;

    /// The most records of a leaf, or children of another node.
    fn capacity(&self, depth: u16) -> usize;

    fn node_size(&self, depth: u16) -> u64;

    fn load(&self, link: &ChildLink<Self::Record>, disk: &Disk) -> Result<NodeContents<Self::Record>>;
}

/// What a parent says of a stored child. Only version 2 counts records.
#[derive(Clone)]
pub struct ChildLink<R> {
    pub pointer: Pointer,
    /// See [`NodeFormat::KEY_SIDE`]. The root has none, nor have the leftmost nodes of version 2.
    pub key: Option<R>,
}

impl<R> ChildLink<R> {
    pub fn uncounted(address: Address, depth: u16, key: Option<R>) -> Self {
        Self { pointer: Pointer { address, depth, records: 0, total_records: 0 }, key }
    }
}

/// What a stored node holds.
pub struct NodeContents<R> {
    pub records: Vec<R>,
    pub children: Vec<ChildLink<R>>,
    pub siblings: [Option<Address>; 2],
}

pub struct Node<R> {
    /// Zero for a leaf.
    pub depth: u16,
    /// `None` for a new node that has not been placed.
    address: Option<Address>,
    /// Set until the node is loaded.
    pub unloaded: Option<ChildLink<R>>,
    pub records: Vec<R>,
    pub children: Vec<NodeId>,
    /// Its neighbours, as they were stored.
    siblings: [Option<Address>; 2],
}

impl<R> Node<R> {
    pub fn len(&self) -> usize {
        self.records.len() + self.children.len()
    }
}

/// A loaded node, together with the subtrees next to it under any of its ancestors.
#[derive(Clone, Copy)]
pub struct Position {
    pub id: NodeId,
    pub beside: [Option<NodeId>; 2],
}

pub struct Tree<F: NodeFormat> {
    pub format: F,
    pub root: NodeId,
    nodes: Vec<Node<F::Record>>,
}

impl<F: NodeFormat> std::ops::Index<NodeId> for Tree<F> {
    type Output = Node<F::Record>;

    fn index(&self, id: NodeId) -> &Self::Output {
        &self.nodes[id]
    }
}

impl<F: NodeFormat> Tree<F> {
    /// Without a `root`, it is one empty leaf.
    pub fn new(format: F, root: Option<ChildLink<F::Record>>) -> Self {
        let mut tree = Self { format, root: 0, nodes: Vec::new() };
        match root {
            Some(root) => tree.add_unloaded(root),
            None => tree.add(0, Vec::new(), Vec::new()),
        };
        tree
    }

    pub fn is_empty(&self) -> bool {
        self[self.root].unloaded.is_none() && self[self.root].len() == 0
    }

    /// The record by which its parent knows a node.
    pub fn key(&self, id: NodeId) -> Option<&F::Record> {
        self[id].unloaded.as_ref().map_or_else(|| self.outermost(id, F::KEY_SIDE), |link| link.key.as_ref())
    }

    /// The lowest or highest record under a loaded node. Unless that is its key, the way there has to be loaded too.
    pub fn outermost(&self, id: NodeId, side: Side) -> Option<&F::Record> {
        match at_end(&self[id].children, side) {
            Some(&child) if side == F::KEY_SIDE => self.key(child),
            Some(&child) => self.outermost(child, side),
            None => at_end(&self[id].records, side),
        }
    }

    /// Puts a new root above the present one. The root keeps its address, since other structures may hold copies of it.
    pub fn deepen(&mut self) {
        let old = self.root;
        let depth = self[self.root].depth + 1;
        self.root = self.add(depth, Vec::new(), vec![old]);
        self.nodes[self.root].address = self.nodes[old].address.take();
    }

    fn add(&mut self, depth: u16, records: Vec<F::Record>, children: Vec<NodeId>) -> NodeId {
        self.nodes.push(Node { depth, address: None, unloaded: None, records, children, siblings: [None; 2] });
        self.nodes.len() - 1
    }

    fn add_unloaded(&mut self, link: ChildLink<F::Record>) -> NodeId {
        let id = self.add(link.pointer.depth, Vec::new(), Vec::new());
        self.nodes[id].address = Some(link.pointer.address);
        self.nodes[id].unloaded = Some(link);
        id
    }

    fn load(&mut self, id: NodeId, disk: &Disk) -> Result<()> {
        let Some(link) = self.nodes[id].unloaded.take() else { return Ok(()) };
        let NodeContents { records, children, siblings } = self.format.load(&link, disk)?;
        let children = children.into_iter().map(|child| self.add_unloaded(child)).collect();
        let node = &mut self.nodes[id];
        *node = Node { records, children, siblings, unloaded: None, ..*node };
        let is_linked = F::LINKED_FROM.is_some_and(|lowest| node.depth >= lowest);
        let may_be_empty = id == self.root || !is_linked;
        ensure!(
            node.len() > 0 || may_be_empty,
            Corrupt,
            "the B-tree node at address {} is empty",
            link.pointer.address
        );
        Ok(())
    }

    /// Loads the nodes that point to their neighbours, down one side of a subtree.
    pub fn load_edge(&mut self, subtree: NodeId, side: Side, disk: &Disk) -> Result<()> {
        let mut next = Some(subtree);
        while let Some(id) = next.filter(|&id| F::LINKED_FROM.is_some_and(|lowest| self[id].depth >= lowest)) {
            self.load(id, disk)?;
            next = at_end(&self[id].children, side).copied();
        }
        Ok(())
    }

    /// Gives up the block of a node that has left the tree.
    pub fn release(&mut self, id: NodeId, disk: &mut Disk) -> Result<()> {
        let size = self.format.node_size(self[id].depth);
        self.nodes[id].address.take().map_or(Ok(()), |address| disk.release(Extent::new(address, size)))
    }

    /// Finds room for the new nodes, and lists all loaded ones for writing, the oldest first.
    pub fn place(&mut self, disk: &mut Disk) -> Result<Vec<Position>> {
        let mut positions = Vec::new();
        let mut unvisited = vec![Position { id: self.root, beside: [None; 2] }];
        while let Some(position) = unvisited.pop() {
            let Node { unloaded: None, children, .. } = &self[position.id] else { continue };
            let [left, right] = position.beside;
            unvisited.extend(children.iter().enumerate().map(|(index, &id)| {
                let before = index.checked_sub(1).map(|index| children[index]);
                Position { id, beside: [before.or(left), children.get(index + 1).copied().or(right)] }
            }));
            positions.push(position);
        }
        positions.sort_unstable_by_key(|position| position.id);
        for &Position { id, .. } in &positions {
            // A reader that follows the file needs a node and its parent's counts to agree, so it keeps the old ones.
            if F::LINKED_FROM.is_none()
                && disk.is_followed()
                && self[id].address.is_some_and(|old| !disk.space().is_fresh(old))
            {
                self.release(id, disk)?;
            }
            if self[id].address.is_none() {
                self.nodes[id].address = Some(disk.allocate(self.format.node_size(self[id].depth))?.address);
            }
        }
        Ok(positions)
    }

    /// The block of a node that has been placed.
    pub fn block(&self, id: NodeId) -> Extent {
        let address = self[id].address.expect("nodes are placed before they are written");
        Extent::new(address, self.format.node_size(self[id].depth))
    }

    /// The neighbour at the same depth. A node that changes has both neighbours loaded, so one that lies under an
    /// unloaded node is still the one that was stored.
    pub fn sibling(&self, position: Position, side: Side) -> Option<Address> {
        let node = &self[position.id];
        let mut nearest = position.beside[side as usize]?;
        let facing = if side == Side::Left { Side::Right } else { Side::Left };
        while self[nearest].depth > node.depth {
            let Some(&child) = at_end(&self[nearest].children, facing) else { return node.siblings[side as usize] };
            nearest = child;
        }
        self[nearest].address
    }
}

fn at_end<T>(items: &[T], side: Side) -> Option<&T> {
    if side == Side::Left { items.first() } else { items.last() }
}
