//! State that a child of `fork` must not share with its parent.
//!
//! A child inherits memory but no threads. A pool's workers are gone there, and a mutex that one of them held stays
//! locked for ever.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

static GENERATION: AtomicUsize = AtomicUsize::new(0);

/// How many forks lie between the process that loaded this code and the current one.
pub(crate) fn generation() -> usize {
    GENERATION.load(Ordering::Relaxed)
}

/// Runs when the program or library is loaded. Our first call would be too late: the program may start rayon's pool by
/// itself, fork, and call us only in the child.
#[cfg(unix)]
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static COUNT_FORKS: extern "C" fn() = {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }

    extern "C" fn register() {
        // SAFETY: the handler only changes an atomic, which is allowed right after a fork.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }

    register
};

/// Like a static [`OnceLock`], with a value for each process. Values are never dropped.
#[derive(Debug)]
pub struct PerProcess<T> {
    /// Null, or a leaked box.
    newest: AtomicPtr<Slot<T>>,
    shares: PhantomData<OnceLock<T>>,
}

struct Slot<T> {
    generation: usize,
    value: OnceLock<T>,
}

impl<T> PerProcess<T> {
    /// Without a value.
    #[allow(clippy::new_without_default, reason = "it is meant for statics")]
    pub const fn new() -> Self {
        Self { newest: AtomicPtr::new(std::ptr::null_mut()), shares: PhantomData }
    }

    /// This process's value, which the first call makes.
    pub fn get_or_init(&'static self, make: impl FnOnce() -> T) -> &'static T {
        loop {
            let newest = self.newest.load(Ordering::Acquire);
            // SAFETY: the pointer is null, or that of a box which is never freed.
            if let Some(slot) = unsafe { newest.as_ref() }.filter(|slot| slot.generation == generation()) {
                return slot.value.get_or_init(make);
            }
            // A thread that loses this race leaks an empty slot, and takes the winner's in the next round.
            let empty = Box::leak(Box::new(Slot { generation: generation(), value: OnceLock::new() }));
            _ = self.newest.compare_exchange(newest, empty, Ordering::Release, Ordering::Relaxed);
        }
    }
}
