//! What the user reads when something fails, and the exit status that goes with it.

use std::{fmt, io};

use anyhow::Error;
use console::style;

use crate::escape::escaped;
use crate::limits;

/// A mistake in the arguments that shows only after they are parsed.
#[derive(Debug)]
pub struct WrongCall(pub String);

impl fmt::Display for WrongCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for WrongCall {}

/// An error of a convention's rules, with the flag that gets past them.
pub fn pointing_to_raw(error: arrayio::Error) -> arrayio::Error {
    arrayio::Error::new(error.kind(), format_args!("{error}; --raw takes the file as it is stored"))
}

/// The error on one line. Where the library names an option of its own, the flag stands in for it.
pub fn describe(error: &Error) -> String {
    escaped(limits::with_flags(format!("{error:#}")))
}

/// Whether writing to standard output failed. Files are written by the library, whose errors have another type.
pub fn output_failure(error: &Error) -> Option<io::ErrorKind> {
    error.downcast_ref::<io::Error>().map(io::Error::kind)
}

pub fn print_error(error: &Error) {
    print(style("error:").red(), &describe(error));
}

pub fn print_note(note: &str) {
    print(style("note:").yellow(), &escaped(note));
}

fn print(label: console::StyledObject<&str>, message: &str) {
    use io::Write;
    // `eprintln!` panics on a closed pipe, and there is nobody left to tell.
    _ = writeln!(io::stderr(), "{} {message}", label.bold().for_stderr());
}
