//! What all subcommands share: the global flags, the progress bar and the record of what went wrong.

use std::cell::Cell;
use std::ffi::OsStr;
use std::num::NonZeroU16;

use anyhow::Result;
use arrayio::{AnyArray, h5};

use crate::escape::escaped;
use crate::failure;
use crate::input::{Attribute, Input, Node, Opener, needs_decoding};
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
    /// The bytes of elements that a copy may hold, if they were given.
    pub memory: Cell<Option<u64>>,
    /// Whether the subcommand has `--decode`, and has neither got it nor pointed to it.
    pub owes_decoding_hint: Cell<bool>,
    pub writes_bfloat16: Cell<bool>,
    /// Whether a copy takes the place of its original, and so must lose nothing.
    pub replaces_input: Cell<bool>,
    failures: Cell<u64>,
    differences: Cell<u64>,
}

impl Context {
    pub fn new(settings: Settings) -> Self {
        let opener = Opener::new(settings.safety.options());
        let (memory, owes_decoding_hint, writes_bfloat16, failures, differences) = Default::default();
        Self {
            settings,
            opener,
            progress: Progress::new(),
            memory,
            owes_decoding_hint,
            writes_bfloat16,
            replaces_input: Cell::new(false),
            failures,
            differences,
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

    /// For a subcommand whose result stands for the whole file, unless it is given a `part`.
    pub fn open_whole(&self, argument: &OsStr, part: Option<&OsStr>) -> Result<Input> {
        match part {
            Some(part) if part != "/" => self.open(argument),
            _ => self.opener.open(argument)?.whole(),
        }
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
    pub fn note_caveats(&self, view: &View) {
        let AnyArray::Dataset(dataset) = view.stored() else { return };
        let place = format!("{}: {}", dataset.file().filename(), escaped(dataset.path_bytes()));
        if self.owes_decoding_hint.get() && needs_decoding(dataset).unwrap_or(false) {
            self.owes_decoding_hint.set(false);
            self.note(&format!("{place}: values are as stored; --decode gives what the file's convention means"));
        }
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

    pub fn count_difference(&self) {
        self.differences.update(|count| count + 1);
    }

    /// Clears the bar, and tells whether there were failures and whether there were differences.
    pub fn finish(self) -> (bool, bool) {
        (self.failures.get() > 0, self.differences.get() > 0)
    }
}
