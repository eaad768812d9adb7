//! Decoding the independent blocks of one chunk on several threads.

use array_core::Result;
use array_core::internal::parallel::{self, WORTHWHILE_BYTES};

/// Whether the threads of the pool are free to help. While they decode other chunks, waiting for them would stall.
#[derive(Clone, Copy, Default)]
pub(crate) struct Workers {
    pub(crate) are_idle: bool,
}

#[cfg_attr(not(any(feature = "bitshuffle", feature = "blosc")), allow(dead_code))]
impl Workers {
    /// Does the `work` for parts that decode to `len` bytes in all: with `own` if one thread is enough, and else with a
    /// `fresh` state on each thread.
    pub(crate) fn share<S, T>(
        self,
        len: usize,
        mut parts: impl Iterator<Item = T> + Send,
        (own, fresh): (&mut S, impl Fn() -> S + Sync),
        work: impl Fn(&mut S, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let wanted = (len / WORTHWHILE_BYTES as usize).min(parts.size_hint().0);
        if self.are_idle && wanted > 1 && parallel::threads() > 1 {
            return parallel::for_each(parts, wanted, fresh, work);
        }
        parts.try_for_each(|part| work(own, part))
    }
}
