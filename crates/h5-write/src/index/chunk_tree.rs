//! The two B-trees of chunks (section III.A.1 and appendix C.5).

use array_core::Result;
use array_core::internal::Dims;
use h5_format::btree1::{ChunkKey, Kind};
use h5_format::btree2::{self, record};
use h5_format::cache_image::BlockKind;
use h5_format::chunk_entry::ChunkEntry;
use h5_format::{Address, Decoder, Encoder};

use super::btree1;
use super::btree2::BTree2;
use super::chunks::{ChunkChange, ChunkGrid, Update};
use super::tree::{self, ChildLink, NodeContents, NodeFormat, Position, Side, Tree};
use crate::store::{BlockList, Disk, Extent};

/// What libhdf5 uses.
pub const V2_NODE_SIZE: u32 = 2048;

/// A chunk in a version 1 tree, whose keys count elements rather than chunks.
#[derive(Clone)]
struct Chunk {
    origin: Dims,
    entry: ChunkEntry,
}

struct ChunkNodes {
    kind: Kind,
    capacity: usize,
    node_size: u64,
}

impl ChunkNodes {
    fn new(rank: usize, disk: &Disk) -> Self {
        let kind = Kind::Chunks { rank };
        let capacity = btree1::capacity(disk.superblock().btree_k.chunk_internal);
        Self { kind, capacity, node_size: kind.node_size(capacity, disk.sizes()) as u64 }
    }
}

impl NodeFormat for ChunkNodes {
    type Record = Chunk;
    const KEY_SIDE: Side = Side::Left;
    const LINKED_FROM: Option<u16> = Some(0);

    fn capacity(&self, _: u16) -> usize {
        self.capacity
    }

    fn node_size(&self, _: u16) -> u64 {
        self.node_size
    }

    fn load(&self, ChildLink { pointer, .. }: &ChildLink<Chunk>, disk: &Disk) -> Result<NodeContents<Chunk>> {
        let node = btree1::load(Extent::new(pointer.address, self.node_size), self.kind, pointer.depth, disk)?;
        let siblings = [node.prefix.left, node.prefix.right];
        let mut contents = NodeContents { records: Vec::new(), children: Vec::new(), siblings };
        for index in 0..node.children() {
            let key = node.chunk_key(index)?;
            let address = node.child(index)?;
            let entry = ChunkEntry { address, size: key.size.into(), filter_mask: key.filter_mask };
            let chunk = Chunk { origin: key.origin().collect(), entry };
            match pointer.depth.checked_sub(1) {
                Some(below) => contents.children.push(ChildLink::uncounted(address, below, Some(chunk))),
                None => contents.records.push(chunk),
            }
        }
        Ok(contents)
    }
}

/// A version 1 tree that loses its last chunk goes.
pub fn update_v1(
    root: Option<Address>,
    grid: &ChunkGrid,
    mut changes: Vec<ChunkChange>,
    disk: &mut Disk,
) -> Result<Update> {
    let nodes = ChunkNodes::new(grid.chunk.len(), disk);
    let root = root.map(|root| btree1::root(root, nodes.kind, 0, disk)).transpose()?;
    let mut tree = Tree::new(nodes, root);
    for (position, _) in &mut changes {
        position.iter_mut().zip(&grid.chunk).for_each(|(at, size)| *at *= size);
    }
    let compare = |chunk: &Chunk, (origin, _): &ChunkChange| Ok(chunk.origin.cmp(origin));
    let displaced = tree.merge(changes, &compare, &|(origin, entry)| Some(Chunk { origin, entry: entry? }), disk)?;
    let displaced = displaced.into_iter().map(|chunk| chunk.entry).collect();
    if tree.is_empty() {
        return tree.release(tree.root, disk).map(|()| Update { address: None, displaced });
    }
    // The key that ends the tree follows from its last chunk.
    tree.load_edge(tree.root, Side::Right, disk)?;
    for position in tree.place(disk)? {
        disk.put(BlockKind::BTree1Node, tree.block(position.id), |e| encode_v1(&tree, position, grid, e))?;
    }
    Ok(Update { address: Some(tree.block(tree.root).address), displaced })
}

fn encode_v1(tree: &Tree<ChunkNodes>, position: Position, grid: &ChunkGrid, e: &mut Encoder<'_>) {
    // A key has one more axis than the dataset, for the bytes of an element.
    let encode_key = |Chunk { origin, entry }: &Chunk, e: &mut Encoder<'_>| {
        ChunkKey::encode(entry.size as u32, entry.filter_mask, origin.iter().copied().chain([0]), e);
    };
    let node = &tree[position.id];
    btree1::prefix(tree, position).encode(e, tree.format.kind);
    let chunks = node.records.iter().map(|chunk| (chunk, chunk.entry.address));
    let children = node.children.iter().filter_map(|&child| Some((tree.key(child)?, tree.block(child).address)));
    for (first, address) in chunks.chain(children) {
        encode_key(first, e);
        e.address(address);
    }
    if let Some(next) = position.beside[Side::Right as usize].and_then(|right| tree.key(right)) {
        encode_key(next, e);
    } else if let Some(last) = tree.outermost(position.id, Side::Right) {
        // libhdf5 ends the tree with an empty chunk, one step further along every axis.
        let beyond = last.origin.iter().zip(&grid.chunk).map(|(at, &size)| at.saturating_add(size));
        ChunkKey::encode(0, last.entry.filter_mask, beyond.chain([grid.element_size]), e);
    }
}

pub fn list_v1(root: Address, rank: usize, disk: &Disk, listed: &mut BlockList) -> Result<()> {
    let nodes = ChunkNodes::new(rank, disk);
    tree::list_blocks(&nodes, &btree1::root(root, nodes.kind, 0, disk)?, disk, listed, &mut drop)
}

pub fn update_v2(
    header: Option<Address>,
    node_size: u32,
    grid: &ChunkGrid,
    changes: Vec<ChunkChange>,
    disk: &mut Disk,
) -> Result<Update> {
    let format = grid.format;
    let sizes = disk.sizes();
    let kind = if format.is_filtered() { btree2::Kind::FILTERED_CHUNK } else { btree2::Kind::CHUNK };
    let record_size = record::Chunk::size(format, grid.chunk.len());
    let mut tree = match header {
        Some(address) => BTree2::open_of(address, kind, record_size, disk)?,
        None => BTree2::new(kind, node_size, record_size, sizes),
    };
    let with_record = |(position, entry): ChunkChange| {
        let record = entry.map(|entry| tree.record(|e| record::Chunk::encode(entry, &position, format, e)));
        (position, record)
    };
    let changes = changes.into_iter().map(with_record).collect();
    let compare = |d: &mut Decoder<'_>, position: &Dims| {
        Ok(record::Chunk::decode(d, format)?.coordinates().cmp(position.iter().copied()))
    };
    let mut displaced = Vec::new();
    for record in tree.merge(changes, compare, disk)? {
        displaced.extend(record::Chunk::decode(&mut Decoder::new(&record, sizes), format)?.entry);
    }
    Ok(Update { address: Some(tree.write(disk)?), displaced })
}
