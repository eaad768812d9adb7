//! The check and the benchmark of saving from Dask's workers. Both are scripts that need the Python package.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::{bench, process, python, workspace};

#[derive(clap::Args)]
pub struct Interpreter {
    /// A Python that has the package, Dask and the references [default: build and install the package]
    #[arg(long)]
    python: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct CheckOptions {
    /// The number of jobs
    #[arg(long, default_value_t = 100)]
    runs: u32,
    #[command(flatten)]
    interpreter: Interpreter,
}

#[derive(clap::Args)]
pub struct BenchOptions {
    /// The size of the fields
    #[arg(long, default_value_t = 2048)]
    mib: u32,
    /// How often each way is timed
    #[arg(long, default_value_t = 2)]
    repeats: u32,
    #[command(flatten)]
    interpreter: Interpreter,
}

pub fn check(options: &CheckOptions) -> Result<()> {
    let folder = workspace::empty_folder("target/xtask/workers")?;
    process::run(options.interpreter.module("workers")?.arg(folder).arg(options.runs.to_string()))
}

pub fn bench(options: &BenchOptions) -> Result<()> {
    let folder = workspace::empty_folder("target/xtask/bench-parallel")?;
    let sizes = [format!("--mib={}", options.mib), format!("--repeats={}", options.repeats)];
    process::run(options.interpreter.module("bench.parallel")?.arg(folder).args(sizes))
}

impl Interpreter {
    /// A command that runs the module `name` of `xtask/python`.
    pub fn module(&self, name: &str) -> Result<Command> {
        let mut folders = vec![workspace::path("xtask/python")];
        let python = match &self.python {
            Some(python) => python.clone(),
            None => {
                folders.push(bench::install_package()?);
                python::environment_with("requirements-remote.txt")?.join("bin/python")
            }
        };
        let mut command = Command::new(python);
        command.env("PYTHONPATH", std::env::join_paths(folders)?).args(["-m", name]);
        Ok(command)
    }
}
