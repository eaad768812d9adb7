//! Long work: its progress bar, and the points at which Ctrl-C ends it.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use arrayio::DynArray;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::escape::escaped;

/// Work that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);
const TEMPLATE: &str = "{msg:.bold} {wide_bar} {binary_bytes}/{binary_total_bytes}, {binary_bytes_per_sec}, {eta} left";

/// The number of the signal that asked to stop, or zero.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Turns Ctrl-C into an error of [`Progress::advance`], so that unfinished files are removed on the way out. A second
/// Ctrl-C ends the process at once.
pub fn defer_signals() -> io::Result<()> {
    let is_repeated = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, is_repeated.clone())?;
        flag::register(signal, is_repeated.clone())?;
        flag::register_usize(signal, SIGNAL.clone(), signal as usize)?;
    }
    Ok(())
}

/// An error once a deferred signal has come.
pub fn check_signals() -> Result<()> {
    ensure!(SIGNAL.load(Ordering::Relaxed) == 0, "interrupted");
    Ok(())
}

/// Ends the process as a deferred signal would have, so that a shell's loop stops too.
pub fn obey_signal() {
    if let signal @ 1.. = SIGNAL.load(Ordering::Relaxed) {
        _ = low_level::emulate_default_handler(signal as i32);
    }
}

/// A bar on standard error, if that is a terminal. It follows one array at a time.
pub struct Progress {
    bar: ProgressBar,
    /// When the bar is to appear; `None` without a terminal.
    due: Option<Instant>,
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template(TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::hidden().with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, due: console::user_attended_stderr().then(|| Instant::now() + PATIENCE) }
    }

    pub fn is_wanted(&self) -> bool {
        self.due.is_some()
    }

    /// Turns to the next array.
    pub fn start(&self, path: &[u8], bytes: u64) -> Result<()> {
        if self.is_wanted() {
            self.bar.reset();
            self.bar.set_length(bytes);
            self.bar.set_message(escaped(path));
        }
        self.advance(0)
    }

    pub fn advance_by(&self, done: &DynArray) -> Result<()> {
        self.advance(done.values().len() as u64 * done.dtype().size() as u64)
    }

    pub fn advance(&self, bytes: u64) -> Result<()> {
        check_signals()?;
        if self.bar.is_hidden() && self.due.is_some_and(|due| due < Instant::now()) {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.set_position(self.bar.position().saturating_add(bytes));
        Ok(())
    }

    /// Takes the bar off the terminal while `print` runs.
    pub fn suspend<R>(&self, print: impl FnOnce() -> R) -> R {
        self.bar.suspend(print)
    }
}
