//! Stores a [`Tree`] as a version 2 B-tree (section III.A.2).
//!
//! That format keeps records in internal nodes too. So every leaf but the leftmost gives its first record to the
//! ancestor in which it separates two children.

use array_core::Result;
use h5_format::btree2::{Geometry, Header, Kind, Node, Pointer};
use h5_format::{Address, Encoder};

use super::alternating::Side;
use super::tree::{NodeId, Tree};
use crate::file::{Disk, SIZES};

/// The node size that libhdf5 gives the trees of links, attributes and huge objects.
pub const SMALL_NODE_SIZE: u32 = 512;

/// Half-full nodes of the largest records pass 2^64 records at this depth.
const MAX_DEPTH: u16 = 32;

const HEADER_BLOCK: NodeId = NodeId::MAX;

pub struct BTree2<R> {
    pub tree: Tree<R>,
    header: Header,
    geometry: Geometry,
}

impl<R: Clone> BTree2<R> {
    pub fn new(kind: Kind, node_size: u32, record_size: usize) -> Self {
        let header = Header { kind, node_size, record_size: record_size as u16, root: None };
        let geometry = Geometry::up_to(MAX_DEPTH, &header, SIZES);
        let capacities = (0..=MAX_DEPTH).map(|depth| geometry.capacity(depth) + usize::from(depth > 0));
        Self { tree: Tree::new(capacities.collect()), header, geometry }
    }

    /// Returns the address of the header.
    pub fn write(&mut self, side: Side, disk: &mut Disk, encode: impl Fn(&R, &mut Encoder<'_>)) -> Result<Address> {
        let address = self.tree.blocks.place(side, HEADER_BLOCK, Header::size(SIZES) as u64, disk)?;
        let stale = self.tree.blocks.place_stale(side, disk, |_| self.header.node_size.into())?;
        let root = Some(self.pointer(side, self.tree.root)).filter(|root| root.records > 0);
        disk.put(address, |e| Header { root, ..self.header }.encode(e))?;
        for id in stale {
            let node = &self.tree[id];
            let own = node.records.iter().skip(node.left.is_some().into());
            let separators = node.children.iter().skip(1).map(|&child| self.tree.first(child));
            let records = |e: &mut Encoder<'_>| own.chain(separators).for_each(|record| encode(record, e));
            let children = node.children.iter().map(|&child| self.pointer(side, child));
            let address = self.tree.blocks.address(side, id);
            disk.put(address, |e| Node::encode(node.depth, records, children, &self.geometry, e))?;
        }
        Ok(address)
    }

    fn pointer(&self, side: Side, id: NodeId) -> Pointer {
        let node = &self.tree[id];
        let total_records = node.total - u64::from(node.left.is_some());
        let records = if node.depth == 0 { total_records } else { node.children.len() as u64 - 1 };
        Pointer { address: self.tree.blocks.address(side, id), depth: node.depth, records, total_records }
    }
}
