//! The two reference libraries, each in a process that answers requests.
//!
//! A request is a line of JSON, `[task, path, argument]`; the answer is a line with `{"result": ..}` or
//! `{"error": ".."}`. Both libraries know the tasks `describe`, `repeat_steps` and `follow`.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::{process, python};

pub struct Libhdf5 {
    pub name: &'static str,
    command: Command,
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Libhdf5 {
    /// The system's libhdf5, through hdf5-sys.
    pub fn system() -> Result<Self> {
        process::run(Command::new("pkg-config").args(["--exists", "hdf5 >= 1.10.5, hdf5 < 1.12"]))
            .context("libhdf5 1.10 is needed: sudo apt-get install libhdf5-dev pkg-config")?;
        let mut cargo = process::cargo();
        cargo.args(["run", "--quiet", "--manifest-path", "xtask/libhdf5/Cargo.toml"]);
        // Otherwise it looks for external raw data in the working folder.
        cargo.env("HDF5_EXTFILE_PREFIX", "${ORIGIN}");
        Self::start("libhdf5 1.10", cargo)
    }

    /// The libhdf5 inside h5py.
    pub fn h5py() -> Result<Self> {
        Self::start("libhdf5 2.0", python::module("hdf5_reference")?)
    }

    fn start(name: &'static str, mut command: Command) -> Result<Self> {
        let (child, answers) = spawn(&mut command).context(name)?;
        Ok(Self { name, command, child, answers })
    }

    /// If the library crashes, that is an error, and a new process takes the next request.
    pub fn ask(&mut self, task: &str, path: &Path, argument: Value) -> Result<Value> {
        let request = format!("{}\n", json!([task, path, argument]));
        self.child.stdin.as_ref().context("no pipe")?.write_all(request.as_bytes())?;
        let mut line = String::new();
        if self.answers.read_line(&mut line)? == 0 {
            let status = self.restart()?;
            bail!("{} ended with {status} in the task {task}", self.name);
        }
        let mut answer: Value = serde_json::from_str(&line)?;
        if let Some(error) = answer["error"].as_str() {
            bail!("{} cannot {task} {}: {error}", self.name, path.display());
        }
        Ok(answer["result"].take())
    }

    /// Puts a new process in the place of this one, and tells how that ended.
    pub fn restart(&mut self) -> Result<ExitStatus> {
        let status = self.child.wait()?;
        (self.child, self.answers) = spawn(&mut self.command)?;
        Ok(status)
    }
}

fn spawn(command: &mut Command) -> Result<(Child, BufReader<ChildStdout>)> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let answers = BufReader::new(child.stdout.take().context("no pipe")?);
    Ok((child, answers))
}

impl Drop for Libhdf5 {
    /// Waiting closes the child's input, which ends it.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
