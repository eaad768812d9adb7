//! `cargo xtask fuzz`: the coverage-guided targets of fuzz/. It needs `cargo install --locked cargo-fuzz`.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use clap::Args;

use crate::{process, workspace};

const TARGETS: [&str; 16] = [
    "hdf5",
    "edit",
    "npy",
    "npz",
    "datatype",
    "selection",
    "standard",
    "szip",
    "nbit",
    "scale-offset",
    "lzf",
    "lzo",
    "vbz",
    "blosc",
    "lz4-bitshuffle",
    "zfp",
];

#[derive(Args)]
pub struct Options {
    /// The targets to run, one after another [default: all]
    #[arg(value_parser = TARGETS)]
    targets: Vec<String>,
    /// Minutes for each target [default: 30 for hdf5 and edit, and 5 for the others]
    #[arg(long)]
    minutes: Option<f64>,
    /// Run only this input, such as a finding
    #[arg(long, value_name = "FILE", requires = "targets", conflicts_with = "minutes")]
    input: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let is_chosen = |target: &&str| options.targets.is_empty() || options.targets.iter().any(|own| own == target);
    TARGETS.into_iter().filter(is_chosen).try_for_each(|target| fuzz(target, options).context(target))
}

fn fuzz(target: &str, options: &Options) -> Result<()> {
    let corpus = workspace::path(&format!("target/fuzz/{target}"));
    fs::create_dir_all(&corpus)?;
    let input = options.input.as_ref().map_or(Ok(corpus.clone()), std::path::absolute)?;
    let minutes = options.minutes.unwrap_or(if matches!(target, "hdf5" | "edit") { 30.0 } else { 5.0 });

    let mut command = Command::new(env!("CARGO"));
    command.current_dir(workspace::path("fuzz")).env("FUZZ_TARGET", target).env("FUZZ_SEEDS", &corpus);
    // The code is safe Rust but for a few modules, which `check valgrind` covers. Debug assertions stay on.
    command.args(["fuzz", "run", "--sanitizer", "none", "--codegen-units", "16", "targets"]).arg(input);
    command.args(["--", "-rss_limit_mb=1024", "-timeout=10", "-print_final_stats=1"]);
    command.arg(format!("-max_total_time={}", (minutes * 60.0).ceil()));
    process::run(command.arg(format!("-artifact_prefix={}-", corpus.display())))
}
