//! The tests of the modules that have `unsafe` code, under valgrind.

use std::process::Command;

use anyhow::Result;
use clap::Args;

use crate::process;

/// Rayon's threads are alive at the end, so only definite leaks count.
const RUNNER: &str = "target.'cfg(all())'.runner = \
    'valgrind --error-exitcode=1 --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite'";

#[derive(Args)]
pub struct Options {
    /// Also the calls into LLNL's ZFP library, which needs CMake and libclang
    #[arg(long)]
    zfp_sys: bool,
}

pub fn run(options: &Options) -> Result<()> {
    test(&["--package", "array-core", "--test", "core", "--", "copying", "derive", "files", "locks"])?;
    test(&["--package", "array-core", "--test", "fork"])?;
    test(&["--package", "array-deflate", "--test", "deflate"])?;
    if options.zfp_sys {
        test(&["--package", "h5-filters", "--features", "all-filters,zfp-sys", "--test", "filters", "--", "zfp"])?;
    }
    Ok(())
}

fn test(arguments: &[&str]) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    process::run(cargo.env("PROPTEST_CASES", "24").args(["test", "--config", RUNNER]).args(arguments))
}
