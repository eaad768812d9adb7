//! Searches and traverses version 1 B-trees (section III.A.1).

use std::sync::Arc;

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

#[derive(Clone, Copy)]
pub(crate) struct Tree {
    pub root: Address,
    pub kind: Kind,
}

impl Tree {
    /// Descends to a leaf and one of its children. `choose` says which child of a node to take, if any.
    pub fn descend(
        self,
        store: &Store,
        mut choose: impl FnMut(&Node) -> Result<Option<usize>>,
    ) -> Result<Option<(Arc<Node>, usize)>> {
        let mut node = self.root(store)?;
        loop {
            let Some(index) = choose(&node).context(|| self.place())? else { return Ok(None) };
            if node.prefix.level == 0 {
                return Ok(Some((node, index)));
            }
            node = self.child(store, &node, index)?;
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
        node: &Node,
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
            |node: &Address| store.resources().metadata.get::<Node>(store.key(*node, self.role())).is_none();
        store.input().prefetch(nodes.filter(is_missing).filter_map(|node| {
            let size = self.usual_size(store, node);
            store.offset_of(node, size).ok().map(|offset| offset..offset + size)
        }));
    }

    pub fn root(self, store: &Store) -> Result<Arc<Node>> {
        let root = self.node(store, self.root)?;
        store.limits().check(Limit::TreeDepth, root.prefix.level.into()).context(|| self.place())?;
        Ok(root)
    }

    fn child(self, store: &Store, parent: &Node, index: usize) -> Result<Arc<Node>> {
        let address = parent.child(index).context(|| self.place())?;
        let child = self.node(store, address)?;
        let level = child.prefix.level;
        let above = parent.prefix.level;
        ensure!(level == above - 1, Corrupt, "the B-tree node at address {address} has level {level}, below {above}");
        Ok(child)
    }

    fn node(self, store: &Store, address: Address) -> Result<Arc<Node>> {
        store.cached(Place("B-tree node", address), self.role(), || {
            // One request is enough unless the file has larger nodes than usual.
            let mut bytes = store.read(address, self.usual_size(store, address))?;
            let prefix = Prefix::decode(&mut Decoder::new(&bytes, store.sizes()), self.kind)?;
            let needed = self.kind.node_size(prefix.children.into(), store.sizes());
            if needed > bytes.len() {
                bytes = store.read(address, needed as u64)?;
            }
            let weight = bytes.len();
            Ok((Node::decode(bytes, self.kind, store.sizes())?, weight))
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
