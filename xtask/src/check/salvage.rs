//! `arrayio convert --salvage` on files that are cut at random; `xtask/python/salvage.py` judges.

use anyhow::Result;

use super::remote::build;
use crate::{process, python, workspace};

pub fn run(cuts: u64) -> Result<()> {
    let command = build("arrayio", &["--bin", "arrayio"])?;
    let folder = workspace::empty_folder("target/xtask/salvage")?;
    process::run(python::module("salvage")?.arg(command).arg(folder).arg(cuts.to_string()))
}
