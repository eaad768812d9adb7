//! The stand-in for libhdf5, under conda-forge's programs. Debian's are built for an older interface.

use std::path::{self, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::Args;

use super::conventions::matlab::compare_with_matio;
use crate::{process, python, workspace};

#[derive(Args)]
pub struct Options {
    /// The library, which `cargo build -p arrayio-c` makes
    #[arg(long, default_value = "target/debug/libarrayio_hdf5.so")]
    library: PathBuf,
    /// Also try the netCDF and .mat files in and below this folder
    #[arg(long)]
    files: Option<PathBuf>,
    /// The number of kills of a netCDF4 logger
    #[arg(long, default_value_t = 100)]
    kills: u32,
    /// The number of random MAT-files
    #[arg(long, default_value_t = 200)]
    seeds: u64,
    /// Run the C program under valgrind, and also for the interface of 2.x
    #[arg(long)]
    thorough: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let library = path::absolute(&options.library)?;
    let programs = programs()?;
    let folder = |name: &str| workspace::empty_folder(&format!("target/xtask/c-interface/{name}"));
    let script = |name: &str| -> Result<Command> {
        let mut command = python::module(&format!("c_interface.{name}"))?;
        command.arg(&library).arg(folder(name)?);
        Ok(command)
    };

    let mut program = script("program")?;
    if options.thorough {
        program.arg("--valgrind").arg(install("hdf5-2", &["hdf5=2"])?);
    }
    process::run(program.arg(&programs))?;

    let mut files = vec![workspace::path("fixtures/hdf5/netcdf4.nc")];
    if let Some(folder) = &options.files {
        files.extend(workspace::files_below(folder, &["nc"])?);
    }
    process::run(script("tools")?.arg(&programs).args(files))?;

    process::run(script("hdf5_tools")?.arg(&programs))?;

    let matio = programs.join("lib/libmatio.so");
    let variables = [("LD_PRELOAD", library.as_path()), ("MATIO_LIBRARY", &matio)];
    compare_with_matio(&folder("matio")?, options.seeds, options.files.as_deref(), &variables)?;
    process::run(script("kills")?.arg(options.kills.to_string()))
}

pub fn compare_speed(names: &[String]) -> Result<()> {
    process::run(process::cargo().args(["build", "--quiet", "--release", "--package", "arrayio-c"]))?;
    let mut command = python::module("bench.c_interface")?;
    command.arg(workspace::path("target/release/libarrayio_hdf5.so"));
    command.arg(workspace::empty_folder("target/xtask/c-speed")?).arg(programs()?.join("bin/nccopy"));
    process::run(command.args(names))
}

fn programs() -> Result<PathBuf> {
    install("hdf5-1.14", &["hdf5=1.14", "libmatio", "libnetcdf", "nco"])
}

/// The folder of an environment with these packages, which is made if it is missing.
fn install(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let prefix = workspace::path("target/conda").join(name);
    if !prefix.join("bin/h5dump").exists() {
        let create = ["create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"];
        process::run(Command::new("micromamba").args(create).arg(&prefix).args(packages))
            .context("micromamba is needed, for conda-forge's programs")?;
    }
    Ok(prefix)
}
