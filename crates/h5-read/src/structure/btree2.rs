//! Searches and traverses version 2 B-trees (section III.A.2).

use std::cmp::Ordering;
use std::sync::Arc;

use array_core::internal::Context;
use array_core::{Limit, Result};
use h5_format::btree2::{Geometry, Header, Kind, Node, Pointer};
use h5_format::{Address, Decoder};

use crate::store::{Budget, Place, Store};
use crate::structure::{Damage, partition_point};

type Visit<'a> = dyn FnMut(&mut Decoder) -> Result<()> + 'a;

pub(crate) struct Tree {
    place: Place,
    pub header: Header,
    geometry: Geometry,
}

impl Tree {
    pub fn open(store: &Store, address: Address) -> Result<Arc<Self>> {
        let place = Place("B-tree", address);
        store.decode_cached(place, 0, Header::size(store.sizes()) as u64, |d| {
            let header = Header::decode(d)?;
            store.limits().check(Limit::TreeDepth, header.root.map_or(0, |root| root.depth.into()))?;
            Ok(Self { place, header, geometry: Geometry::new(&header, store.sizes())? })
        })
    }

    pub fn open_of_kind(store: &Store, address: Address, kind: Kind) -> Result<Arc<Self>> {
        let tree = Self::open(store, address)?;
        tree.header.expect(kind).context(|| tree.place)?;
        Ok(tree)
    }

    /// The node and the position of the record that `compare` finds equal. It orders a record against what is wanted.
    pub fn find(
        &self,
        store: &Store,
        mut compare: impl FnMut(&mut Decoder) -> Result<Ordering>,
    ) -> Result<Option<(Arc<Node>, usize)>> {
        let mut next = self.header.root;
        while let Some(pointer) = next {
            let node = self.node(store, &pointer)?;
            let mut found = None;
            let search = partition_point(node.records(), |index| {
                let order = compare(&mut node.record(index))?;
                found = if order.is_eq() { Some(index) } else { found };
                Ok(order.is_lt())
            });
            let position = search.context(|| self.place)?;
            if let Some(index) = found {
                return Ok(Some((node, index)));
            }
            next = (!node.is_leaf()).then(|| node.child(position)).transpose().context(|| self.place)?;
        }
        Ok(None)
    }

    /// Visits the records in order.
    pub fn for_each(&self, store: &Store, visit: &mut Visit) -> Result<()> {
        self.for_each_intact(store, &Damage::refused(), visit)
    }

    /// Leaves out the nodes and records that are damaged, if that is tolerated.
    pub fn for_each_intact(&self, store: &Store, damage: &Damage, visit: &mut Visit) -> Result<()> {
        let Some(root) = &self.header.root else { return Ok(()) };
        self.visit(store, root, &mut store.budget(), damage, visit).context(|| self.place)
    }

    fn visit(
        &self,
        store: &Store,
        pointer: &Pointer,
        budget: &mut Budget,
        damage: &Damage,
        visit: &mut Visit,
    ) -> Result<()> {
        let node = self.node(store, pointer)?;
        budget.spend(node.weight() as u64)?;
        for index in 0..=node.records() {
            if !node.is_leaf() {
                damage.pass(node.child(index).and_then(|child| self.visit(store, &child, budget, damage, visit)))?;
            }
            if index < node.records() {
                damage.pass(visit(&mut node.record(index)))?;
            }
        }
        Ok(())
    }

    fn node(&self, store: &Store, pointer: &Pointer) -> Result<Arc<Node>> {
        // The depth is part of the role, so that a cached node always leads downwards.
        let role = pointer.records << 32 | u64::from(self.header.record_size) << 16 | u64::from(pointer.depth);
        store.cached(Place("B-tree node", pointer.address), role, || {
            let size = self.geometry.used_size(pointer)?;
            Ok((Node::decode(store.read(pointer.address, size as u64)?, pointer, &self.geometry)?, size))
        })
    }
}
