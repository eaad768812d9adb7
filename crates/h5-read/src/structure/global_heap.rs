//! The objects of the global heap (section III.E).

use std::sync::Arc;

use array_core::Result;
use array_core::internal::Context;
use h5_format::Address;
use h5_format::global_heap::{Collection, Id, header_size};

use crate::store::{Place, Store};

/// Keeps the last collection at hand, since neighbouring elements point into the same one.
pub(crate) struct GlobalHeap<'a> {
    pub store: &'a Store,
    last: Option<(Address, Arc<Collection>)>,
}

impl<'a> GlobalHeap<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, last: None }
    }

    #[inline]
    pub fn object(&mut self, Id { collection: address, index }: Id) -> Result<&[u8]> {
        let place = Place("global heap collection", address);
        let last = match self.last.take() {
            Some(last) if last.0 == address => last,
            _ => (address, self.collection(place).context(|| place)?),
        };
        self.last.insert(last).1.object(index).context(|| place)
    }

    /// Collections are data, and would crowd the indexes out of the metadata cache.
    fn collection(&self, place: Place) -> Result<Arc<Collection>> {
        let store = self.store;
        store.session.data.get_or_load(store.key(place.1, 0), || {
            let size = store.decode(place, header_size(store.sizes) as u64, Collection::decode_size)?;
            let collection = Collection::decode(store.read(place.1, size)?, store.sizes)?;
            let weight = collection.weight();
            Ok((collection, weight))
        })
    }
}
