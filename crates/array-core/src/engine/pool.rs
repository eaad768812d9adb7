//! The threads that work runs on: the caller's rayon pool, unless a `fork` has left that without its threads.

use super::this_thread::is_single_threaded;

/// How many workers can run at once.
pub fn threads() -> usize {
    if is_single_threaded() {
        return 1;
    }
    match pool() {
        Pool::Callers => rayon_core::current_num_threads(),
        Pool::Own(pool) => pool.current_num_threads(),
        Pool::None => 1,
    }
}

/// Has a thread of the pool run `work`, without waiting for that. All of them may be busy, so whoever needs the outcome
/// must be able to do the work instead.
pub fn spawn(work: impl FnOnce() + Send + 'static) {
    match pool() {
        Pool::Callers => rayon_core::spawn(work),
        Pool::Own(pool) => pool.spawn(work),
        Pool::None => work(),
    }
}

/// Runs `worker` on this thread, and on others up to `workers` in all.
pub(super) fn run_on(workers: usize, worker: &(dyn Fn() + Sync)) {
    let helpers = workers.min(threads()).saturating_sub(1);
    match pool() {
        _ if helpers == 0 => worker(),
        Pool::Callers => rayon_core::in_place_scope(|scope| run_in(scope, helpers, worker)),
        Pool::Own(pool) => pool.in_place_scope(|scope| run_in(scope, helpers, worker)),
        Pool::None => worker(),
    }
}

fn run_in<'a>(scope: &rayon_core::Scope<'a>, helpers: usize, worker: &'a (dyn Fn() + Sync)) {
    for _ in 0..helpers {
        scope.spawn(|_| worker());
    }
    worker();
}

#[cfg_attr(not(unix), allow(dead_code, reason = "only Unix forks"))]
enum Pool {
    /// The pool that the caller runs in, or else the global one.
    Callers,
    Own(rayon_core::ThreadPool),
    /// No thread could be started.
    None,
}

#[cfg(unix)]
fn pool() -> &'static Pool {
    use super::{PerProcess, fork};

    static AFTER_FORK: PerProcess<Pool> = PerProcess::new();
    // A thread within a pool is safe, since it does the work itself if no other one takes it.
    if fork::generation() == 0 || rayon_core::current_thread_index().is_some() {
        return &Pool::Callers;
    }
    AFTER_FORK.get_or_make(|| {
        // This succeeds only if the parent never started the global pool.
        if rayon_core::ThreadPoolBuilder::new().build_global().is_ok() {
            return Pool::Callers;
        }
        rayon_core::ThreadPoolBuilder::new()
            .num_threads(rayon_core::current_num_threads())
            .build()
            .map_or(Pool::None, Pool::Own)
    })
}

#[cfg(not(unix))]
fn pool() -> &'static Pool {
    &Pool::Callers
}
