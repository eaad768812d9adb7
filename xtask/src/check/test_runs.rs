//! Runs the crates' own tests in ways that a plain `cargo test` does not.

use anyhow::Result;

use crate::parallel::Interpreter;
use crate::process::{cargo, run};
use crate::{python, workspace};

const FEATURES: [&str; 11] =
    ["", "bitshuffle", "blosc", "bzip2", "deflate", "lz4", "zfp", "zstd", "flate2", "libdeflate", "zfp-sys"];

const RUNNER: &str = "target.'cfg(all())'.runner = 'valgrind --quiet --error-exitcode=1'";

/// Rayon's threads are alive at the end, so only definite leaks count.
const FIND_LEAKS: &str = "--leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite";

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

/// Runs the modules that have `unsafe` code, except the C library's, which `check c-interface --thorough` covers.
pub fn under_valgrind(zfp_sys: bool, interpreter: &Interpreter) -> Result<()> {
    let test = |package: &str, name: &str| {
        let mut command = cargo();
        command.env("PROPTEST_CASES", "24").env("VALGRIND_OPTS", FIND_LEAKS);
        command.args(["test", "--config", RUNNER, "--package", package, "--test", name]);
        command
    };
    run(test("array-core", "core").args(["--", "columns", "copying", "derive", "files", "locks", "replacing"]))?;
    // A child of `fork` loses what the other threads of its parent held.
    run(test("array-core", "fork").env_remove("VALGRIND_OPTS"))?;
    // The encoder is safe code.
    run(test("array-deflate", "deflate").args(["--", "--skip", "encoder", "--skip", "as_small_as"]))?;
    run(interpreter.module("extension_memory")?.arg(workspace::empty_folder("target/xtask/extension-memory")?))?;
    if zfp_sys {
        run(test("h5-filters", "filters").args(["--features", "all-filters,zfp-sys", "--", "zfp"]))?;
    }
    Ok(())
}
