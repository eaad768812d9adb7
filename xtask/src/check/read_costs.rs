//! Counts what h5-read asks of its source, on large files from libhdf5.

use std::process::Command;

use anyhow::Result;

use crate::{process, python, workspace};

pub fn run() -> Result<()> {
    let folder = workspace::empty_folder("target/read-costs")?;
    process::run(python::module("read_costs")?.arg(&folder))?;
    let mut test = Command::new(env!("CARGO"));
    // Naming the package would change the features, and so compile everything again.
    test.args(["test", "--test", "reading", "--", "--ignored", "costs::"]);
    process::run(test.current_dir(workspace::path(".")).env("READ_COSTS_FOLDER", folder))
}
