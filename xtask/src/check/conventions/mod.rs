//! The conventions on top of HDF5, against the programs that define them: netCDF4, pandas and matio.
//!
//! - arrayio and netCDF4 take turns at random steps in one file, and netCDF4 makes all of them in a mirror.
//! - Each variable of a file is picked, excluded and copied with the command, and each dimension is cut. netCDF4 reads in
//!   the result what it reads in the original, and adds to it.
//! - netCDF4, pandas and PyTables read what the library and the command change in their files, and append to them.
//! - matio, mat-io and mat73 read what we write and edit, and we read what they do.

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
