//! Loops whose items are shared out among workers.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::pool::run_on;
pub use super::pool::{spawn, threads};
use super::this_thread::check_cancelled;
use crate::model::{Error, Result};

/// Below this many bytes of plain copying, waking a thread costs more than it saves.
pub const WORTHWHILE_BYTES: u64 = 256 << 10;

/// Hands `items`, in order, to at most `workers` workers, each with scratch of its own. One worker is the caller's
/// thread; with `workers` below 2 the pool is not touched. The error is that of the earliest item that failed.
pub fn for_each<T, S>(
    mut items: impl Iterator<Item = T> + Send,
    workers: usize,
    scratch: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T) -> Result<()> + Sync,
) -> Result<()> {
    let work = |scratch: &mut S, item| check_cancelled().and_then(|()| work(scratch, item));
    if workers < 2 {
        let mut scratch = scratch();
        return items.try_for_each(|item| work(&mut scratch, item));
    }
    let shared = Mutex::new((items.fuse().enumerate(), None::<(usize, Error)>));
    let next = || match &mut *lock(&shared) {
        (items, None) => items.next(),
        _ => None,
    };
    run_on(workers, &|| {
        let mut own = None;
        while let Some((index, item)) = next() {
            if let Err(error) = work(own.get_or_insert_with(&scratch), item) {
                let failure = &mut lock(&shared).1;
                if failure.as_ref().is_none_or(|(earliest, _)| index < *earliest) {
                    *failure = Some((index, error));
                }
            }
        }
    });
    lock(&shared).1.take().map_or(Ok(()), |(_, error)| Err(error))
}

/// Like [`for_each`], and gives the results to `emit` in the order of the items. At most `backlog` items are in work
/// or waiting for their turn at any time, which bounds the memory.
pub fn map_in_order<T, S, R: Send>(
    items: impl Iterator<Item = T> + Send,
    backlog: usize,
    scratch: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T) -> Result<R> + Sync,
    mut emit: impl FnMut(R) -> Result<()> + Send,
) -> Result<()> {
    let backlog = backlog.max(1);
    let workers = items.size_hint().1.unwrap_or(usize::MAX).min(backlog);
    let mut items = items.fuse().enumerate();
    let mut taken = 0;
    let mut exhausted = false;
    let emitted = AtomicUsize::new(0);
    let output = Mutex::new(Output { waiting: BTreeMap::new(), emit: Some(&mut emit) });
    // A worker that runs too far ahead stops, and a new round begins. Were it to wait, work that itself uses the pool
    // could deadlock.
    while !exhausted {
        let round = std::iter::from_fn(|| {
            if taken - emitted.load(Ordering::Relaxed) >= backlog {
                return None;
            }
            taken += 1;
            let item = items.next();
            exhausted = item.is_none();
            item
        });
        for_each(round, workers, &scratch, |scratch, (index, item)| {
            let result = work(scratch, item)?;
            let mut shared = lock(&output);
            shared.waiting.insert(index, result);
            let Some(emit) = shared.emit.take() else { return Ok(()) };
            while let Some(result) = shared.waiting.remove(&emitted.load(Ordering::Relaxed)) {
                drop(shared);
                emit(result)?;
                emitted.fetch_add(1, Ordering::Relaxed);
                shared = lock(&output);
            }
            shared.emit = Some(emit);
            Ok(())
        })?;
    }
    Ok(())
}

struct Output<R, E> {
    /// The results whose turn has not come, by the indices of their items.
    waiting: BTreeMap<usize, R>,
    /// A worker takes it out to use it. Meanwhile the others leave their results for that one, and go on working.
    emit: Option<E>,
}

/// Locks, whether or not another thread panicked while it held the lock: that panic is reported on its own.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
