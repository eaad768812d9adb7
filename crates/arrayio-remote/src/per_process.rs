//! State that a child process must not share with its parent.
//!
//! After `fork`, which is how data loaders start their workers, only the calling thread goes on. The runtime's threads
//! are gone with the requests that they were serving, any lock may be held for ever, and open connections are the
//! parent's.

use std::sync::OnceLock;
use std::{mem, process};

/// A value that each process makes for itself. Reading it takes no lock.
pub(crate) struct PerProcess<T>(OnceLock<Box<Made<T>>>);

struct Made<T> {
    process: u32,
    value: T,
    /// What a descendant of that process has made.
    later: PerProcess<T>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// Threads that race may each call `make`, and all get the same value.
    pub fn get_or_make(&self, make: impl FnOnce() -> T) -> &T {
        let (mut slot, mut latest) = (self, None);
        while let Some(made) = slot.0.get() {
            (slot, latest) = (&made.later, Some(made));
        }
        let process = process::id();
        if let Some(made) = latest.filter(|made| made.process == process) {
            return &made.value;
        }
        // It is made first, since a fork while the slot is being filled would leave it so in the child.
        let made = Box::new(Made { process, value: make(), later: Self::new() });
        &slot.0.get_or_init(|| made).value
    }
}

/// Even dropping an inherited value could wait for a lock, so it is left alone.
impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if let Some(mut made) = self.0.take()
            && made.process != process::id()
        {
            drop(mem::replace(&mut made.later, Self::new()));
            mem::forget(made);
        }
    }
}
