//! Searches and traverses version 1 B-trees (section III.A.1).

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::{Arc, OnceLock, Weak};

use array_core::internal::{Context, ensure};
use array_core::{Limit, Result};
use h5_format::btree1::{Kind, Node, Prefix};
use h5_format::{Address, Decoder};

use crate::store::{Budget, Place, Store};
use crate::structure::Damage;

/// The children that libhdf5's nodes have room for by default.
fn usual_capacity(kind: Kind) -> usize {
    let k = h5_format::message::BTreeK::DEFAULT;
    2 * usize::from(if kind == Kind::Group { k.group_internal } else { k.chunk_internal })
}

/// A node as the cache holds it.
pub(crate) struct CachedNode {
    node: Node,
    /// The children that a search has come by, for as long as the cache holds them. Threads follow these without a lock.
    shortcuts: Box<[OnceLock<Weak<CachedNode>>]>,
}

impl Deref for CachedNode {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Tree {
    pub root: Address,
    pub kind: Kind,
}

impl Tree {
    /// Descends from `root` to a leaf and one of its children. `choose` says which child of a node to take, if any.
    pub fn descend(
        self,
        store: &Store,
        root: &Arc<CachedNode>,
        mut choose: impl FnMut(&Node) -> Result<Option<usize>>,
    ) -> Result<Option<(Arc<CachedNode>, usize)>> {
        // The root is only borrowed, since all threads would take turns at its count of references.
        let mut node = Cow::Borrowed(root);
        loop {
            let Some(index) = choose(&node).context(|| self.place())? else { return Ok(None) };
            if node.prefix.level == 0 {
                return Ok(Some((node.into_owned(), index)));
            }
            node = Cow::Owned(self.child(store, &node, index)?);
        }
    }

    /// Visits the leaves from left to right. `visit` may charge what they point to to the budget.
    pub fn for_each_leaf(
        self,
        store: &Store,
        damage: &Damage,
        visit: &mut dyn FnMut(&Node, &mut Budget) -> Result<()>,
    ) -> Result<()> {
        self.visit(store, &*self.root(store)?, &mut store.budget(), damage, visit).context(|| self.place())
    }

    fn visit(
        self,
        store: &Store,
        node: &CachedNode,
        budget: &mut Budget,
        damage: &Damage,
        visit: &mut dyn FnMut(&Node, &mut Budget) -> Result<()>,
    ) -> Result<()> {
        budget.spend(self.kind.node_size(node.children(), store.sizes()) as u64)?;
        if node.prefix.level == 0 {
            return visit(node, budget);
        }
        self.announce(store, (0..node.children()).filter_map(|index| node.child(index).ok()));
        (0..node.children()).try_for_each(|index| {
            damage
                .pass(self.child(store, node, index).and_then(|child| self.visit(store, &child, budget, damage, visit)))
        })
    }

    /// Lets a distant source fetch these nodes together, since each would cost a request of its own.
    pub fn announce(self, store: &Store, nodes: impl Iterator<Item = Address>) {
        let is_missing =
            |node: &Address| store.resources().metadata.get::<CachedNode>(store.key(*node, self.role())).is_none();
        store.input().prefetch(nodes.filter(is_missing).filter_map(|node| {
            let size = self.usual_size(store, node);
            store.offset_of(node, size).ok().map(|offset| offset..offset + size)
        }));
    }

    pub fn root(self, store: &Store) -> Result<Arc<CachedNode>> {
        let root = self.node(store, self.root)?;
        store.limits().check(Limit::TreeDepth, root.prefix.level.into()).context(|| self.place())?;
        Ok(root)
    }

    fn child(self, store: &Store, parent: &CachedNode, index: usize) -> Result<Arc<CachedNode>> {
        let shortcut = &parent.shortcuts[index];
        if let Some(child) = shortcut.get().and_then(Weak::upgrade) {
            return Ok(child);
        }
        let address = parent.child(index).context(|| self.place())?;
        let child = self.node(store, address)?;
        let level = child.prefix.level;
        let above = parent.prefix.level;
        ensure!(level == above - 1, Corrupt, "the B-tree node at address {address} has level {level}, below {above}");
        shortcut.get_or_init(|| Arc::downgrade(&child));
        Ok(child)
    }

    fn node(self, store: &Store, address: Address) -> Result<Arc<CachedNode>> {
        store.cached(Place("B-tree node", address), self.role(), || {
            // One request is enough unless the file has larger nodes than usual.
            let mut bytes = store.read(address, self.usual_size(store, address))?;
            let prefix = Prefix::decode(&mut Decoder::new(&bytes, store.sizes()), self.kind)?;
            let needed = self.kind.node_size(prefix.children.into(), store.sizes());
            if needed > bytes.len() {
                bytes = store.read(address, needed as u64)?;
            }
            let nodes_below = if prefix.level == 0 { 0 } else { prefix.children };
            let shortcuts: Box<[_]> = (0..nodes_below).map(|_| OnceLock::new()).collect();
            // A shortcut keeps the fixed part of a node that the cache has dropped.
            let weight = bytes.len() + size_of_val(&*shortcuts) + shortcuts.len() * size_of::<CachedNode>();
            Ok((CachedNode { node: Node::decode(bytes, self.kind, store.sizes())?, shortcuts }, weight))
        })
    }

    fn usual_size(self, store: &Store, node: Address) -> u64 {
        store.available(node, self.kind.node_size(usual_capacity(self.kind), store.sizes()) as u64).max(1)
    }

    fn role(self) -> u64 {
        if let Kind::Chunks { rank } = self.kind { rank as u64 } else { 0 }
    }

    fn place(self) -> Place {
        Place("B-tree", self.root)
    }
}
