//! What a thread can ask of the reads that it starts: to end early, or to use no other thread.

use std::cell::Cell;
use std::thread::LocalKey;

use crate::model::Result;

type Check = fn() -> Result<()>;

thread_local! {
    static CHECK: Cell<Option<Check>> = const { Cell::new(None) };
    static IS_SINGLE_THREADED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `reads`, and has each read that it starts call `check` on this thread between its steps, such as chunks. An
/// error from `check` ends that read, on all its threads, and is what the read returns.
///
/// It is not meant for writing, where the error would leave the writer unusable.
///
/// ```
/// use array_core::{DynArray, Error, ErrorKind, ReadArray, cancellable, sel};
///
/// let data = DynArray::new([1, 2, 3])?;
/// let read = cancellable(|| Err(Error::new(ErrorKind::Io, "cancelled")), || data.read_slice::<i32>(sel![1..]));
/// assert_eq!(read.unwrap_err().to_string(), "cancelled");
/// assert_eq!(data.read_slice::<i32>(sel![1..])?[..], [2, 3]);
/// # Ok::<(), Error>(())
/// ```
pub fn cancellable<T>(check: fn() -> Result<()>, reads: impl FnOnce() -> T) -> T {
    with_value(&CHECK, Some(check), reads)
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
    with_value(&IS_SINGLE_THREADED, true, work)
}

/// Gives `setting` a value while `work` runs, and puts the old one back even after a panic.
fn with_value<V: Copy, T>(setting: &'static LocalKey<Cell<V>>, value: V, work: impl FnOnce() -> T) -> T {
    struct Restore<V: Copy + 'static>(&'static LocalKey<Cell<V>>, V);

    impl<V: Copy> Drop for Restore<V> {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }

    let _outer = Restore(setting, setting.replace(value));
    work()
}

#[cfg(feature = "parallel")]
pub(super) fn is_single_threaded() -> bool {
    IS_SINGLE_THREADED.get()
}

#[inline]
pub(super) fn check_cancelled() -> Result<()> {
    // Whatever the check itself reads or writes is not to be cancelled by it.
    let Some(check) = CHECK.take() else { return Ok(()) };
    let result = check();
    CHECK.set(Some(check));
    result
}
