//! The links of an old-style group: a B-tree of symbol table nodes, with names in a local heap (section III.B).

use std::borrow::Cow;
use std::sync::Arc;

use array_core::Result;
use array_core::internal::{ensure, error};
use h5_format::Address;
use h5_format::btree1::Kind;
use h5_format::local_heap::string_at;
use h5_format::message::{self, LinkTarget};
use h5_format::symbol_table::{Entry, Node, ScratchPad};

use super::link::NamedLink;
use crate::objects::Container;
use crate::store::{LastPage, Place, Store};
use crate::structure::btree1::{CachedNode, Tree};
use crate::structure::{Damage, LocalHeap, partition_point};

const NODE: &str = "symbol table node";

pub(super) struct SymbolTable {
    tree: Tree,
    root: Arc<CachedNode>,
    heap: LocalHeap,
}

impl SymbolTable {
    pub fn open(store: &Store, table: message::SymbolTable) -> Result<Self> {
        let tree = Tree { root: table.btree, kind: Kind::Group };
        Ok(Self { tree, root: tree.root(store)?, heap: LocalHeap::open(store, table.heap)? })
    }

    pub fn find(&self, file: &Container, name: &[u8]) -> Result<Option<NamedLink>> {
        let store = file.store();
        let mut page = LastPage::default();
        let mut is_before = |offset| self.heap.with_string(store, &mut page, offset, |other| other < name);
        let found = self.tree.descend(store, &self.root, |node| {
            let index = partition_point(node.children(), |index| is_before(node.name_offset(index + 1)?))?;
            Ok((index < node.children()).then_some(index))
        })?;
        let Some((leaf, index)) = found else { return Ok(None) };
        let node = leaf.child(index)?;
        let entries = store.resources().metadata.get_or_load(store.key(node, 0), || {
            entries(file, node).map(|entries| {
                let weight = size_of_val(&entries[..]);
                (entries, weight)
            })
        })?;
        let position = partition_point(entries.len(), |index| is_before(entries[index].name_offset))?;
        let link = |entry| link(entry, |offset| self.heap.string(store, offset).map(Cow::from));
        Ok(entries.get(position).map(link).transpose()?.filter(|link| *link.name == *name))
    }

    pub fn count(&self, store: &Store) -> Result<u64> {
        let mut total = 0;
        self.tree.for_each_leaf(store, &Damage::refused(), &mut |leaf, budget| {
            (0..leaf.children()).try_for_each(|index| {
                let count = entry_count(store, leaf.child(index)?)?;
                total += count as u64;
                budget.spend(Node::size(count, store.sizes()) as u64)
            })
        })?;
        Ok(total)
    }

    pub fn for_each(
        &self,
        file: &Container,
        damage: &Damage,
        mut visit: impl FnMut(NamedLink) -> Result<()>,
    ) -> Result<()> {
        let store = file.store();
        // A heap that is cut off cannot be read whole, but its first names can still be read one by one.
        let names = file.damage().skip(self.heap.data(store))?;
        let string = |offset| match &names {
            Some(names) => string_at(names, offset).map(Cow::from),
            None => self.heap.string(store, offset).map(Cow::from),
        };
        self.tree.for_each_leaf(store, damage, &mut |leaf, budget| {
            for index in 0..leaf.children() {
                let Some(entries) = damage.skip(leaf.child(index).and_then(|node| entries(file, node)))? else {
                    continue;
                };
                budget.spend(Node::size(entries.len(), store.sizes()) as u64)?;
                for entry in &entries {
                    damage.skip(link(entry, string))?.or_else(|| nameless_link(entry)).map_or(Ok(()), &mut visit)?;
                }
            }
            Ok(())
        })
    }
}

fn entry_count(store: &Store, node: Address) -> Result<usize> {
    store.decode(Place(NODE, node), Node::PREFIX_SIZE as u64, Node::decode_count)
}

fn entries(file: &Container, address: Address) -> Result<Vec<Entry>> {
    let store = file.store();
    let size = Node::size(entry_count(store, address)?, store.sizes());
    let entries = store.decode(Place(NODE, address), size as u64, Node::decode)?.entries;
    if let Some(salvage) = file.salvage() {
        for entry in &entries {
            if let (Some(group), ScratchPad::Group { btree: Some(btree), heap: Some(heap) }) =
                (entry.header, &entry.scratch_pad)
            {
                salvage.note_table(group, message::SymbolTable { btree: *btree, heap: *heap });
            }
        }
    }
    Ok(entries)
}

/// A heap moves to the end of the file as it grows, so a cut can take the names and leave the objects.
fn nameless_link(entry: &Entry) -> Option<NamedLink> {
    if matches!(entry.scratch_pad, ScratchPad::SoftLink { .. }) {
        return None;
    }
    let address = entry.header?;
    let name = format!("unnamed_at_{address}");
    Some(message::Link { name: name.as_bytes(), creation_order: None, target: LinkTarget::Hard(address) }.into())
}

/// A scratch pad's copy of a group's addresses can be out of date, so only a soft link's is used.
fn link<'a>(entry: &Entry, string: impl Fn(u64) -> Result<Cow<'a, [u8]>>) -> Result<NamedLink> {
    let name = string(entry.name_offset)?;
    ensure!(!name.is_empty(), Corrupt, "a link has no name");
    let path;
    let target = if let ScratchPad::SoftLink { path_offset } = entry.scratch_pad {
        path = string(path_offset.into())?;
        LinkTarget::Soft(&path)
    } else {
        LinkTarget::Hard(entry.header.ok_or_else(|| error!(Corrupt, "\"{}\" has no address", name.escape_ascii()))?)
    };
    Ok(message::Link { name: &name, creation_order: None, target }.into())
}
