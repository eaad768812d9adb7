//! Stores a [`Tree`] as a version 2 B-tree (section III.A.2).
//!
//! That format keeps records in internal nodes too. So every leaf but the leftmost gives its first record to the
//! ancestor in which it separates two children, and gets it back when it is loaded.

use std::cmp::Ordering;

use array_core::internal::{Context, ensure};
use array_core::{Limit, Result};
use h5_format::btree2::{Geometry, Header, Kind, Node, Pointer};
use h5_format::cache_image::BlockKind;
use h5_format::{Address, Decoder, Encoder, Sizes};
use smallvec::SmallVec;

use super::tree::{self, ChildLink, NodeContents, NodeFormat, NodeId, Side, Tree};
use crate::store::{BlockList, Disk, Extent};

/// The node size that libhdf5 gives the trees of links, attributes and huge objects.
pub const SMALL_NODE_SIZE: u32 = 512;

/// No tree with two children in each node can be deeper.
const MAX_DEPTH: u16 = 64;

/// A record as it is stored.
pub type Record = SmallVec<[u8; 32]>;

pub struct BTree2 {
    tree: Tree<Nodes>,
    header: Header,
    address: Option<Address>,
    sizes: Sizes,
    scratch: Vec<u8>,
}

pub struct Nodes {
    geometry: Geometry,
    node_size: u32,
}

impl NodeFormat for Nodes {
    type Record = Record;
    const KEY_SIDE: Side = Side::Left;
    const LINKED_FROM: Option<u16> = None;

    fn capacity(&self, depth: u16) -> usize {
        // The header counts the root's records in 16 bits.
        self.geometry.capacity(depth).min(u16::MAX.into()) + usize::from(depth > 0)
    }

    fn node_size(&self, _: u16) -> u64 {
        self.node_size.into()
    }

    fn load(&self, ChildLink { pointer, key }: &ChildLink<Record>, disk: &Disk) -> Result<NodeContents<Record>> {
        let node = self.geometry.used_size(pointer).and_then(|size| {
            Node::decode(disk.read(Extent::new(pointer.address, size as u64))?, pointer, &self.geometry)
        });
        let node = node.context(|| format!("B-tree node at address {}", pointer.address))?;
        let own = (0..node.records()).map(|index| Record::from_slice(node.record(index).rest()));
        let mut contents = NodeContents { records: Vec::new(), children: Vec::new(), siblings: [None; 2] };
        if node.is_leaf() {
            contents.records.extend(key.clone().into_iter().chain(own));
            return Ok(contents);
        }
        for (index, key) in [key.clone()].into_iter().chain(own.map(Some)).enumerate() {
            contents.children.push(ChildLink { pointer: node.child(index)?, key });
        }
        Ok(contents)
    }
}

impl BTree2 {
    pub fn new(kind: Kind, node_size: u32, record_size: usize, sizes: Sizes) -> Self {
        Self::with_header(Header { kind, node_size, record_size: record_size as u16, root: None }, None, sizes)
    }

    pub fn open(address: Address, disk: &Disk) -> Result<Self> {
        let header = disk.decode("B-tree", header_block(address, disk.sizes()), Header::decode)?;
        disk.readers().limits().check(Limit::TreeDepth, header.root.map_or(0, |root| root.depth.into()))?;
        Ok(Self::with_header(header, Some(address), disk.sizes()))
    }

    /// Also checks that its records are of the expected kind and size.
    pub fn open_of(address: Address, kind: Kind, record_size: usize, disk: &Disk) -> Result<Self> {
        let tree = Self::open(address, disk)?;
        tree.header.expect(kind)?;
        let found = usize::from(tree.header.record_size);
        ensure!(found == record_size, Corrupt, "the B-tree at address {address} has records of {found} bytes");
        Ok(tree)
    }

