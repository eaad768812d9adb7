//! Development tasks, run as `cargo xtask TASK`.

mod bench;
mod check;
mod diff;
mod editing;
mod fixtures;
mod fuzz;
mod hdf5;
mod json;
mod parallel;
mod process;
mod python;
mod workspace;

use anyhow::Result;
use clap::Parser;

/// Development tasks of arrayio.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Rewrite fixtures/ with the reference libraries
    Fixtures(fixtures::Options),
    /// Compare arrayio with the reference libraries on seeded random files
    Diff(diff::Options),
    /// Compare speed and memory with h5py, NumPy and other Rust crates
    Bench(bench::Options),
    /// Compare saving from Dask's workers with xarray's `to_netcdf` and `to_zarr`
    BenchParallel(parallel::BenchOptions),
    /// Compare opening 500 files with xarray's `open_mfdataset`
    BenchManyFiles(parallel::Interpreter),
    /// Compare `arrayio concat` of 100 files with xarray
    BenchConcat(parallel::Interpreter),
    /// Compare the Python jobs that gain least with bare loops
    BenchFloors(parallel::Interpreter),
    /// Run the coverage-guided fuzz targets
    Fuzz(fuzz::Options),
    /// Run one of the slow checks
    #[command(subcommand)]
    Check(check::Check),
    /// Make the Python environment under target/ and print its folder
    Python,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Fixtures(options) => fixtures::run(&options),
        Task::Diff(options) => diff::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::BenchParallel(options) => parallel::bench(&options),
        Task::BenchManyFiles(interpreter) => process::run(&mut interpreter.module("bench.many_files")?),
        Task::BenchConcat(interpreter) => process::run(&mut interpreter.module("bench.concat")?),
        Task::BenchFloors(interpreter) => process::run(&mut interpreter.module("bench.floors")?),
        Task::Fuzz(options) => fuzz::run(&options),
        Task::Check(check) => check::run(check),
        Task::Python => python::environment().map(|folder| println!("{}", folder.display())),
    }
}
