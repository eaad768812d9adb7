//! The links of an old-style group: names in a local heap, and entries under a version 1 B-tree (sections III.A to D).

use array_core::Result;
use array_core::internal::error;
use h5_format::btree1::Kind;
use h5_format::message::{self, BTreeK, LinkTarget};
use h5_format::symbol_table::{Entry, Node, ScratchPad};
use h5_format::{Address, Encoder, local_heap};

use super::alternating::{Blocks, Index, Side};
use super::chunk_tree::v1_prefix;
use super::tree::{NodeId, Tree};
use crate::file::{Disk, SIZES};

const LEAF_CAPACITY: usize = 2 * BTreeK::DEFAULT.group_leaf as usize;
const INTERNAL_CAPACITY: usize = 2 * BTreeK::DEFAULT.group_internal as usize;

/// The leaves of the tree are the symbol table nodes.
pub struct SymbolTable {
    tree: Tree<Entry>,
    heap: LocalHeap,
}

impl SymbolTable {
    pub fn new() -> Self {
        let mut tree = Tree::new(vec![LEAF_CAPACITY, INTERNAL_CAPACITY]);
        tree.deepen();
        let mut heap = LocalHeap::default();
        // The tree's first key.
        heap.insert(b"");
        Self { tree, heap }
    }

    /// Adds hard and soft links.
    pub fn add<'a>(&mut self, links: impl Iterator<Item = message::Link<'a>>) -> Result<()> {
        let entry = |link: message::Link<'_>| {
            let name_offset = self.heap.insert(link.name);
            let (header, scratch_pad) = match link.target {
                LinkTarget::Hard(address) => (Some(address), ScratchPad::Empty),
                LinkTarget::Soft(path) => {
                    let offset = self.heap.insert(path).try_into();
                    (
                        None,
                        ScratchPad::SoftLink {
                            path_offset: offset.map_err(|_| error!(Limit, "the names fill their heap"))?,
                        },
                    )
                }
                _ => return Err(error!(Unsupported, "a symbol table holds only hard and soft links")),
            };
            Ok(Entry { name_offset, header, scratch_pad })
        };
        let entries = links.map(entry).collect::<Result<_>>()?;
        // Names differ no later than at the NUL that ends the shorter, so their ends need not be found.
        let name = |entry: &Entry| &self.heap.data[entry.name_offset as usize..];
        self.tree.merge(entries, |a, b| name(a).cmp(name(b)));
        Ok(())
    }

    fn encode_node(&self, side: Side, id: NodeId, e: &mut Encoder<'_>) {
        let (tree, node) = (&self.tree, &self.tree[id]);
        if node.depth == 0 {
            return Node { entries: node.records.clone() }.encode(e);
        }
        let prefix = v1_prefix(tree, side, id, 1);
        prefix.encode(e, Kind::Group);
        e.length(node.left.map_or(0, |left| tree.last(left).name_offset));
        for &child in &node.children[..prefix.children.into()] {
            e.address(tree.blocks.address(side, child)).length(tree.last(child).name_offset);
        }
    }
}

impl Index for SymbolTable {
    type Root = message::SymbolTable;

    fn write(&mut self, side: Side, disk: &mut Disk) -> Result<Self::Root> {
        let mut blocks = std::mem::take(&mut self.tree.blocks);
        let stale = blocks.place_stale(side, disk, |id| match &self.tree[id] {
            node if node.depth > 0 => Kind::Group.node_size(INTERNAL_CAPACITY, SIZES) as u64,
            node if node.total > 0 => Node::size(LEAF_CAPACITY, SIZES) as u64,
            _ => 0,
        });
        self.tree.blocks = blocks;
        for id in stale? {
            if let Some(address) = self.tree.blocks.find(side, id) {
                disk.put(address, |e| self.encode_node(side, id, e))?;
            }
        }
        let btree = self.tree.blocks.address(side, self.tree.root);
        Ok(message::SymbolTable { btree, heap: self.heap.write(side, disk)? })
    }

    fn backlog(&self, side: Side) -> usize {
        self.tree.blocks.backlog(side)
    }

    fn retire(self, disk: &mut Disk) {
        self.tree.blocks.retire(disk);
        self.heap.blocks.retire(disk);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum HeapBlock {
    Header,
    Data,
}

#[derive(Default)]
struct LocalHeap {
    data: Vec<u8>,
    blocks: Blocks<HeapBlock>,
    /// How much of `data` each copy has.
    written: [usize; 2],
}

impl LocalHeap {
    fn insert(&mut self, text: &[u8]) -> u64 {
        let offset = self.data.len() as u64;
        Encoder::new(&mut self.data, SIZES).c_string(text).align(local_heap::ALIGNMENT);
        offset
    }

    fn write(&mut self, side: Side, disk: &mut Disk) -> Result<Address> {
        let address = self.blocks.place(side, HeapBlock::Header, local_heap::Header::size(SIZES) as u64, disk)?;
        let (len, written) = (self.data.len() as u64, &mut self.written[side.index()]);
        let data_size = self.blocks.extent(side, HeapBlock::Data).map(|old| old.size).filter(|&size| size >= len);
        let data_size = data_size.unwrap_or_else(|| {
            // The names are one block, which moves as a whole when it is full. Spare room makes that rare.
            *written = 0;
            len + if disk.is_finishing { 0 } else { (len / 2).next_multiple_of(local_heap::ALIGNMENT as u64) }
        });
        let data = self.blocks.place(side, HeapBlock::Data, data_size, disk)?;
        let has_free_block = data_size - len >= SIZES.of(0, 2) as u64;
        let first_free_block = if has_free_block { len } else { local_heap::NO_FREE_BLOCK };
        disk.put(address, |e| local_heap::Header { data_size, first_free_block, data }.encode(e))?;
        disk.write(data.plus(*written as u64), &self.data[*written..])?;
        *written = self.data.len();
        if has_free_block {
            disk.put(data.plus(len), |e| local_heap::encode_last_free_block(data_size - len, e))?;
        }
        Ok(address)
    }
}
