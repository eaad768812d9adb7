//! netCDF-4 and MAT-files against netCDF4 and matio, in both directions.

mod matlab;
mod netcdf;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

#[derive(Args)]
pub struct Options {
    /// The number of random files of each convention
    #[arg(long, default_value_t = 200)]
    seeds: u64,
    /// Also read the .nc and .mat files in and below this folder
    #[arg(long)]
    files: Option<PathBuf>,
    /// The command
    #[arg(long, default_value = "target/debug/arrayio")]
    arrayio: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    netcdf::run(options)?;
    matlab::run(options)
}