    fn with_header(header: Header, address: Option<Address>, sizes: Sizes) -> Self {
        let nodes = Nodes { geometry: Geometry::up_to(MAX_DEPTH, &header, sizes), node_size: header.node_size };
        let tree = Tree::new(nodes, header.root.map(|pointer| ChildLink { pointer, key: None }));
        Self { tree, header, address, sizes, scratch: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.tree.is_empty()
    }

    /// The bytes of a record for this tree.
    pub fn record(&mut self, encode: impl FnOnce(&mut Encoder<'_>)) -> Record {
        self.scratch.clear();
        encode(&mut Encoder::new(&mut self.scratch, self.sizes));
        Record::from_slice(&self.scratch)
    }

    /// Each change is a key and the record that it is to have, if any. They are sorted, and `compare` orders a stored
    /// record against a key. Returns the records that were replaced or removed.
    pub fn merge<K>(
        &mut self,
        changes: Vec<(K, Option<Record>)>,
        compare: impl Fn(&mut Decoder<'_>, &K) -> Result<Ordering>,
        disk: &mut Disk,
    ) -> Result<Vec<Record>> {
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        let sizes = self.sizes;
        let compare = |record: &Record, (key, _): &(K, _)| compare(&mut Decoder::new(record, sizes), key);
        self.tree.merge(changes, &compare, &|(_, record)| record, disk)
    }

    /// Returns the address of the header.
    pub fn write(&mut self, disk: &mut Disk) -> Result<Address> {
        disk.check_block_size(self.header.node_size.into())?;
        let allocate = || disk.allocate(Header::size(self.sizes) as u64).map(|block| block.address);
        let address = *self.address.insert(self.address.map_or_else(allocate, Ok)?);
        let positions = match self.is_empty() {
            true => self.tree.release(self.tree.root, disk).map(|()| Vec::new()),
            false => self.tree.place(disk),
        }?;
        self.header.root = (!self.is_empty()).then(|| self.pointer(self.tree.root, true));
        disk.put(BlockKind::BTree2Header, header_block(address, self.sizes), |e| self.header.encode(e))?;
        for position in positions {
            let node = &self.tree[position.id];
            let is_leftmost = position.beside[Side::Left as usize].is_none();
            let own = node.records.iter().skip((!is_leftmost).into());
            let separators = node.children.iter().skip(1).filter_map(|&child| self.tree.key(child));
            let records = |e: &mut Encoder<'_>| own.chain(separators).for_each(|record| _ = e.bytes(record));
            let children = node.children.iter().enumerate();
            let children = children.map(|(index, &child)| self.pointer(child, is_leftmost && index == 0));
            let kind = if node.depth == 0 { BlockKind::BTree2Leaf } else { BlockKind::BTree2Internal };
            let geometry = &self.tree.format.geometry;
            disk.put(kind, self.tree.block(position.id), |e| Node::encode(node.depth, records, children, geometry, e))?;
        }
        Ok(address)
    }

    /// Writes the nodes that are loaded, and drops them.
    pub fn unload(&mut self, disk: &mut Disk) -> Result<()> {
        let address = self.write(disk)?;
        *self = Self::with_header(self.header, Some(address), self.sizes);
        Ok(())
    }

    fn pointer(&self, id: NodeId, is_leftmost: bool) -> Pointer {
        let node = &self.tree[id];
        if let Some(link) = &node.unloaded {
            return link.pointer;
        }
        let total_records = self.count(id).saturating_sub((!is_leftmost).into());
        let records = if node.depth == 0 { total_records } else { node.children.len() as u64 - 1 };
        Pointer { address: self.tree.block(id).address, depth: node.depth, records, total_records }
    }

    /// The records under a node, with the one that an ancestor holds for it.
    fn count(&self, id: NodeId) -> u64 {
        let node = &self.tree[id];
        let own = node.unloaded.as_ref().map_or(node.records.len() as u64, |link| {
            link.pointer.total_records.saturating_add(link.key.is_some().into())
        });
        node.children.iter().map(|&child| self.count(child)).fold(own, u64::saturating_add)
    }
}

/// Adds the blocks of a stored tree to `listed`, and visits its records.
pub fn count_records(address: Address, disk: &Disk) -> Result<u64> {
    let header = disk.decode("B-tree", header_block(address, disk.sizes()), Header::decode)?;
    Ok(header.root.map_or(0, |root| root.total_records))
}

pub fn list_blocks(address: Address, disk: &Disk, listed: &mut BlockList, visit: &mut dyn FnMut(Record)) -> Result<()> {
    let BTree2 { tree, header, .. } = BTree2::open(address, disk)?;
    listed.add(header_block(address, disk.sizes()))?;
    header.root.map_or(Ok(()), |pointer| {
        tree::list_blocks(&tree.format, &ChildLink { pointer, key: None }, disk, listed, visit)
    })
}

fn header_block(address: Address, sizes: Sizes) -> Extent {
    Extent::new(address, Header::size(sizes) as u64)
}
