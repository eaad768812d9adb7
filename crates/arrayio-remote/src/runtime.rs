//! The threads that run all requests.
//!
//! Callers wait for them with the standard library's primitives, which, unlike `block_on`, work on a thread of another
//! runtime too. The runtime is never dropped, since dropping one there would panic.

use std::sync::{LazyLock, mpsc};
use std::{io, thread};

use array_core::Result;
use array_core::internal::{PerProcess, error};
use tokio::runtime::{Builder, Runtime};

/// Enough to decrypt several gigabytes a second.
const MAX_THREADS: usize = 4;

static RUNTIME: PerProcess<LazyLock<io::Result<Runtime>>> = PerProcess::new();

fn start() -> io::Result<Runtime> {
    let threads = thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS));
    Builder::new_multi_thread().worker_threads(threads).thread_name("arrayio-remote").enable_all().build()
}

pub(crate) fn shared() -> Result<&'static Runtime> {
    // Lazy, so that a thread that loses the race has no runtime to drop.
    let runtime = RUNTIME.get_or_make(|| LazyLock::new(start));
    runtime.as_ref().map_err(|cause| error!(Io, "cannot start the threads for requests: {cause}"))
}

/// Runs `task` to its end.
pub(crate) fn wait_for<T: Send + 'static>(task: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    shared()?.spawn(async move { _ = sender.send(task.await) });
    receiver.recv().map_err(|_| error!(Io, "the store panicked"))?
}
