//! The links of an old-style group: names in a local heap, and entries under a version 1 B-tree (sections III.A to D).

use std::collections::BTreeMap;

use array_core::Result;
use array_core::internal::{bail, ensure, error};
use h5_format::Address;
use h5_format::btree1::Kind;
use h5_format::cache_image::BlockKind;
use h5_format::message::{self, LinkTarget, SymbolTable};
use h5_format::symbol_table::{Entry, Node, ScratchPad};
use h5_format::{Encoder, Sizes};

use super::btree1;
use super::local_heap::{self, LocalHeap};
use super::tree::{self, ChildLink, Compare, NodeContents, NodeFormat, Position, Side, Tree};
use crate::store::{BlockList, Disk, Extent};

/// The leaves of the tree are the symbol table nodes, so the B-tree's own level 0 is at this depth.
const LOWEST_DEPTH: u16 = 1;

struct SymbolNodes {
    leaf_capacity: usize,
    capacity: usize,
    sizes: Sizes,
}

impl SymbolNodes {
    fn new(disk: &Disk) -> Self {
        let k = disk.superblock().btree_k;
        Self {
            leaf_capacity: btree1::capacity(k.group_leaf),
            capacity: btree1::capacity(k.group_internal),
            sizes: disk.sizes(),
        }
    }
}

impl NodeFormat for SymbolNodes {
    type Record = Entry;
    const KEY_SIDE: Side = Side::Right;
    const LINKED_FROM: Option<u16> = Some(LOWEST_DEPTH);

    fn capacity(&self, depth: u16) -> usize {
        if depth == 0 { self.leaf_capacity } else { self.capacity }
    }

    fn node_size(&self, depth: u16) -> u64 {
        match depth {
            0 => Node::size(self.leaf_capacity, self.sizes) as u64,
            _ => Kind::Group.node_size(self.capacity, self.sizes) as u64,
        }
    }

    fn load(&self, ChildLink { pointer, .. }: &ChildLink<Entry>, disk: &Disk) -> Result<NodeContents<Entry>> {
        let block = Extent::new(pointer.address, self.node_size(pointer.depth));
        if pointer.depth == 0 {
            let records = disk.decode("symbol table node", block, Node::decode)?.entries;
            return Ok(NodeContents { records, children: Vec::new(), siblings: [None; 2] });
        }
        let node = btree1::load(block, Kind::Group, pointer.depth - LOWEST_DEPTH, disk)?;
        let child = |index| {
            let last =
                Entry { name_offset: node.name_offset(index + 1)?, header: None, scratch_pad: ScratchPad::Empty };
            Ok(ChildLink::uncounted(node.child(index)?, pointer.depth - 1, Some(last)))
        };
        let children = (0..node.children()).map(child).collect::<Result<_>>()?;
        Ok(NodeContents { records: Vec::new(), children, siblings: [node.prefix.left, node.prefix.right] })
    }
}

