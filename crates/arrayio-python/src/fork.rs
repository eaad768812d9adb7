//! Makes `os.fork` wait until no other thread is inside the library. A child has only the thread that forked, so a
//! lock that another one held, such as that of a cache, would stay locked there for ever.
//!
//! For the same reason this module has no lock itself, and waits by sleeping.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicIsize, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;

const PAUSE: Duration = Duration::from_micros(100);
/// A caller may be blocked by a stream of the program, so one that is not inside is waited for no longer than this.
const PATIENCE: Duration = Duration::from_secs(1);

static THREADS_INSIDE: AtomicUsize = AtomicUsize::new(0);
static THREADS_WITHOUT_GIL: AtomicIsize = AtomicIsize::new(0);
static FORKS_WAITING: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// How often this thread is inside. A file-like object or a signal handler can call the library from within.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// Whether this thread is forking. It may still enter, since other handlers of the fork can use the library.
    static IS_FORKING: Cell<bool> = const { Cell::new(false) };
}

/// Holds forks back while it lives.
pub struct Inside(());

impl Inside {
    /// Waits for pending forks. The thread must not hold the GIL. Unless it is inside already, it must also hold no lock
    /// that a thread inside waits for.
    pub fn enter() -> Self {
        if DEPTH.replace(DEPTH.get() + 1) == 0 {
            THREADS_INSIDE.fetch_add(1, SeqCst);
            while FORKS_WAITING.load(SeqCst) > 0 && !IS_FORKING.get() {
                THREADS_INSIDE.fetch_sub(1, SeqCst);
                thread::sleep(PAUSE);
                THREADS_INSIDE.fetch_add(1, SeqCst);
            }
        }
        Self(())
    }
}

impl Drop for Inside {
    fn drop(&mut self) {
        if DEPTH.replace(DEPTH.get() - 1) == 1 {
            THREADS_INSIDE.fetch_sub(1, SeqCst);
        }
    }
}

/// Runs `work` while other Python threads go on.
pub fn without_gil<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    py.detach(|| {
        THREADS_WITHOUT_GIL.fetch_add(1, SeqCst);
        let result = work();
        THREADS_WITHOUT_GIL.fetch_sub(1, SeqCst);
        result
    })
}

/// `count_callers` tells how many other threads are within the package. They are waited for until they have left it or
/// given up the GIL, since PyO3 sets things up on first use, and holds a lock while it waits for the GIL to do so.
#[pyfunction]
pub fn before_fork(py: Python<'_>, count_callers: &Bound<'_, PyAny>) -> PyResult<()> {
    IS_FORKING.set(true);
    FORKS_WAITING.fetch_add(1, SeqCst);
    // From inside, this thread may hold what the others are waiting for.
    if DEPTH.get() > 0 {
        return Ok(());
    }
    let start = Instant::now();
    loop {
        let callers: isize = count_callers.call0()?.extract()?;
        let have_settled = callers <= THREADS_WITHOUT_GIL.load(SeqCst) || start.elapsed() > PATIENCE;
        if have_settled && THREADS_INSIDE.load(SeqCst) == 0 {
            return Ok(());
        }
        py.detach(|| thread::sleep(PAUSE));
    }
}

#[pyfunction]
pub fn after_fork_in_parent() {
    if IS_FORKING.replace(false) {
        FORKS_WAITING.fetch_sub(1, SeqCst);
    }
}

#[pyfunction]
pub fn after_fork_in_child() {
    IS_FORKING.set(false);
    FORKS_WAITING.store(0, SeqCst);
    THREADS_WITHOUT_GIL.store(0, SeqCst);
    THREADS_INSIDE.store(DEPTH.get().min(1), SeqCst);
}
