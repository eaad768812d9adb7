//! The objects of the global heap (section III.E).

use std::sync::Arc;

use array_core::internal::Context;
use array_core::{Error, Result};
use foldhash::HashSet;
use h5_format::Address;
use h5_format::global_heap::{Collection, Id, header_size};

use crate::store::{Place, Store};

/// A read that has loaded this much is a long one, and caches only the collections that it needs twice.
const CACHED_BYTES: u64 = 4 << 20;

/// Keeps the last collection at hand, since neighbouring elements point into the same one.
pub(crate) struct GlobalHeap<'a> {
    store: &'a Store,
    last: Option<(Address, Arc<Collection>)>,
    /// A caller may go on after a collection has failed, which must then not be read again for each element.
    last_failure: Option<(Address, Error)>,
    loaded_bytes: u64,
    /// What was loaded, but not cached.
    passed: HashSet<Address>,
}

impl<'a> GlobalHeap<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, last: None, last_failure: None, loaded_bytes: 0, passed: HashSet::default() }
    }

    #[inline]
    pub fn object(&mut self, Id { collection: address, index }: Id) -> Result<&[u8]> {
        let place = Place("global heap collection", address);
        let last = match self.last.take() {
            Some(last) if last.0 == address => last,
            _ => (address, self.collection_unless_failed(place)?),
        };
        self.last.insert(last).1.object(index).context(|| place)
    }

    fn collection_unless_failed(&mut self, place: Place) -> Result<Arc<Collection>> {
        if let Some((_, error)) = self.last_failure.as_ref().filter(|(address, _)| *address == place.1) {
            return Err(error.clone());
        }
        self.collection(place).context(|| place).inspect_err(|error| self.last_failure = Some((place.1, error.clone())))
    }

    /// Collections are data, and would crowd the indexes out of the metadata cache.
    fn collection(&mut self, place: Place) -> Result<Arc<Collection>> {
        let store = self.store;
        let key = self.store.key(place.1, 0);
        if let Some(collection) = store.resources().data.get(key) {
            return Ok(collection);
        }
        let size = store.decode(place, header_size(store.sizes()) as u64, Collection::decode_size)?;
        let collection = Collection::decode(store.read(place.1, size)?, store.sizes())?;
        let is_passing = self.loaded_bytes > CACHED_BYTES && self.passed.insert(place.1);
        self.loaded_bytes += size;
        let weight = collection.weight();
        Ok(if is_passing { Arc::new(collection) } else { store.resources().data.insert(key, collection, weight) })
    }
}
