//! State that a child of `fork` must not share with its parent.
//!
//! A child inherits memory but no threads. A pool's workers are gone there, a mutex that one of them held stays locked
//! for ever, and open connections are the parent's.

use std::mem;
use std::sync::OnceLock;

use super::fork;

/// A value that each process makes for itself. Reading it takes no lock.
#[derive(Debug)]
pub struct PerProcess<T>(OnceLock<Box<Made<T>>>);

#[derive(Debug)]
struct Made<T> {
    generation: usize,
    value: T,
    /// What a descendant of that process has made.
    later: PerProcess<T>,
}

impl<T> PerProcess<T> {
    /// An empty slot, which each process fills on first use.
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// Threads that race may each call `make`, and all get the same value.
    pub fn get_or_make(&self, make: impl FnOnce() -> T) -> &T {
        let generation = fork::generation();
        let mut slot = self;
        while let Some(made) = slot.0.get() {
            if made.generation == generation {
                return &made.value;
            }
            slot = &made.later;
        }
        // It is made first, since a fork while the slot is being filled would leave it so in the child.
        let made = Box::new(Made { generation, value: make(), later: Self::new() });
        &slot.0.get_or_init(|| made).value
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// Even dropping an inherited value could wait for a lock, so it is left alone.
impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if let Some(mut made) = self.0.take()
            && made.generation != fork::generation()
        {
            drop(mem::take(&mut made.later));
            mem::forget(made);
        }
    }
}
