//! h5-filters against libhdf5 and hdf5plugin.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::{process, python};

#[derive(Args)]
pub struct Options {
    /// How many random pipelines to try
    #[arg(long, default_value_t = 200)]
    seeds: u32,
    /// Also decode every filtered chunk of the HDF5 files in this folder
    #[arg(long, value_name = "FOLDER")]
    files: Vec<PathBuf>,
    /// Run ZFP on LLNL's library, which needs CMake and libclang
    #[arg(long)]
    zfp_sys: bool,
    /// Use this build of h5-filters' example `pipe`, instead of making an optimised one
    #[arg(long, value_name = "PROGRAM", conflicts_with = "zfp_sys")]
    pipe: Option<PathBuf>,
}

pub fn compare(options: &Options) -> Result<()> {
    let features = if options.zfp_sys { "all-filters,zfp-sys" } else { "all-filters" };
    python::require_pytables()?;
    python::environment_with("requirements-filters.txt")?;
    let mut script = python::module("filters.check")?;
    script.args(["--seeds", &options.seeds.to_string()]);
    for folder in &options.files {
        script.arg("--files").arg(folder);
    }
    if let Some(pipe) = &options.pipe {
        return process::run(script.arg("--").arg(pipe));
    }
    script.args(["--", env!("CARGO"), "run", "--quiet", "--release", "--package", "h5-filters", "--example", "pipe"]);
    process::run(script.args(["--features", features]))
}
