//! Dense storage: links or attributes as messages in a fractal heap, with a B-tree by the hash of their names.

use std::sync::Arc;

use array_core::Result;
use h5_format::Decoder;
use h5_format::btree2::Kind;
use h5_format::checksum::lookup3;
use h5_format::message::DenseStorage;

use crate::store::Store;
use crate::structure::FractalHeap;
use crate::structure::btree2::Tree;

pub(crate) struct Dense {
    pub heap: Arc<FractalHeap>,
    pub names: Arc<Tree>,
}

impl Dense {
    pub fn open(store: &Store, storage: DenseStorage, kind: Kind) -> Result<Self> {
        let heap = FractalHeap::open(store, storage.heap)?;
        Ok(Self { heap, names: Tree::open_of_kind(store, storage.name_index, kind)? })
    }

    /// The number of items that the index states.
    pub fn count(&self, store: &Store) -> Result<u64> {
        let header = &self.names.header;
        let count = header.root.map_or(0, |root| root.total_records);
        store.budget().spend(count.saturating_mul(header.record_size.into())).map(|()| count)
    }

    /// Finds the item called `name`. Only records with the hash of that name are loaded.
    pub fn find<T>(
        &self,
        store: &Store,
        name: &[u8],
        hash_of: impl Fn(&mut Decoder) -> Result<u32>,
        load: impl Fn(&mut Decoder) -> Result<T>,
        name_of: impl Fn(&T) -> &[u8],
    ) -> Result<Option<T>> {
        let hash = lookup3(name);
        let mut found = None;
        self.names.find(store, |record| {
            let order = hash_of(&mut record.clone())?.cmp(&hash);
            if order.is_ne() {
                return Ok(order);
            }
            let item = load(record)?;
            let order = name_of(&item).cmp(name);
            if order.is_eq() {
                found = Some(item);
            }
            Ok(order)
        })?;
        Ok(found)
    }
}
