//! What all subcommands share: the global flags, the progress bar and the record of what went wrong.

use std::cell::Cell;
use std::ffi::OsStr;
use std::num::NonZeroU16;

use anyhow::Result;
use arrayio::{AnyArray, h5};

use crate::escape::escaped;
use crate::failure;
use crate::input::{Attribute, Input, Node, Opener};
use crate::limits::Safety;
use crate::part::View;
use crate::progress::Progress;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Settings {
    /// Threads for reading and compressing [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroU16>,
    #[command(flatten)]
    safety: Safety,
}

pub struct Context {
    settings: Settings,
    pub opener: Opener,
    pub progress: Progress,
    failures: Cell<u64>,
    differences: Cell<u64>,
}

impl Context {
    pub fn new(settings: Settings) -> Self {
        let opener = Opener::new(settings.safety.options());
        Self { settings, opener, progress: Progress::new(), failures: Cell::new(0), differences: Cell::new(0) }
    }

    pub fn start_threads(&self) -> Result<()> {
        if let Some(count) = self.settings.threads {
            rayon::ThreadPoolBuilder::new().num_threads(count.get().into()).build_global()?;
        }
        Ok(())
    }

    pub fn open(&self, argument: &OsStr) -> Result<Input> {
        self.opener.open(argument)
    }

    pub fn hdf5_options(&self) -> h5::OpenOptions {
        self.settings.safety.hdf5_options()
    }

    pub fn threads_given(&self) -> bool {
        self.settings.threads.is_some()
    }

    /// Reports the failure of one object and lets the work go on, unless it is the output that failed.
    pub fn go_on_after(&self, result: Result<()>) -> Result<()> {
        if let Some(error) = self.caught(result)? {
            self.progress.suspend(|| failure::print_error(&error));
        }
        Ok(())
    }

    /// As [`go_on_after`](Self::go_on_after), but the caller does the reporting.
    pub fn caught(&self, result: Result<()>) -> Result<Option<anyhow::Error>> {
        match result {
            Err(error) if failure::output_failure(&error).is_some() => Err(error),
            Err(error) => {
                self.failures.update(|count| count + 1);
                Ok(Some(error))
            }
            Ok(()) => Ok(None),
        }
    }

    /// If they cannot be listed, that is reported, and the result is empty.
    pub fn attributes_of(&self, node: &Node) -> Vec<Attribute> {
        node.attributes().unwrap_or_else(|error| {
            _ = self.go_on_after(Err(error));
            Vec::new()
        })
    }

    pub fn note(&self, note: &str) {
        self.progress.suspend(|| failure::print_note(note));
    }

    /// Call it before the values of `view` are read.
    pub fn note_missing_sources(&self, view: &View) {
        let AnyArray::Dataset(dataset) = view.array() else { return };
        // Any other trouble with a source is the error of the read that needs it.
        for source in dataset.missing_sources().unwrap_or_default() {
            self.note(&format!("{}: {}: {source}", dataset.file().filename(), escaped(dataset.path_bytes())));
        }
    }

    pub fn failures(&self) -> u64 {
        self.failures.get()
    }

    pub fn count_difference(&self) {
        self.differences.update(|count| count + 1);
    }

    /// Clears the bar, and tells whether there were failures and whether there were differences.
    pub fn finish(self) -> (bool, bool) {
        (self.failures.get() > 0, self.differences.get() > 0)
    }
}
