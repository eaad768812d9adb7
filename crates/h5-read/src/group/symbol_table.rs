//! The links of an old-style group: a B-tree of symbol table nodes, with names in a local heap (section III.B).

use std::borrow::Cow;

use array_core::Result;
use array_core::internal::{ensure, error};
use h5_format::Address;
use h5_format::btree1::Kind;
use h5_format::local_heap::string_at;
use h5_format::message::{self, LinkTarget};
use h5_format::symbol_table::{Entry, Node, ScratchPad};

use super::link::NamedLink;
use crate::store::{Place, Store};
use crate::structure::btree1::Tree;
use crate::structure::local_heap::LocalHeap;
use crate::structure::partition_point;

pub(super) struct SymbolTable {
    tree: Tree,
    heap: LocalHeap,
}

impl SymbolTable {
    pub fn open(store: &Store, table: message::SymbolTable) -> Result<Self> {
        let tree = Tree { root: table.btree, kind: Kind::Group };
        tree.root(store)?;
        Ok(Self { tree, heap: LocalHeap::open(store, table.heap)? })
    }

    pub fn find(&self, store: &Store, name: &[u8]) -> Result<Option<NamedLink>> {
        let is_before = |offset| Ok(*self.heap.string(store, offset)? < *name);
        let found = self.tree.descend(store, |node| {
            let index = partition_point(node.children(), |index| is_before(node.name_offset(index + 1)?))?;
            Ok((index < node.children()).then_some(index))
        })?;
        let Some((leaf, index)) = found else { return Ok(None) };
        let entries = entries(store, leaf.child(index)?)?;
        let position = partition_point(entries.len(), |index| is_before(entries[index].name_offset))?;
        let link = |entry| link(entry, |offset| self.heap.string(store, offset).map(Cow::from));
        Ok(entries.get(position).map(link).transpose()?.filter(|link| *link.name == *name))
    }

    pub fn for_each(&self, store: &Store, mut visit: impl FnMut(NamedLink) -> Result<()>) -> Result<()> {
        let names = self.heap.data(store)?;
        self.tree.for_each_leaf(store, &mut |leaf, budget| {
            (0..leaf.children()).try_for_each(|index| {
                let entries = entries(store, leaf.child(index)?)?;
                budget.spend(Node::size(entries.len(), store.sizes) as u64)?;
                entries.iter().try_for_each(|entry| visit(link(entry, |offset| Ok(string_at(&names, offset)?.into()))?))
            })
        })
    }
}

fn entries(store: &Store, address: Address) -> Result<Vec<Entry>> {
    let place = Place("symbol table node", address);
    let count = store.decode(place, Node::PREFIX_SIZE as u64, Node::decode_count)?;
    Ok(store.decode(place, Node::size(count, store.sizes) as u64, Node::decode)?.entries)
}

/// A scratch pad's copy of a group's addresses can be out of date, so only a soft link's is used.
fn link<'a>(entry: &Entry, string: impl Fn(u64) -> Result<Cow<'a, [u8]>>) -> Result<NamedLink> {
    let (name, path);
    name = string(entry.name_offset)?;
    ensure!(!name.is_empty(), Corrupt, "a link has no name");
    let target = if let ScratchPad::SoftLink { path_offset } = entry.scratch_pad {
        path = string(path_offset.into())?;
        LinkTarget::Soft(&path)
    } else {
        LinkTarget::Hard(entry.header.ok_or_else(|| error!(Corrupt, "\"{}\" has no address", name.escape_ascii()))?)
    };
    Ok(message::Link { name: &name, creation_order: None, target }.into())
}
