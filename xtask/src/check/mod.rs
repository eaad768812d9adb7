//! `cargo xtask check`: checks that are too slow for `cargo test`, or need the reference libraries.

mod filters;
mod large_npz;
mod read_costs;
mod remote;

use anyhow::Result;
use clap::Subcommand;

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
}

pub fn run(check: Check) -> Result<()> {
    match check {
        Check::Filters(options) => filters::compare(&options),
        Check::FilterFeatures => filters::test_each_feature(),
        Check::S3 => remote::check_command("s3"),
        Check::Requests => remote::count_requests(),
        Check::RemoteSpeed => remote::compare_speed(),
        Check::Refs => remote::check_command("references"),
        Check::Dask => remote::check_command("cluster"),
        Check::ReadCosts => read_costs::run(),
        Check::LargeNpz => large_npz::run(),
    }
}
