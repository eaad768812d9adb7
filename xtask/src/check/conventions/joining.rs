//! `concat` and `--sel`, against xarray and netCDF4.

use anyhow::Result;

use super::Options;
use crate::{process, python, workspace};

pub fn run(options: &Options) -> Result<()> {
    let folder = workspace::empty_folder("target/xtask/joining")?;
    process::run(python::module("conventions.joining")?.arg(&options.arrayio).arg(&folder))
}