/// Takes the `removed` names, which are sorted, out of a table, and then puts in hard and soft links. A stored table
/// keeps its addresses, of which the group's parents may hold copies.
pub fn update(
    stored: Option<SymbolTable>,
    removed: Vec<&[u8]>,
    added: &[message::Link<'_>],
    disk: &mut Disk,
) -> Result<SymbolTable> {
    let (mut tree, mut heap) = open(stored, added, disk)?;
    let compare = |heap: &LocalHeap, entry: &Entry, name: &[u8]| Ok((*heap.string(entry.name_offset)?).cmp(name));

    // A name that comes back keeps its place in the heap.
    let mut vacated = BTreeMap::new();
    let expected = removed.len();
    if expected > 0 {
        for entry in merge(&mut tree, removed, &|entry, name| compare(&heap, entry, name), &|_| None, disk)? {
            vacated.insert(heap.string(entry.name_offset)?.into_owned(), entry);
        }
    }
    ensure!(vacated.len() == expected, Corrupt, "the names of the group are out of order");
    for entry in vacated.values() {
        if let ScratchPad::SoftLink { path_offset } = entry.scratch_pad {
            heap.remove(path_offset.into())?;
        }
    }
    let kept: Vec<_> = added.iter().map(|link| vacated.remove(link.name).map(|entry| entry.name_offset)).collect();
    vacated.values().try_for_each(|entry| heap.remove(entry.name_offset))?;

    let entries =
        added.iter().zip(kept).map(|(link, offset)| Ok((link.name, entry_for(link, offset, &mut heap, disk)?)));
    let mut entries = entries.collect::<Result<Vec<_>>>()?;
    entries.sort_unstable_by_key(|(name, _)| *name);
    merge(&mut tree, entries, &|entry, (name, _)| compare(&heap, entry, name), &|(_, entry)| Some(entry), disk)?;
    Ok(SymbolTable { btree: write(&mut tree, disk)?, heap: heap.write(disk)? })
}

/// As [`Tree::merge`], but a tree that has been stored takes the changes in batches.
fn merge<C>(
    tree: &mut Tree<SymbolNodes>,
    changes: Vec<C>,
    compare: Compare<'_, Entry, C>,
    into_entry: &dyn Fn(C) -> Option<Entry>,
    disk: &mut Disk,
) -> Result<Vec<Entry>> {
    let count = if tree.is_empty() { usize::MAX } else { tree::batch_size(disk) };
    let mut rest = changes.into_iter();
    let mut displaced = Vec::new();
    loop {
        displaced.extend(tree.merge(rest.by_ref().take(count).collect(), compare, into_entry, disk)?);
        if rest.len() == 0 {
            return Ok(displaced);
        }
        *tree = open_tree(write(tree, disk)?, disk)?;
    }
}

/// Returns the address of the root.
fn write(tree: &mut Tree<SymbolNodes>, disk: &mut Disk) -> Result<Address> {
    for position in tree.place(disk)? {
        let kind = if tree[position.id].depth == 0 { BlockKind::SymbolTableNode } else { BlockKind::BTree1Node };
        disk.put(kind, tree.block(position.id), |e| encode_node(tree, position, e))?;
    }
    Ok(tree.block(tree.root).address)
}

fn open_tree(root: Address, disk: &Disk) -> Result<Tree<SymbolNodes>> {
    Ok(Tree::new(SymbolNodes::new(disk), Some(btree1::root(root, Kind::Group, LOWEST_DEPTH, disk)?)))
}

fn open(
    stored: Option<SymbolTable>,
    added: &[message::Link<'_>],
    disk: &mut Disk,
) -> Result<(Tree<SymbolNodes>, LocalHeap)> {
    let Some(table) = stored else {
        let mut tree = Tree::new(SymbolNodes::new(disk), None);
        tree.deepen();
        return Ok((tree, LocalHeap::new()));
    };
    let size_of = |link: &message::Link<'_>| match link.target {
        LinkTarget::Soft(path) => local_heap::size_of(link.name) + local_heap::size_of(path),
        _ => local_heap::size_of(link.name),
    };
    Ok((open_tree(table.btree, disk)?, LocalHeap::open(table.heap, added.iter().map(size_of).sum(), disk)?))
}

fn entry_for(link: &message::Link<'_>, name_offset: Option<u64>, heap: &mut LocalHeap, disk: &Disk) -> Result<Entry> {
    let name_offset = name_offset.unwrap_or_else(|| heap.insert(link.name, disk));
    let (header, scratch_pad) = match link.target {
        LinkTarget::Hard(address) => (Some(address), ScratchPad::Empty),
        LinkTarget::Soft(path) => {
            let path_offset =
                heap.insert(path, disk).try_into().map_err(|_| error!(Limit, "the names fill their heap"))?;
            (None, ScratchPad::SoftLink { path_offset })
        }
        _ => bail!(Unsupported, "a symbol table holds only hard and soft links"),
    };
    Ok(Entry { name_offset, header, scratch_pad })
}

fn encode_node(tree: &Tree<SymbolNodes>, position: Position, e: &mut Encoder<'_>) {
    let node = &tree[position.id];
    if node.depth == 0 {
        return Node { entries: node.records.clone() }.encode(e);
    }
    // The first key of all is the empty name, at the start of the heap.
    let last_name =
        |subtree: Option<_>| subtree.and_then(|subtree| tree.key(subtree)).map_or(0, |entry| entry.name_offset);
    btree1::prefix(tree, position).encode(e, Kind::Group);
    e.length(last_name(position.beside[Side::Left as usize]));
    for &child in &node.children {
        e.address(tree.block(child).address).length(last_name(Some(child)));
    }
}

pub fn list_blocks(table: SymbolTable, disk: &Disk, listed: &mut BlockList) -> Result<()> {
    let root = btree1::root(table.btree, Kind::Group, LOWEST_DEPTH, disk)?;
    tree::list_blocks(&SymbolNodes::new(disk), &root, disk, listed, &mut drop)?;
    local_heap::list_blocks(table.heap, disk, listed)
}
