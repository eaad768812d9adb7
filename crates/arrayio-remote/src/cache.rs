//! The blocks of one object that are in memory or on their way, up to a fixed number.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::block::{Block, Request};

/// Fetching this many cached blocks again is cheaper than a second request.
const MAX_REFETCHED: u64 = 2;

/// Why a block is fetched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    Announced,
    Unannounced,
}

struct Entry {
    block: Arc<Block>,
    reason: Reason,
    was_read: bool,
    /// The entry with the lowest rank is evicted first.
    rank: u64,
}

pub(crate) struct Cache {
    entries: BTreeMap<u64, Entry>,
    capacity: u64,
    /// Counts the blocks that have been added.
    clock: u64,
}

impl Cache {
    pub fn new(capacity: u64) -> Self {
        Self { entries: BTreeMap::new(), capacity, clock: 0 }
    }

    /// A block that failed counts as missing, so that a later read tries again.
    fn get(&self, number: u64) -> Option<&Entry> {
        self.entries.get(&number).filter(|entry| !entry.block.has_failed())
    }

    pub fn contains(&self, number: u64) -> bool {
        self.get(number).is_some()
    }

    pub fn was_read(&self, number: u64) -> bool {
        self.get(number).is_some_and(|entry| entry.was_read)
    }

    pub fn was_announced(&self, number: u64) -> bool {
        self.get(number).is_some_and(|entry| entry.reason == Reason::Announced)
    }

    /// Marks a block as read and gives it, if it is here.
    pub fn read(&mut self, number: u64) -> Option<Arc<Block>> {
        let entry = self.entries.get_mut(&number)?;
        entry.was_read = true;
        entry.rank = self.clock;
        Some(entry.block.clone())
    }

    /// Makes room for the missing ones among `blocks`, and adds the requests that will fill them to `requests`.
    pub fn reserve(&mut self, blocks: Range<u64>, reason: Reason, requests: &mut Vec<Request>) {
        let earlier = requests.len();
        for number in blocks {
            if self.contains(number) {
                continue;
            }
            let block = self.insert(number, reason);
            match requests[earlier..].last_mut() {
                Some(request) if number - request.end() <= MAX_REFETCHED => request.extend_to(number, &block),
                _ => requests.push(Request::new(number, &block)),
            }
        }
    }

    fn insert(&mut self, number: u64, reason: Reason) -> Arc<Block> {
        if self.entries.len() as u64 >= self.capacity
            && let Some((&lowest, _)) = self.entries.iter().min_by_key(|(_, entry)| entry.rank)
        {
            self.entries.remove(&lowest);
        }
        self.clock += 1;
        // A block that waits for its reader outlasts those that have been read, but not for ever.
        let block = Arc::<Block>::default();
        let rank = self.clock + self.capacity;
        self.entries.insert(number, Entry { block: block.clone(), reason, was_read: false, rank });
        block
    }
}
