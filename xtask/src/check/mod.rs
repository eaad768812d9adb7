//! `cargo xtask check`: checks that are too slow for `cargo test`, or need the reference libraries.

mod filters;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Check {
    /// Compare h5-filters with libhdf5 and hdf5plugin, in both directions
    Filters(filters::Options),
    /// Test h5-filters with no feature, and with each alone
    FilterFeatures,
}

pub fn run(check: Check) -> Result<()> {
    match check {
        Check::Filters(options) => filters::compare(&options),
        Check::FilterFeatures => filters::test_each_feature(),
    }
}
