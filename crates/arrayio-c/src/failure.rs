//! The errors that this crate makes itself.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use arrayio::Error;

/// Makes an error of some [`ErrorKind`](arrayio::ErrorKind).
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        arrayio::Error::new(arrayio::ErrorKind::$kind, format_args!($($message)+))
    };
}

/// Returns an error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            return Err($crate::failure::error!($($error)+));
        }
    };
}
pub(crate) use {ensure, error};

thread_local! {
    static LATE: Cell<Option<Error>> = const { Cell::new(None) };
}

/// Makes the call that is under way fail. It is for a file that is finished because its last user is dropped.
pub fn fail_late(error: Error) {
    if LATE.try_with(|late| late.set(Some(error.clone()))).is_err() {
        eprintln!("arrayio: {error}");
    }
}

pub fn take_late() -> Option<Error> {
    LATE.try_with(Cell::take).ok().flatten()
}

/// Locks data that a panic cannot leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A name, for a message.
pub fn shown(name: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(name))
}
