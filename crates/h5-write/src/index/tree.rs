//! The shape of a B-tree in memory, for both versions: sorted records in leaves, under levels of linked nodes.
//!
//! Records arrive in sorted batches, and a node that overflows is divided evenly. So a tree that is written once is
//! nearly full, and no node but the root is less than half full, which libhdf5 relies on when it deletes.

use std::cmp::Ordering;

use super::alternating::Blocks;

pub type NodeId = usize;

pub struct Node<R> {
    /// Zero for a leaf.
    pub depth: u16,
    /// Of a leaf.
    pub records: Vec<R>,
    pub children: Vec<NodeId>,
    /// The records in all leaves below.
    pub total: u64,
    /// The neighbours at the same depth, under any parent.
    pub left: Option<NodeId>,
    pub right: Option<NodeId>,
}

pub struct Tree<R> {
    pub root: NodeId,
    pub blocks: Blocks<NodeId>,
    nodes: Vec<Node<R>>,
    /// The most records of a leaf, then the most children at each depth. The last holds for all greater depths.
    capacities: Vec<usize>,
}

impl<R> std::ops::Index<NodeId> for Tree<R> {
    type Output = Node<R>;

    fn index(&self, node: NodeId) -> &Node<R> {
        &self.nodes[node]
    }
}

impl<R: Clone> Tree<R> {
    /// One empty leaf.
    pub fn new(capacities: Vec<usize>) -> Self {
        let mut tree = Self { root: 0, blocks: Blocks::default(), nodes: Vec::new(), capacities };
        tree.add(0, Vec::new(), Vec::new());
        tree
    }

    /// The lowest record under a node that is not empty.
    pub fn first(&self, node: NodeId) -> &R {
        self[node].children.first().map_or_else(|| &self[node].records[0], |&child| self.first(child))
    }

    /// The highest record under a node that is not empty.
    pub fn last(&self, node: NodeId) -> &R {
        let Node { records, children, .. } = &self[node];
        children.last().map_or_else(|| &records[records.len() - 1], |&child| self.last(child))
    }

    /// Puts a new root above the present one.
    pub fn deepen(&mut self) {
        self.root = self.add(self[self.root].depth + 1, Vec::new(), vec![self.root]);
    }

    /// Adds records, each in place of any that is equal to it.
    pub fn merge(&mut self, mut batch: Vec<R>, compare: impl Fn(&R, &R) -> Ordering) {
        if batch.is_empty() {
            return;
        }
        batch.sort_unstable_by(&compare);
        let mut siblings = self.merge_under(self.root, batch, &compare);
        while !siblings.is_empty() {
            self.deepen();
            self.nodes[self.root].children.append(&mut siblings);
            siblings = self.divide(self.root);
        }
    }

    /// Returns the nodes that were split off to the right.
    fn merge_under(&mut self, node: NodeId, mut batch: Vec<R>, compare: &impl Fn(&R, &R) -> Ordering) -> Vec<NodeId> {
        self.blocks.touch(node);
        if self[node].depth == 0 {
            merge_sorted(&mut self.nodes[node].records, batch, compare);
            return self.divide(node);
        }
        // In a group's tree, the neighbour repeats this node's last key.
        self[node].right.into_iter().for_each(|right| self.blocks.touch(right));
        for position in (0..self[node].children.len()).rev() {
            let child = self[node].children[position];
            let share = match position {
                0 => std::mem::take(&mut batch),
                _ => batch.split_off(batch.partition_point(|record| compare(record, self.first(child)).is_lt())),
            };
            if !share.is_empty() {
                let siblings = self.merge_under(child, share, compare);
                self.nodes[node].children.splice(position + 1..position + 1, siblings);
            }
        }
        self.divide(node)
    }

    /// Splits a node that overflows, and returns the new nodes to its right.
    fn divide(&mut self, node: NodeId) -> Vec<NodeId> {
        let depth = self[node].depth;
        let count = self[node].records.len() + self[node].children.len();
        let parts = count.div_ceil(self.capacities[usize::from(depth).min(self.capacities.len() - 1)]);
        let mut records = std::mem::take(&mut self.nodes[node].records).into_iter();
        let mut children = std::mem::take(&mut self.nodes[node].children).into_iter();
        let mut take = |part: usize| {
            let share = count / parts + usize::from(part < count % parts);
            (records.by_ref().take(share).collect(), children.by_ref().take(share).collect())
        };
        (self.nodes[node].records, self.nodes[node].children) = take(0);
        self.recount(node);
        let mut previous = node;
        let split_off = |part| {
            let (records, children) = take(part);
            let new = self.add(depth, records, children);
            self.link_after(std::mem::replace(&mut previous, new), new);
            new
        };
        (1..parts).map(split_off).collect()
    }

    fn add(&mut self, depth: u16, records: Vec<R>, children: Vec<NodeId>) -> NodeId {
        let node = self.nodes.len();
        self.nodes.push(Node { depth, records, children, total: 0, left: None, right: None });
        self.recount(node);
        self.blocks.touch(node);
        node
    }

    fn link_after(&mut self, left: NodeId, new: NodeId) {
        let right = self.nodes[left].right.replace(new);
        (self.nodes[new].left, self.nodes[new].right) = (Some(left), right);
        if let Some(right) = right {
            self.nodes[right].left = Some(new);
            self.blocks.touch(right);
        }
    }

    fn recount(&mut self, node: NodeId) {
        let below: u64 = self[node].children.iter().map(|&child| self[child].total).sum();
        self.nodes[node].total = below + self[node].records.len() as u64;
    }
}

fn merge_sorted<R>(records: &mut Vec<R>, batch: Vec<R>, compare: impl Fn(&R, &R) -> Ordering) {
    if records.is_empty() {
        *records = batch;
        return;
    }
    for record in batch {
        match records.binary_search_by(|old| compare(old, &record)) {
            Ok(position) => records[position] = record,
            Err(position) => records.insert(position, record),
        }
    }
}
