//! Times one operation, the same way for arrayio and for its peers.
//!
//! A runner is called as `RUNNER IMPLEMENTATION OPERATION INPUT OUTPUT SCALE warm|cold`. It prints one JSON object with
//! `best_s`, `peak_mib`, the `io_bytes` that one run reads and writes, and the `digest` of its result. It prints nothing
//! if the implementation lacks the operation.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use crc32fast::Hasher;

const RUNS: usize = 5;
const PATIENCE: Duration = Duration::from_secs(10);

/// The chunk shape of the files that are written.
pub const CHUNK: [usize; 3] = [16, 128, 128];

/// What a runner is asked to do.
#[derive(Debug)]
pub struct Task {
    /// The crate to use.
    pub implementation: String,
    /// One of the operations of `xtask/python/bench/reference.py`.
    pub operation: String,
    /// The file to read, or to take the values of a write from.
    pub input: PathBuf,
    /// The file to write.
    pub output: PathBuf,
    scale: usize,
    is_cold: bool,
}

impl Task {
    /// The task of this process.
    pub fn from_arguments() -> Result<Self> {
        let Ok([implementation, operation, input, output, scale, cache]) =
            <[String; 6]>::try_from(std::env::args().skip(1).collect::<Vec<_>>())
        else {
            bail!("run this through `cargo xtask bench`");
        };
        let input = input.into();
        let output = output.into();
        Ok(Self { implementation, operation, input, output, scale: scale.parse()?, is_cold: cache == "cold" })
    }

    /// The rows that this operation reads from a dataset of `rows`.
    pub fn rows(&self, rows: usize) -> Vec<usize> {
        let count = match self.operation.as_str() {
            "kind-lines" => 50,
            "kind-rows" => 300,
            "h5-row-list" => 10_000,
            "h5-rows-threads" => 40_000,
            _ => 5000,
        };
        (0..count * self.scale).map(|index| index * 7919 % rows).collect()
    }

    /// Reads the [`rows`](Self::rows) one by one and keeps none, so it has to sum them up within the timing.
    pub fn sum_rows(&self, rows: usize, mut read: impl FnMut(usize, &mut Digest) -> Result<()>) -> Result<Digest> {
        let mut digest = Digest(Hasher::new());
        self.rows(rows).into_iter().try_for_each(|row| read(row, &mut digest))?;
        Ok(digest)
    }

    /// `count` at the scale of this task.
    pub fn scaled(&self, count: usize) -> usize {
        count * self.scale
    }

    /// The files of the input folder.
    pub fn samples(&self) -> impl Iterator<Item = PathBuf> {
        (0..10_000 * self.scale).map(|number| self.input.join(format!("{number}.npy")))
    }

    /// The names of the tree's groups.
    pub fn groups(&self) -> impl Iterator<Item = String> {
        (0..200 * self.scale).map(|run| format!("run{run:03}"))
    }

    /// Whether the output starts as a copy of the input, which the operation changes.
    pub fn is_edit(&self) -> bool {
        self.operation.starts_with("h5-edit-")
    }

    /// The names of the datasets that are added, and removed again but for the first.
    pub fn additions(&self) -> impl Iterator<Item = String> {
        (0..10_000 * self.scale).map(|number| format!("added{number}"))
    }

    /// The rounds in which one dataset gets a [`replacement`].
    pub fn replacements(&self) -> impl Iterator<Item = usize> {
        0..2000 * self.scale
    }

    /// The appends to a live file, or the refreshes of one.
    pub fn live_steps(&self) -> impl Iterator<Item = usize> {
        0..10_000 * self.scale
    }

