//! Runs the crates' own tests in ways that a plain `cargo test` does not.

use anyhow::Result;

use crate::process::{cargo, run};
use crate::{python, workspace};

const FEATURES: [&str; 11] =
    ["", "bitshuffle", "blosc", "bzip2", "deflate", "lz4", "zfp", "zstd", "flate2", "libdeflate", "zfp-sys"];

/// Rayon's threads are alive at the end, so only definite leaks count.
const RUNNER: &str = "target.'cfg(all())'.runner = \
    'valgrind --error-exitcode=1 --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite'";

pub fn with_each_filter_feature() -> Result<()> {
    let test = ["test", "--quiet", "--package", "h5-filters", "--no-default-features", "--features"];
    FEATURES.iter().try_for_each(|feature| run(cargo().args(test).arg(feature)))
}

/// Counts what h5-read asks of its source, on large files from libhdf5.
pub fn of_read_costs() -> Result<()> {
    let folder = workspace::empty_folder("target/read-costs")?;
    run(python::module("read_costs")?.arg(&folder))?;
    // Naming the package would change the features, and so compile everything again.
    run(cargo().args(["test", "--test", "reading", "--", "--ignored", "costs::"]).env("READ_COSTS_FOLDER", folder))
}

/// Runs the tests of the modules that have `unsafe` code.
pub fn under_valgrind(zfp_sys: bool) -> Result<()> {
    let test = |arguments: &[&str]| {
        run(cargo().env("PROPTEST_CASES", "24").args(["test", "--config", RUNNER]).args(arguments))
    };
    test(&["--package", "array-core", "--test", "core", "--", "copying", "derive", "files", "locks"])?;
    test(&["--package", "array-core", "--test", "fork"])?;
    test(&["--package", "array-deflate", "--test", "deflate"])?;
    if zfp_sys {
        test(&["--package", "h5-filters", "--features", "all-filters,zfp-sys", "--test", "filters", "--", "zfp"])?;
    }
    Ok(())
}
