//! `cargo xtask fuzz`: the coverage-guided targets of fuzz/. It needs `cargo install --locked cargo-fuzz`.

use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::path::{self, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::thread;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use crate::{process, workspace};

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    /// An HDF5 file, which is read in every way, also row by row
    Hdf5,
    /// An HDF5 file, in which attributes, links, elements and shapes are changed, and objects removed
    Edit,
    /// A netCDF-4 file: its model, and its values as CF means them
    Netcdf,
    /// CF's units of time, a calendar, a date and a number
    Times,
    /// A MAT-file, whose values and objects are read, copied and removed
    Matlab,
    /// An .npy file
    Npy,
    /// An .npz file
    Npz,
    /// An HDF5 datatype message, and elements of that type
    Datatype,
    /// A serialized selection, applied as a region
    Selection,
    /// A deflate stream, decoded at once and in steps, and compared with zlib-rs
    Deflate,
    /// A bzip2 stream, compared with the port of libbz2
    Bzip2,
    /// A chunk with deflate, shuffle and Fletcher-32. As in all that follow, the client values vary too
    Standard,
    /// A chunk with SZIP
    Szip,
    /// A chunk with N-bit
    Nbit,
    /// A chunk with scale-offset
    ScaleOffset,
    /// A chunk with LZF
    Lzf,
    /// A chunk with LZO
    Lzo,
    /// A chunk with VBZ
    Vbz,
    /// A chunk with Blosc or Blosc2, whose single blocks are compared with the whole
    Blosc,
    /// A chunk with LZ4 or bitshuffle, whose single blocks are compared with the whole
    Lz4Bitshuffle,
    /// A chunk with ZFP
    Zfp,
}

#[derive(Args)]
pub struct Options {
    /// The targets to run [default: all]
    targets: Vec<Target>,
    /// Minutes for each target
    #[arg(long, default_value_t = 10.0)]
    minutes: f64,
    /// How many targets run at once [default: one for each core]
    #[arg(long)]
    jobs: Option<NonZeroUsize>,
    /// Run only this input, such as a finding
    #[arg(long, value_name = "FILE", requires = "targets", conflicts_with_all = ["minutes", "jobs"])]
    input: Option<PathBuf>,
}

/// How the fuzzing of one target has ended.
struct Outcome {
    target: Target,
    runs: u64,
    has_failed: bool,
}

pub fn run(options: &Options) -> Result<()> {
    process::run(&mut cargo_fuzz("build"))?;
    let targets = if options.targets.is_empty() { Target::value_variants() } else { &options.targets };
    if let Some(input) = &options.input {
        let input = path::absolute(input)?;
        return targets.iter().try_for_each(|target| process::run(&mut target.command(input.clone())));
    }
    let outcomes = fuzz_all(targets, options)?;
    for Outcome { target, runs, has_failed } in &outcomes {
        let result = if *has_failed { format!("FAILED, see {}", target.log().display()) } else { "no finding".into() };
        println!("{:<16}{runs:>12} runs  {result}", target.name());
    }
    let failures = outcomes.iter().filter(|outcome| outcome.has_failed).count();
    ensure!(failures == 0, "{failures} of {} targets failed", outcomes.len());
    Ok(())
}

fn fuzz_all(targets: &[Target], options: &Options) -> Result<Vec<Outcome>> {
    let jobs = options.jobs.map_or_else(thread::available_parallelism, Ok)?;
    let waiting = Mutex::new(targets.iter());
    let next = || waiting.lock().unwrap().next();
    let work = || Vec::from_iter(std::iter::from_fn(next).map(|target| target.fuzz(options.minutes)));
    thread::scope(|scope| {
        let workers = Vec::from_iter((0..jobs.get()).map(|_| scope.spawn(work)));
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

impl Target {
    fn name(self) -> String {
        self.to_possible_value().unwrap().get_name().into()
    }

    fn corpus(self) -> PathBuf {
        workspace::path("target/fuzz").join(self.name())
    }

    fn log(self) -> PathBuf {
        self.corpus().with_extension("log")
    }

    /// It stops at its first finding, which is saved beside the corpus.
    fn fuzz(self, minutes: f64) -> Result<Outcome> {
        eprintln!("fuzzing {}", self.name());
        fs::create_dir_all(self.corpus())?;
        let mut command = self.command(self.corpus());
        command.arg(format!("-max_total_time={}", (minutes * 60.0).ceil())).env("FUZZ_SEEDS", self.corpus());
        let log = File::create(self.log())?;
        let status = command.stdout(log.try_clone()?).stderr(log).status()?;
        let log = fs::read(self.log())?;
        let count = |line: &str| line.strip_prefix("stat::number_of_executed_units:")?.trim().parse().ok();
        let runs = String::from_utf8_lossy(&log).lines().find_map(count).unwrap_or(0);
        Ok(Outcome { target: self, runs, has_failed: !status.success() })
    }

    /// `inputs` is a corpus or one file.
    fn command(self, inputs: PathBuf) -> Command {
        let mut command = cargo_fuzz("run");
        command.env("FUZZ_TARGET", self.name()).arg(inputs);
        command.args(["--", "-rss_limit_mb=1024", "-timeout=10", "-print_final_stats=1"]);
        command.arg(format!("-artifact_prefix={}-", self.corpus().display()));
        command
    }
}

fn cargo_fuzz(action: &str) -> Command {
    let mut command = process::cargo();
    // The code is safe Rust but for a few modules, which `check valgrind` covers. Debug assertions stay on.
    command.args(["fuzz", action, "--sanitizer", "none", "--codegen-units", "16", "targets"]);
    command.current_dir(workspace::path("fuzz"));
    command
}