    /// Runs `operation` several times, and prints the answer. `feed` sums a result up, outside the timing.
    pub fn time<R>(&self, operation: impl Fn() -> Result<R>, feed: impl Fn(&mut Digest, &R)) -> Result<()> {
        let mut times = Vec::new();
        let mut first_digest = None;
        let mut io_bytes = 0;
        while times.len() < RUNS && times.iter().sum::<Duration>() < PATIENCE {
            self.reset_files()?;
            let io_before = io_so_far()?;
            let start = Instant::now();
            let result = operation()?;
            times.push(start.elapsed());
            io_bytes = io_so_far()? - io_before;
            let mut digest = Digest(Hasher::new());
            feed(&mut digest, &result);
            let digest = digest.0.finalize();
            ensure!(*first_digest.get_or_insert(digest) == digest, "two runs gave different values");
        }
        let (best, digest) = times.iter().min().zip(first_digest).context("nothing ran")?;
        let best = best.as_secs_f64();
        let peak = peak_mib()?;
        println!(r#"{{"best_s": {best}, "peak_mib": {peak}, "io_bytes": {io_bytes}, "digest": {digest}}}"#);
        Ok(())
    }

    fn reset_files(&self) -> Result<()> {
        if self.output.exists() {
            fs::remove_file(&self.output)?;
        }
        if self.is_edit() {
            fs::copy(&self.input, &self.output)?;
        }
        if self.is_cold {
            rustix::fs::fadvise(File::open(&self.input)?, 0, None, rustix::fs::Advice::DontNeed)?;
        }
        Ok(())
    }
}

/// The largest resident set that this process has had.
pub fn peak_mib() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    Ok(kib.context("the kernel reports no peak memory")?.parse::<f64>()? / 1024.0)
}

/// The bytes that this process has read and written with system calls.
pub fn io_so_far() -> Result<u64> {
    let counters = fs::read_to_string("/proc/self/io")?;
    let counts = counters.lines().filter_map(|line| line.strip_prefix("rchar: ").or(line.strip_prefix("wchar: ")));
    Ok(counts.map(str::parse::<u64>).sum::<Result<_, _>>()?)
}

/// The values of the dataset that is replaced in each round.
pub fn replacement(round: usize) -> Vec<f32> {
    vec![round as f32; 4096]
}

/// The datasets of each group of the tree: their `index` attributes and their names.
pub fn channels() -> impl Iterator<Item = (i64, String)> {
    (0..100).map(|channel| (channel, format!("channel{channel:03}")))
}

/// The values of each dataset of the tree.
pub fn channel_values() -> [f32; 16] {
    std::array::from_fn(|index| index as f32)
}

/// Applies `read` to each of `rows`, which eight threads share.
pub fn in_threads<R: Send>(rows: &[usize], read: impl Fn(usize) -> Result<R> + Sync) -> Result<Vec<R>> {
    std::thread::scope(|scope| {
        let spawn = |share: &'_ [usize]| {
            let share = share.to_vec();
            let read = &read;
            scope.spawn(move || share.into_iter().map(read).collect::<Vec<_>>())
        };
        let threads: Vec<_> = rows.chunks(rows.len().div_ceil(8)).map(spawn).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("a reader panicked")).collect()
    })
}

/// A checksum of a result, as the reference computes it.
#[derive(Debug)]
pub struct Digest(Hasher);

impl Digest {
    /// Adds numbers.
    pub fn numbers<T: bytemuck::Pod>(&mut self, values: &[T]) {
        self.0.update(bytemuck::cast_slice(values));
    }

    /// Adds strings.
    pub fn strings(&mut self, values: impl IntoIterator<Item = impl AsRef<str>>) {
        for value in values {
            self.0.update(value.as_ref().as_bytes());
            self.0.update(b"\n");
        }
    }

    /// Adds what a walk found.
    pub fn totals(&mut self, totals: &Totals) {
        self.strings(totals.0.map(|total| total.to_string()));
    }

    /// Adds what was summed up already.
    pub fn append(&mut self, other: &Self) {
        self.0.combine(&other.0);
    }

    /// Adds nothing. That suits a write, whose file the reference reads afterwards.
    pub fn nothing(&mut self, (): &()) {}
}

/// The number of the tree's datasets, and the sums of their extents and of their attributes.
#[derive(Debug, Default)]
pub struct Totals([f64; 5]);

impl Totals {
    /// Counts one dataset.
    pub fn add(&mut self, extent: u64, units: &str, index: i64, scale: f64) {
        let terms = [1.0, extent as f64, units.len() as f64, index as f64, scale];
        self.0.iter_mut().zip(terms).for_each(|(total, term)| *total += term);
    }
}
