//! The two B-trees of chunks (section III.A.1 and appendix C.5).

use array_core::Result;
use array_core::internal::Dims;
use h5_format::btree1::{ChunkKey, Kind, Prefix};
use h5_format::btree2::{self, record};
use h5_format::chunk_entry::ChunkEntry;
use h5_format::message::BTreeK;
use h5_format::{Address, Encoder};

use super::alternating::Side;
use super::btree2::BTree2;
use super::chunks::ChunkGrid;
use super::tree::{NodeId, Tree};
use crate::file::{Disk, SIZES};

/// A chunk's position in the grid, and its place in the file.
pub type Record = (Dims, ChunkEntry);

/// What libhdf5 uses.
pub const V2_NODE_SIZE: u32 = 2048;
const V1_CAPACITY: usize = 2 * BTreeK::DEFAULT.chunk_internal as usize;

pub fn new_v1() -> Tree<Record> {
    Tree::new(vec![V1_CAPACITY])
}

/// The tree must not be empty.
pub fn write_v1(tree: &mut Tree<Record>, grid: &ChunkGrid, side: Side, disk: &mut Disk) -> Result<Address> {
    let kind = Kind::Chunks { rank: grid.chunk.len() };
    let size = kind.node_size(V1_CAPACITY, SIZES) as u64;
    for id in tree.blocks.place_stale(side, disk, |_| size)? {
        disk.put(tree.blocks.address(side, id), |e| {
            v1_prefix(tree, side, id, 0).encode(e, kind);
            encode_v1_entries(tree, grid, side, id, e);
        })?;
    }
    Ok(tree.blocks.address(side, tree.root))
}

/// The prefix of any version 1 node. `lowest` is the depth of the nodes at level 0.
pub fn v1_prefix<R>(tree: &Tree<R>, side: Side, id: NodeId, lowest: u16) -> Prefix {
    let node = &tree[id];
    let address = |sibling: Option<NodeId>| sibling.map(|sibling| tree.blocks.address(side, sibling));
    let children = if node.total == 0 { 0 } else { node.records.len() + node.children.len() };
    let level = (node.depth - lowest) as u8;
    Prefix { level, children: children as u16, left: address(node.left), right: address(node.right) }
}

fn encode_v1_entries(tree: &Tree<Record>, grid: &ChunkGrid, side: Side, id: NodeId, e: &mut Encoder<'_>) {
    let node = &tree[id];
    let encode_key = |(coordinates, entry): &Record, step: u64, e: &mut Encoder<'_>| {
        let origin = coordinates.iter().zip(&grid.chunk).map(|(at, size)| (at + step) * size);
        let size = if step == 0 { entry.size as u32 } else { 0 };
        ChunkKey::encode(size, entry.filter_mask, origin.chain([step * grid.element_size]), e);
    };
    let chunks = node.records.iter().map(|record| (record, record.1.address));
    let children = node.children.iter().map(|&child| (tree.first(child), tree.blocks.address(side, child)));
    for (first, address) in chunks.chain(children) {
        encode_key(first, 0, e);
        e.address(address);
    }
    match node.right {
        Some(right) => encode_key(tree.first(right), 0, e),
        // libhdf5 ends the tree with an empty chunk, one step further along every axis.
        None => encode_key(tree.last(id), 1, e),
    }
}

pub fn new_v2(grid: &ChunkGrid) -> BTree2<Record> {
    let kind = if grid.format.is_filtered() { btree2::Kind::FILTERED_CHUNK } else { btree2::Kind::CHUNK };
    BTree2::new(kind, V2_NODE_SIZE, record::Chunk::size(grid.format, grid.chunk.len()))
}

pub fn write_v2(tree: &mut BTree2<Record>, grid: &ChunkGrid, side: Side, disk: &mut Disk) -> Result<Address> {
    tree.write(side, disk, |(coordinates, entry), e| record::Chunk::encode(*entry, coordinates, grid.format, e))
}
