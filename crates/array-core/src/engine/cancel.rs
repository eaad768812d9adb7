//! Lets the thread that started a long read end it early.

use std::cell::Cell;

use crate::Result;

type Check = fn() -> Result<()>;

thread_local! {
    static CHECK: Cell<Option<Check>> = const { Cell::new(None) };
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
    struct Restore(Option<Check>);

    impl Drop for Restore {
        fn drop(&mut self) {
            CHECK.set(self.0);
        }
    }

    let _outer = Restore(CHECK.replace(Some(check)));
    reads()
}

#[inline]
pub(crate) fn check() -> Result<()> {
    // Whatever the check itself reads or writes is not to be cancelled by it.
    let Some(check) = CHECK.take() else { return Ok(()) };
    let result = check();
    CHECK.set(Some(check));
    result
}
