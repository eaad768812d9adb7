//! `cargo xtask bench`: builds the runners, then hands over to `xtask/python/bench`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::{process, python, workspace};

#[derive(clap::Args)]
pub struct Options {
    /// The workloads to run [default: all]
    names: Vec<String>,
    /// Print one JSON line for each workload and implementation
    #[arg(long)]
    json: bool,
    /// Leave out b2h5py, and the other Rust crates, which need libhdf5, CMake and libclang
    #[arg(long)]
    no_peers: bool,
    /// Leave out the Python package, which takes minutes to build
    #[arg(long)]
    no_python: bool,
    /// Multiply the size of every workload
    #[arg(long, default_value_t = 1)]
    scale: u32,
    /// Rewrite the tables and the chart of docs/performance.md
    #[arg(long, conflicts_with_all = ["names", "no_peers", "no_python", "scale"])]
    update_docs: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let mut command = python::module("bench")?;
    command.arg("--folder").arg(workspace::path(&format!("target/bench-inputs/{}", options.scale)));
    command.arg("--scale").arg(options.scale.to_string());
    command.arg("--arrayio").arg(build("benches", "target", "workloads")?);
    if !options.no_peers {
        command.arg("--peers").arg(build("benches/peers", "target/peers", "peers")?);
        command.arg("--hidefix").arg(build("benches/hidefix", "target/peers", "peer-hidefix")?);
        python::environment_with("requirements-bench.txt")?;
    }
    if !options.no_python {
        let folders = [workspace::path("xtask/python"), install_package()?];
        command.arg("--python").env("PYTHONPATH", std::env::join_paths(folders)?);
    }
    if options.update_docs {
        command.arg("--docs").arg(workspace::path("docs"));
    }
    process::run(command.args(options.json.then_some("--json")).args(&options.names))
}

/// Installs the package into a folder of its own, so that the environment of the references stays free of it.
pub fn install_package() -> Result<PathBuf> {
    let folder = workspace::path("target/bench-package");
    let mut pip = python::module("pip")?;
    pip.args(["install", "--quiet", "--no-deps", "--upgrade", "--target"]).arg(&folder).arg(workspace::path("."));
    // The check under valgrind tells reports apart by the names of functions.
    process::run(pip.env("MATURIN_STRIP", "false"))?;
    Ok(folder)
}

fn build(package: &str, target: &str, binary: &str) -> Result<PathBuf> {
    let target = workspace::path(target);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(workspace::path(package)).args(["build", "--quiet", "--release", "--bin", binary]);
    process::run(cargo.arg("--target-dir").arg(&target))?;
    Ok(target.join("release").join(binary))
}
