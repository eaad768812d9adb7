//! What all subcommands share: the global flags, the progress bar and the record of what went wrong.

use std::cell::Cell;
use std::ffi::{OsStr, OsString};
use std::num::NonZeroU16;

use anyhow::Result;
use arrayio::{AnyArray, h5};

use crate::escape::escaped;
use crate::failure;
use crate::input::{Attribute, Decoding, Input, Node, Opener, Reach, as_url};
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
    has_differences: Cell<bool>,
}

/// What decides the exit status of a subcommand that has run to its end.
pub struct Outcome {
    pub has_failures: bool,
    pub has_differences: bool,
}

impl Context {
    pub fn new(settings: Settings) -> Self {
        Self {
            opener: Opener::new(settings.safety.options()),
            settings,
            progress: Progress::new(),
            failures: Cell::new(0),
            has_differences: Cell::new(false),
        }
    }

    pub fn start_threads(&self) -> Result<()> {
        if let Some(count) = self.settings.threads {
            rayon::ThreadPoolBuilder::new().num_threads(count.get().into()).build_global()?;
        }
        Ok(())
    }

    pub fn open(&self, argument: &OsStr) -> Result<Input> {
        let input = self.opener.open(argument)?;
        if input.has_more_arrays() {
            self.note(&format!("{}: more arrays follow the first, and are not read", input.name));
        }
        Ok(input)
    }

    /// Refuses a file that is not seen whole, unless only a `part` is wanted: the result would pass for all of it.
    pub fn open_whole(&self, argument: &OsStr, part: Option<&OsStr>) -> Result<Input> {
        match part {
            Some(part) if part != "/" => self.open(argument),
            _ => self.opener.open(argument)?.whole(),
        }
    }

    /// Applies the file's convention unless `--raw` is given, and `--bfloat16`.
    pub fn decode(&self, input: Input, flags: Decoding) -> Result<Input> {
        input.decoded(flags, Reach::Values)
    }

    pub fn hdf5_options(&self) -> h5::OpenOptions {
        self.settings.safety.hdf5_options()
    }

    /// Runs parallel work on `files`. With URLs that is mostly waiting, so it gets more threads than there are cores.
    pub fn with_threads_for<T: Send>(&self, files: &[OsString], work: impl FnOnce() -> T + Send) -> Result<T> {
        const THREADS_FOR_URLS: usize = 16;

        if self.settings.threads.is_some() || files.iter().all(|file| as_url(file).is_none()) {
            return Ok(work());
        }
        let threads = rayon::current_num_threads().max(THREADS_FOR_URLS);
        Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(work))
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

    /// Lists the attributes of `node`. If that fails, it reports the error and returns none.
    pub fn attributes_of(&self, node: &Node) -> Vec<Attribute> {
        node.attributes().unwrap_or_else(|error| {
            _ = self.go_on_after(Err(error));
            Vec::new()
        })
    }

    pub fn note(&self, note: &str) {
        self.progress.suspend(|| failure::print_note(note));
    }

    /// Notes why the values of `view` may not be what the user expects. Call it before they are read.
    pub fn note_caveats(&self, view: &View) {
        let AnyArray::Dataset(dataset) = view.stored() else { return };
        let place = format!("{}: {}", dataset.file().filename(), escaped(dataset.path_bytes()));
        for name in view.variable.iter().flat_map(|variable| variable.unusable_attrs().unwrap_or_default()) {
            self.note(&format!("{place}: {name} is not applied, since the variable's type cannot hold its value"));
        }
        // Any other trouble with a source is the error of the read that needs it.
        if self.settings.safety.fills_missing() {
            for source in dataset.missing_sources().unwrap_or_default() {
                self.note(&format!("{place}: {source}"));
            }
        }
    }

    pub fn failures(&self) -> u64 {
        self.failures.get()
    }

    pub fn record_difference(&self) {
        self.has_differences.set(true);
    }

    /// Clears the progress bar.
    pub fn finish(self) -> Outcome {
        Outcome { has_failures: self.failures.get() > 0, has_differences: self.has_differences.get() }
    }
}
