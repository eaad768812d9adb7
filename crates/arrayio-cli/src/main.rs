//! The `arrayio` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    arrayio_cli::main(std::env::args_os()).into()
}
