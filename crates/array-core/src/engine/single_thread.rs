//! Keeps work on the thread that asks for it.

use std::cell::Cell;

thread_local! {
    static IS_WANTED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` so that its reads and writes use no other thread, as a [`Source`](crate::Source) or a sink may need
/// that belongs to this one.
///
/// ```
/// use array_core::{DynArray, ReadArray, single_threaded};
///
/// let data = DynArray::new(vec![1u8; 1 << 20])?;
/// assert_eq!(single_threaded(|| data.read::<f64>())?.len(), 1 << 20);
/// # Ok::<(), array_core::Error>(())
/// ```
pub fn single_threaded<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_WANTED.set(self.0);
        }
    }

    let _outer = Restore(IS_WANTED.replace(true));
    work()
}

#[cfg(feature = "parallel")]
pub(super) fn is_wanted() -> bool {
    IS_WANTED.get()
}
