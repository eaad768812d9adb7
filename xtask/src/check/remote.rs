//! Reading over HTTP and S3, and reference sets. The scripts of `xtask/python/remote` start the servers.

use std::env;
use std::process::Command;

use anyhow::Result;

use crate::{process, python, workspace};

/// Runs `script` on the command, in an empty folder.
pub fn check_command(script: &str) -> Result<()> {
    let folder = workspace::empty_folder(&format!("target/remote/{script}"))?;
    process::run(isolated(script)?.arg(process::build("arrayio", &["--bin", "arrayio"])?).arg(folder))
}

pub fn count_requests() -> Result<()> {
    measure("requests", "dev")
}

pub fn compare_speed() -> Result<()> {
    measure("speed", "release")
}

fn measure(quantity: &str, profile: &str) -> Result<()> {
    let program = process::build("workloads", &["--profile", profile])?;
    process::run(isolated("costs")?.arg(program).arg(workspace::path("target/remote/inputs")).arg(quantity))
}

/// A script that sees none of the user's proxies, credentials or endpoints.
fn isolated(script: &str) -> Result<Command> {
    let mut command = python::module(&format!("remote.{script}"))?;
    python::environment_with("requirements-remote.txt")?;
    for (name, _) in env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if upper.starts_with("AWS_") || upper.ends_with("_PROXY") {
            command.env_remove(name);
        }
    }
    let nothing = workspace::path("target/remote/no-such-file");
    command.env("AWS_CONFIG_FILE", &nothing).env("AWS_SHARED_CREDENTIALS_FILE", &nothing);
    command.env("AWS_EC2_METADATA_DISABLED", "true").env("NO_PROXY", "127.0.0.1,localhost");
    Ok(command)
}
