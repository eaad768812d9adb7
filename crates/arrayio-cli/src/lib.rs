#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod commands;
mod context;
mod escape;
mod failure;
mod input;
mod json;
mod limits;
mod literal;
mod numbers;
mod output;
mod part;
mod progress;
mod references;
mod signals;
mod storage;
mod text;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};

use anyhow::Result;
use clap::Parser;

use crate::commands::Command;
use crate::context::{Context, Settings};
use crate::failure::WrongCall;

/// List, print, compare, plot, check and convert NumPy (.npy, .npz) and HDF5 files, and edit HDF5 in place
#[derive(Parser)]
#[command(name = "arrayio", version, after_help = EXAMPLES, after_long_help = format!("{EXAMPLES}\n\n{RULES}"))]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    settings: Settings,
}

const EXAMPLES: &str = "Examples:
  arrayio ls run.h5
  arrayio cat run.h5 'field[0, 10:20, ::2]'
  arrayio convert field.npy field.h5 --shuffle --deflate 4
  arrayio diff field.npy field.h5
  arrayio set run.h5 field@units K

Exit status: 0 for success, 1 if a file fails, 2 for a wrong call. `diff` has those of diff(1).";

const RULES: &str = include_str!("help/arrayio.txt").trim_ascii_end();

/// Runs the command and returns its exit status. The first argument is the program's name.
///
/// This is for a process that does nothing else: it handles signals, and exits by itself after `--help` or a wrong call.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Arguments { command, settings } = Arguments::parse_from(arguments);
    let trouble = command.status_of_trouble();
    let context = Context::new(settings);
    let result = run(command, &context);
    let outcome = context.finish();
    signals::obey();
    match result {
        // Whoever closed the pipe has seen enough.
        Err(error) if failure::output_failure(&error) != Some(io::ErrorKind::BrokenPipe) => {
            failure::print_error(&error);
            if error.is::<WrongCall>() { 2 } else { trouble }
        }
        _ if outcome.has_failures => trouble,
        _ => outcome.has_differences.into(),
    }
}

fn run(command: Command, context: &Context) -> Result<()> {
    context.start_threads()?;
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    command.run(context, &mut out)?;
    out.flush()?;
    #[cfg(unix)]
    if let Ok(descriptor) = std::os::fd::AsFd::as_fd(out.get_ref()).try_clone_to_owned() {
        arrayio::check_close(&descriptor.into())?;
    }
    Ok(())
}
