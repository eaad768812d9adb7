//! Tells a child of `fork` from its parent, without a system call.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering};

static GENERATION: AtomicUsize = AtomicUsize::new(0);

/// How many forks lie between the process that loaded this code and the current one. It makes no system call.
///
/// A handle that must not be used in a child, such as a writer, can be stored with this number and checked against it.
///
/// ```
/// let opened_in = array_core::fork_generation();
/// // Later, and before each use of the handle:
/// assert_eq!(array_core::fork_generation(), opened_in, "the handle belongs to the parent process");
/// ```
pub fn generation() -> usize {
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
