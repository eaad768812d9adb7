//! The memory that a writer may use for what it has not put into the file yet.
//!
//! It is part of the store because it also bounds the overlay and the trees, which lie below the engine.

/// The overlay may take this fraction of the budget for pending changes, beside those.
const OVERLAY_DIVISOR: usize = 6;

/// All figures are rough, and in bytes.
pub struct Budget {
    pending: usize,
    max_pending: usize,
    chunk_cache: usize,
}

impl Budget {
    pub fn new(max_pending: usize, chunk_cache: usize) -> Self {
        Self { pending: 0, max_pending, chunk_cache }
    }

    pub fn charge(&mut self, bytes: usize) {
        self.pending += bytes;
    }

    pub fn refund(&mut self, bytes: usize) {
        self.pending = self.pending.saturating_sub(bytes);
    }

    /// Follows a staging, after which nothing is pending.
    pub fn refund_all(&mut self) {
        self.pending = 0;
    }

    pub fn is_exceeded(&self) -> bool {
        self.pending > self.max_pending
    }

    /// How many pending changes of this weight the whole budget holds.
    pub fn room_for(&self, weight: usize) -> usize {
        self.max_pending / weight
    }

    /// The memory for chunks that are written in parts.
    pub fn chunk_cache(&self) -> usize {
        self.chunk_cache
    }

    pub(super) fn overlay(&self) -> u64 {
        self.room_for(OVERLAY_DIVISOR) as u64
    }
}
