//! Long work: its progress bar, and the points at which Ctrl-C ends it.

use std::time::{Duration, Instant};

use anyhow::Result;
use arrayio::DynArray;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::escape::escaped;
use crate::signals;

/// Work that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);
const TEMPLATE: &str = "{msg:.bold} {wide_bar} {binary_bytes}/{binary_total_bytes}, {binary_bytes_per_sec}, {eta} left";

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
        signals::check()?;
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
