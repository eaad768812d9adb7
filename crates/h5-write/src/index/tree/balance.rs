//! Keeps the nodes of a tree neither too full nor too empty.

use array_core::Result;
use array_core::internal::ensure;

use super::{NodeFormat, NodeId, Tree};
use crate::store::Disk;

impl<F: NodeFormat> Tree<F> {
    /// Splits a node that overflows, and returns the new nodes to its right.
    pub(super) fn divide(&mut self, id: NodeId) -> Result<Vec<NodeId>> {
        let depth = self[id].depth;
        let count = self[id].len();
        let capacity = self.format.capacity(depth);
        if count <= capacity {
            return Ok(Vec::new());
        }
        // In version 2, each half needs one record for itself and one for its parent.
        let least = if F::LINKED_FROM.is_some() { 2 } else { 3 };
        ensure!(capacity >= least, Unsupported, "B-tree nodes with room for {capacity} entries cannot be split");
        let parts = count.div_ceil(capacity);
        let mut records = std::mem::take(&mut self.nodes[id].records).into_iter();
        let mut children = std::mem::take(&mut self.nodes[id].children).into_iter();
        let mut take = |part: usize| {
            let share = count / parts + usize::from(part < count % parts);
            (records.by_ref().take(share).collect(), children.by_ref().take(share).collect())
        };
        (self.nodes[id].records, self.nodes[id].children) = take(0);
        Ok((1..parts).map(take).map(|(records, children)| self.add(depth, records, children)).collect())
    }

    /// Adds levels until one root holds the present one and the nodes that were split off it.
    pub(super) fn grow(&mut self, mut split_off: Vec<NodeId>) -> Result<()> {
        while !split_off.is_empty() {
            self.deepen();
            self.nodes[self.root].children.append(&mut split_off);
            split_off = self.divide(self.root)?;
        }
        Ok(())
    }

    /// Drops the children that are empty. In version 2, also joins those under half full to a neighbour, which
    /// libhdf5 relies on when it deletes.
    pub(super) fn balance_children(&mut self, id: NodeId, disk: &mut Disk) -> Result<()> {
        let children = std::mem::take(&mut self.nodes[id].children).into_iter();
        let (empty, mut children): (Vec<_>, Vec<_>) = children.partition(|&child| self.has_fewer_than(child, 1));
        empty.into_iter().try_for_each(|child| self.release(child, disk))?;
        let least = (self.format.capacity(self[id].depth - 1) / 2).max(2);
        let mut position = 0;
        while F::LINKED_FROM.is_none() && children.len() > 1 && position < children.len() {
            if !self.has_fewer_than(children[position], least) {
                position += 1;
                continue;
            }
            position = position.min(children.len() - 2);
            let right = children.remove(position + 1);
            let split_off = self.join(children[position], right, disk)?;
            position += usize::from(!split_off.is_empty());
            children.splice(position..position, split_off);
        }
        self.nodes[id].children = children;
        Ok(())
    }

    /// A node that is not loaded has not changed, and so is full enough.
    fn has_fewer_than(&self, id: NodeId, count: usize) -> bool {
        self[id].unloaded.is_none() && self[id].len() < count
    }

    /// Moves all of `right` into `left`, and returns what that has no room for.
    fn join(&mut self, left: NodeId, right: NodeId, disk: &mut Disk) -> Result<Vec<NodeId>> {
        self.load(left, disk)?;
        self.load(right, disk)?;
        let records = std::mem::take(&mut self.nodes[right].records);
        let children = std::mem::take(&mut self.nodes[right].children);
        self.nodes[left].records.extend(records);
        self.nodes[left].children.extend(children);
        self.release(right, disk)?;
        if self[left].depth > 0 {
            // An only child had no neighbour to be joined to until now.
            self.balance_children(left, disk)?;
        }
        self.divide(left)
    }

    /// For version 2: drops roots with a single child, and gives the leftmost leaf its first record.
    pub(super) fn shrink(&mut self, disk: &mut Disk) -> Result<()> {
        while let [only] = self[self.root].children[..] {
            self.release(self.root, disk)?;
            self.root = only;
        }
        let split_off = self.reclaim_first(self.root, disk)?;
        self.grow(split_off)
    }

    /// A node that has become the leftmost has no ancestor that could hold its first record. Loading brings that
    /// record down into the leaf.
    fn reclaim_first(&mut self, id: NodeId, disk: &mut Disk) -> Result<Vec<NodeId>> {
        if self[id].unloaded.as_ref().is_some_and(|link| link.key.is_none()) {
            return Ok(Vec::new());
        }
        self.load(id, disk)?;
        if let Some(&first) = self[id].children.first() {
            let split_off = self.reclaim_first(first, disk)?;
            self.nodes[id].children.splice(1..1, split_off);
        }
        self.divide(id)
    }
}
