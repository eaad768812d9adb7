//! The Python environment that holds the reference libraries, and the scripts of `xtask/python`.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::{process, workspace};

/// The folder of the environment, which is made or updated if it does not match `requirements.txt`.
pub fn environment() -> Result<PathBuf> {
    environment_with("requirements.txt")
}

/// The folder of the environment, once the packages of a file of `requirements` are in it.
pub fn environment_with(requirements: &str) -> Result<PathBuf> {
    let folder = workspace::path("target/reference");
    let wanted = workspace::path("xtask/python").join(requirements);
    let installed = folder.join(requirements);
    if fs::read(&installed).ok() != Some(fs::read(&wanted)?) {
        if !folder.join("bin/pip").exists() {
            process::run(Command::new("python3").args(["-m", "venv"]).arg(&folder))
                .context("Python 3.11 or later is needed: sudo apt-get install python3 python3-venv")?;
        }
        // Most modules are never imported, and compiling them all takes longer than the rest.
        let install = ["install", "--quiet", "--no-compile", "-r"];
        process::run(Command::new(folder.join("bin/pip")).args(install).arg(&wanted))?;
        fs::copy(&wanted, &installed)?;
    }
    Ok(folder)
}

/// A command that runs the module or package `name` of `xtask/python`.
pub fn module(name: &str) -> Result<Command> {
    let mut command = Command::new(environment()?.join("bin/python"));
    command.env("PYTHONPATH", workspace::path("xtask/python")).args(["-m", name]);
    Ok(command)
}

/// PyPI's PyTables lacks the LZO filter, so the system's is used.
pub fn require_pytables() -> Result<()> {
    process::run(Command::new("/usr/bin/python3").args(["-I", "-c", "import tables"]).stderr(Stdio::null()))
        .context("Debian's PyTables is needed: sudo apt-get install python3-tables")
}
