//! `cargo xtask diff`: arrayio against the reference libraries, on seeded random files.

mod hdf5_read;
mod numpy;

use anyhow::Result;
use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct Options {
    /// What to compare [default: all]
    kind: Option<Kind>,
    /// The number of cases of each kind
    #[arg(long, default_value_t = 2000)]
    cases: u64,
    /// The seed of the first case; `--seed S --cases 1` repeats case S alone
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// .npy and .npz, in both directions
    Numpy,
    /// libhdf5 writes, h5-read reads
    Hdf5Read,
}

pub fn run(options: &Options) -> Result<()> {
    let kinds = options.kind.as_ref().map_or(Kind::value_variants(), std::slice::from_ref);
    let seeds = options.seed..options.seed + options.cases;
    kinds.iter().try_for_each(|&kind| match kind {
        Kind::Numpy => numpy::run(seeds.clone()),
        Kind::Hdf5Read => hdf5_read::run(seeds.clone()),
    })
}
