//! The conventions on top of HDF5, against the programs that define them: netCDF4, pandas and matio.

mod applications;
mod joining;
pub mod matlab;
mod netcdf;
mod netcdf_types;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::{process, python};

#[derive(Args)]
pub struct Options {
    /// The number of random files of each convention
    #[arg(long, default_value_t = 200)]
    seeds: u64,
    /// Also try the netCDF-4 and .mat files in and below this folder
    #[arg(long)]
    files: Option<PathBuf>,
    /// The command
    #[arg(long, default_value = "target/debug/arrayio")]
    arrayio: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    applications::run(options)?;
    joining::run(options)?;
    netcdf::run(options)?;
    netcdf_types::run()?;
    // Each seed takes some fifty calls of the command.
    let seeds = options.seeds.div_ceil(4).to_string();
    process::run(python::module("conventions.edits")?.arg(&options.arrayio).arg(seeds))?;
    matlab::run(options)
}
