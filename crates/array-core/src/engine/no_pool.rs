//! Without the `parallel` feature, all work is done on the caller's thread.

/// How many workers can run at once.
pub fn threads() -> usize {
    1
}

/// Runs `work` at once.
pub fn spawn(work: impl FnOnce() + Send + 'static) {
    work();
}

pub(super) fn run_on(_: usize, worker: &(dyn Fn() + Sync)) {
    worker();
}
