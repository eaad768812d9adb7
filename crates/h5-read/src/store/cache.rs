//! A cache with a bound in bytes that drops what was used least recently.
//!
//! Exact recency matters: reading plane by plane must keep one plane's chunks and lose the last one's, which the
//! scan-resistant policies of concurrent caches do not. So each shard is a plain LRU list with its own lock, and
//! eviction takes the oldest of their ends.

use std::any::{Any, TypeId};
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard};

use array_core::Result;
use array_core::internal::parallel::lock;
use foldhash::fast::RandomState;
use lru::LruCache;

const SHARDS: usize = 8;

/// What an entry costs beside its value.
const ENTRY_OVERHEAD: usize = 128;

/// Says which value of a type is meant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub file: u64,
    pub address: u64,
    /// Whatever else the decoding depended on. A hostile file can point to one address in several roles.
    pub role: u64,
}

struct Slot {
    value: Arc<dyn Any + Send + Sync>,
    weight: usize,
    last_use: u64,
}

/// It is made on its first insertion, since that allocates, and a small file uses few shards.
type Shard = Option<LruCache<(TypeId, Key), Slot, RandomState>>;

pub(crate) struct Cache {
    shards: [Mutex<Shard>; SHARDS],
    hasher: RandomState,
    capacity: usize,
    weight: AtomicUsize,
    /// Only insertions advance it, so that hits write to nothing but their shard. They take the odd times between.
    clock: AtomicU64,
}

impl Cache {
    pub fn new(capacity: usize) -> Self {
        Self { shards: Default::default(), hasher: RandomState::default(), capacity, weight: 0.into(), clock: 0.into() }
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn is_enabled(&self) -> bool {
        self.capacity > 0
    }

    pub fn get<T: Any + Send + Sync>(&self, key: Key) -> Option<Arc<T>> {
        let mut shard = self.shard(key);
        let slot = shard.as_mut()?.get_mut(&(TypeId::of::<T>(), key))?;
        slot.last_use = self.clock.load(Relaxed);
        Arc::clone(&slot.value).downcast().ok()
    }

    /// `load` gives the value and its weight. No lock is held meanwhile, so two threads may both load it.
    #[inline]
    pub fn get_or_load<T: Any + Send + Sync>(
        &self,
        key: Key,
        load: impl FnOnce() -> Result<(T, usize)>,
    ) -> Result<Arc<T>> {
        match self.get(key) {
            Some(value) => Ok(value),
            None => load().map(|(value, weight)| self.insert(key, value, weight)),
        }
    }

    /// The newest value stays even if it alone is over the capacity: it is in memory anyway, and likely to be wanted.
    pub fn insert<T: Any + Send + Sync>(&self, key: Key, value: T, weight: usize) -> Arc<T> {
        let value = Arc::new(value);
        if self.is_enabled() {
            let weight = weight + ENTRY_OVERHEAD;
            while self.weight.load(Relaxed) + weight > self.capacity && self.evict_oldest() {}
            self.weight.fetch_add(weight, Relaxed);
            let slot = Slot { value: value.clone(), weight, last_use: self.clock.fetch_add(2, Relaxed) + 1 };
            let new_shard = || LruCache::unbounded_with_hasher(RandomState::default());
            let replaced = self.shard(key).get_or_insert_with(new_shard).put((TypeId::of::<T>(), key), slot);
            self.weight.fetch_sub(replaced.map_or(0, |slot| slot.weight), Relaxed);
        }
        value
    }

    fn evict_oldest(&self) -> bool {
        let ends = self.shards.iter().filter_map(|shard| Some((lock(shard).as_ref()?.peek_lru()?.1.last_use, shard)));
        let Some((_, shard)) = ends.min_by_key(|(last_use, _)| *last_use) else { return false };
        let evicted = lock(shard).as_mut().and_then(LruCache::pop_lru);
        self.weight.fetch_sub(evicted.map_or(0, |(_, slot)| slot.weight), Relaxed);
        true
    }

    fn shard(&self, key: Key) -> MutexGuard<'_, Shard> {
        lock(&self.shards[self.hasher.hash_one(key) as usize % SHARDS])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(address: u64) -> Key {
        Key { file: 0, address, role: 0 }
    }

    fn held(cache: &Cache) -> Vec<u64> {
        (0..100).filter_map(|address| cache.get::<u64>(key(address))).map(|value| *value).collect()
    }

    #[test]
    fn keeps_the_most_recently_used_values_that_fit() {
        let cache = Cache::new(4 * (1000 + ENTRY_OVERHEAD));
        for address in 0..50 {
            cache.insert(key(address), address, 1000);
            cache.get::<u64>(key(0));
        }
        assert_eq!(held(&cache), [0, 47, 48, 49]);
    }

    #[test]
    fn a_new_working_set_replaces_the_old_one_whole() {
        let cache = Cache::new(20 * (1000 + ENTRY_OVERHEAD));
        for address in (0..5).flat_map(|set| (20 * set..20 * set + 20).cycle().take(40)) {
            cache.get_or_load(key(address), || Ok((address, 1000))).unwrap();
            assert!(address % 20 != 19 || (address - 19..address).all(|other| cache.get::<u64>(key(other)).is_some()));
        }
    }

    #[test]
    fn an_oversized_value_stays_alone_until_the_next() {
        let cache = Cache::new(1000);
        cache.insert(key(1), 1_u64, 10);
        cache.insert(key(2), 2_u64, 5000);
        assert_eq!(held(&cache), [2]);
        cache.insert(key(3), 3_u64, 10);
        assert_eq!(held(&cache), [3]);
    }
}
