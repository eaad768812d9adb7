//! `arrayio verify` on damaged copies of real files: it has to exit with 0 or 1, in time, and in 2 GiB of address space.

#[path = "../../../crates/arrayio/tests/facade/hostile/damage.rs"]
mod copies;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;

use crate::{process, workspace};

#[derive(Args)]
pub struct Options {
    /// The files to damage, in or below this folder
    folder: PathBuf,
    /// How many damaged copies to try
    #[arg(long, default_value_t = 20_000)]
    copies: u64,
    /// The seed of the first copy
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// The command to try [default: a release build]
    #[arg(long, value_name = "FILE")]
    command: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let command = options.command.clone().map_or_else(build_command, Ok)?;
    // The files are copied with their neighbours, which they may name.
    let folder = workspace::empty_folder("target/damage")?;
    let originals = copy_samples(&options.folder, &folder)?;
    ensure!(!originals.is_empty(), "{} has no .npy, .npz or HDF5 file", options.folder.display());

    let mut statuses = BTreeMap::<_, u64>::new();
    let mut slowest = Duration::ZERO;
    let mut findings = 0;
    for seed in options.first..options.first + options.copies {
        let original = &originals[seed as usize % originals.len()];
        let copy = original.with_file_name(format!("damaged-{seed}"));
        fs::write(&copy, copies::damaged(&fs::read(original)?, seed))?;
        let start = Instant::now();
        let status = verify(&command, &copy).status()?;
        slowest = slowest.max(start.elapsed());
        *statuses.entry(status.to_string()).or_default() += 1;
        if matches!(status.code(), Some(0 | 1)) {
            fs::remove_file(copy)?;
        } else {
            println!("{}, from {}: {status}", copy.display(), original.display());
            findings += 1;
        }
    }
    println!("{} copies of {} files: {statuses:?}; the slowest took {slowest:.2?}", options.copies, originals.len());
    ensure!(findings == 0, "{findings} copies ended otherwise than with 0 or 1; status 124 is a timeout");
    Ok(())
}

fn build_command() -> Result<PathBuf> {
    process::run(process::cargo().args(["build", "--release", "--package", "arrayio-cli"]))?;
    Ok(workspace::path("target/release/arrayio"))
}

fn verify(command: &Path, file: &Path) -> Command {
    let mut capped = Command::new("timeout");
    capped.args(["--kill-after=1", "10", "prlimit", "--as=2147483648"]).arg(command).arg("verify").arg(file);
    capped.stdout(Stdio::null()).stderr(Stdio::null());
    capped
}

/// Copies a tree, and lists in order the copies that have one of the three formats.
fn copy_samples(from: &Path, to: &Path) -> Result<Vec<PathBuf>> {
    fs::create_dir_all(to)?;
    let mut samples = Vec::new();
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let path = entry.path();
        let copy = to.join(entry.file_name());
        if path.is_dir() {
            samples.extend(copy_samples(&path, &copy)?);
            continue;
        }
        let bytes = fs::read(path)?;
        fs::write(&copy, &bytes)?;
        let is_numpy = bytes.starts_with(b"\x93NUMPY") || bytes.starts_with(b"PK");
        if is_numpy || bytes.chunks(512).any(|block| block.starts_with(b"\x89HDF")) {
            samples.push(copy);
        }
    }
    samples.sort();
    Ok(samples)
}
