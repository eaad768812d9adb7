//! `cargo xtask check`: checks that are too slow for `cargo test`, or need the reference libraries.

mod c_interface;
mod conventions;
mod damage;
mod filters;
mod large_npz;
mod live;
mod packages;
mod remote;
mod rust_types;
mod scale;
mod serde_forms;
mod test_runs;
mod wasm;

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;

use crate::{editing, parallel, process, python, workspace};

#[derive(Subcommand)]
pub enum Check {
    /// Compare h5-filters with libhdf5 and hdf5plugin, in both directions
    Filters(filters::Options),
    /// Test h5-filters with no feature, and with each alone
    FilterFeatures,
    /// Compare reads from an S3 and an HTTP server with local ones, also through faults
    S3,
    /// Count the requests that reading the benchmark's files over HTTP takes
    Requests,
    /// Time those reads against h5py over fsspec, with 20 ms added to each request
    RemoteSpeed,
    /// Read the fixtures with Zarr, through `arrayio refs`
    Refs,
    /// Run the manual's Dask example on 20 netCDF-4 files
    Dask,
    /// Count the reads of look-ups among 100,000 links and chunks that libhdf5 wrote
    ReadCosts,
    /// Exchange archives with a member over 4 GiB and with 70,000 members with NumPy; needs 5 GiB of disk and memory
    LargeNpz,
    /// Make the same random edits with h5-write and h5py, in new files and in fixtures, and compare
    Edits(editing::model::Options),
    /// Simulate power cuts during edits; libhdf5 has to find the old or the new state, and to go on editing
    Crashes(editing::crashes::Options),
    /// Kill writers of new and old files; libhdf5 has to find the old or the new state, and to go on editing
    Kills(editing::kills::Options),
    /// The child process of `kills`
    #[command(hide = true)]
    EditUntilKilled(editing::kills::Editor),
    /// Kill and stall Dask's workers and client during `to_hdf5`; libhdf5 has to find the old or the new file
    Workers(parallel::CheckOptions),
    /// Read files while another process writes them, with libhdf5 on either side
    Live(live::Options),
    /// The child process of `live`
    #[command(hide = true)]
    WriteLive(live::writer::Options),
    /// Exchange, edit and copy the files of netCDF4, pandas and matio
    Conventions(conventions::Options),
    /// Run C, netCDF's tools, matio and a killed logger on the stand-in for libhdf5; needs micromamba
    CInterface(c_interface::Options),
    /// Time netCDF4, nccopy and pandas on libhdf5 and on the stand-in for it; needs micromamba
    CSpeed {
        /// The workloads to run [default: all]
        names: Vec<String>,
    },
    /// Have h5py and NumPy read everyday Rust types, and count the compiler's errors for types that are no elements
    RustTypes,
    /// Have h5py and NumPy read each form in which serde values are saved
    Serde,
    /// Stream 8 GiB, write a million links and chunks, flush 10,000 times; best as `cargo run --release -p xtask`
    Scale,
    /// Run `arrayio verify` on damaged copies of the files in a folder
    Damage(damage::Options),
    /// Salvage files that are cut at random, and have h5py compare the copies with the uncut files
    Salvage {
        /// The number of cut files
        #[arg(long, default_value_t = 1000)]
        cuts: u64,
    },
    /// Run the modules with `unsafe` code under valgrind, the Python extension's included
    Valgrind {
        /// Also the calls into LLNL's ZFP library, which needs CMake and libclang
        #[arg(long)]
        zfp_sys: bool,
        #[command(flatten)]
        interpreter: parallel::Interpreter,
    },
    /// Run the WebAssembly modules under node; `.ci/release wasm` builds them
    Wasm { modules: PathBuf },
    /// Package every crate; outside the checkout, install the command and run the examples and one-crate projects
    Packages,
}

pub fn run(check: Check) -> Result<()> {
    match check {
        Check::Filters(options) => filters::compare(&options),
        Check::FilterFeatures => test_runs::with_each_filter_feature(),
        Check::S3 => remote::check_command("s3"),
        Check::Requests => remote::count_requests(),
        Check::RemoteSpeed => remote::compare_speed(),
        Check::Refs => remote::check_command("references"),
        Check::Dask => remote::check_command("cluster"),
        Check::ReadCosts => test_runs::of_read_costs(),
        Check::LargeNpz => large_npz::run(),
        Check::Edits(options) => editing::model::run(&options),
        Check::Crashes(options) => editing::crashes::run(&options),
        Check::Kills(options) => editing::kills::run(&options),
        Check::EditUntilKilled(editor) => editing::kills::edit_until_killed(&editor),
        Check::Workers(options) => parallel::check(&options),
        Check::Live(options) => live::run(&options),
        Check::WriteLive(options) => live::writer::run(options),
        Check::Conventions(options) => conventions::run(&options),
        Check::CInterface(options) => c_interface::run(&options),
        Check::CSpeed { names } => c_interface::compare_speed(&names),
        Check::RustTypes => rust_types::run(),
        Check::Serde => serde_forms::run(),
        Check::Scale => scale::run(),
        Check::Damage(options) => damage::run(&options),
        Check::Salvage { cuts } => {
            let command = process::build("arrayio", &["--bin", "arrayio"])?;
            let folder = workspace::empty_folder("target/xtask/salvage")?;
            process::run(python::module("salvage")?.arg(command).arg(folder).arg(cuts.to_string()))
        }
        Check::Valgrind { zfp_sys, interpreter } => test_runs::under_valgrind(zfp_sys, &interpreter),
        Check::Wasm { modules } => wasm::run(&modules),
        Check::Packages => packages::run(),
    }
}
