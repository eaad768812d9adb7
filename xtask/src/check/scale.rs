//! The writer's memory does not grow with the data, and its time and file size grow no faster than the content.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use cpu_time::ProcessTime;
use h5_write::{Format, Writer, sel};
use serde_json::json;

use crate::hdf5::{FORMATS, Libhdf5};
use crate::json::same;
use crate::workspace;

const MIB: u64 = 1 << 20;
const STREAMED: u64 = 8192 * MIB;
const MAX_MEMORY: u64 = 128 * MIB;
/// The most that ten times the content may cost. Time has more room: it is noisy, and a large index falls out of the
/// processor's caches.
const MAX_TIME_RATIO: f64 = 20.0;
const MAX_SIZE_RATIO: f64 = 12.0;

/// Writes a dataset or group `data` of the given length, whose last element or member is one less than that length.
type Workload = fn(&mut Writer, u64) -> Result<()>;

struct Cost {
    cpu_seconds: f64,
    file_size: u64,
}

struct Bench {
    path: PathBuf,
    h5py: Libhdf5,
}

pub fn run() -> Result<()> {
    let folder = workspace::empty_folder("target/xtask/scale")?;
    let mut bench = Bench { path: folder.join("large.h5"), h5py: Libhdf5::h5py()? };
    // First, because the peak is that of the whole process.
    for (name, workload) in [("contiguous", stream_slices as Workload), ("chunked", stream_appends)] {
        bench.measure(Format::V1_10, workload, STREAMED / 8)?;
        let peak = peak_memory()?;
        println!("{} MiB streamed, {name}: at most {} MiB of memory", STREAMED / MIB, peak.div_ceil(MIB));
        ensure!(peak < MAX_MEMORY, "that is over {} MiB", MAX_MEMORY / MIB);
    }
    for format in FORMATS {
        bench.compare_with_a_tenth(format, "links", links, 1_000_000)?;
        bench.compare_with_a_tenth(format, "chunks", chunks, 1_000_000)?;
        bench.compare_with_a_tenth(format, "flushes", flushes, 10_000)?;
    }
    Ok(())
}

impl Bench {
    fn compare_with_a_tenth(&mut self, format: Format, name: &str, workload: Workload, count: u64) -> Result<()> {
        let small = self.measure(format, workload, count / 10)?;
        let Cost { cpu_seconds: seconds, file_size: size } = self.measure(format, workload, count)?;
        let time_ratio = seconds / small.cpu_seconds;
        let size_ratio = size as f64 / small.file_size as f64;
        println!(
            "{format:?}, {count} {name}: {seconds:.2} s of CPU ({time_ratio:.1} times a tenth), \
             {size} bytes ({size_ratio:.1} times)"
        );
        ensure!(time_ratio <= MAX_TIME_RATIO && size_ratio <= MAX_SIZE_RATIO, "that is far more than ten times");
        Ok(())
    }

    /// Writes a file, whose end h5py has to confirm.
    fn measure(&mut self, format: Format, workload: Workload, length: u64) -> Result<Cost> {
        let start = ProcessTime::now();
        let mut out = Writer::options().format(format).create(&self.path)?;
        workload(&mut out, length)?;
        out.finish()?;
        let cost = Cost { cpu_seconds: start.elapsed().as_secs_f64(), file_size: fs::metadata(&self.path)?.len() };
        same(
            &json!({ "length": length, "last": length - 1 }),
            &self.h5py.ask("probe_large", &self.path, json!("data"))?,
        )?;
        fs::remove_file(&self.path)?;
        Ok(cost)
    }
}

fn peak_memory() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status").context("this check needs Linux")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.context("no peak in /proc/self/status")?.trim().parse::<u64>()? << 10)
}

/// The numbers up to `length`, in pieces that are no multiple of a chunk.
fn pieces(length: u64) -> impl Iterator<Item = Vec<u64>> {
    const PIECE: u64 = 300_000;
    (0..length).step_by(PIECE as usize).map(move |start| (start..length.min(start + PIECE)).collect())
}

fn stream_slices(out: &mut Writer, length: u64) -> Result<()> {
    let data = out.dataset("data").shape([length]).create::<u64>()?;
    Ok(pieces(length).try_for_each(|piece| out.write_slice(&data, sel![piece[0]..=piece[piece.len() - 1]], &piece))?)
}

fn stream_appends(out: &mut Writer, length: u64) -> Result<()> {
    let data = out.dataset("data").shape([0]).unlimited(0).chunks([MIB / 8]).shuffle().deflate(1).create::<u64>()?;
    Ok(pieces(length).try_for_each(|piece| out.append(&data, piece))?)
}

/// Hard links named by their numbers, to one scalar that holds the last of those.
fn links(out: &mut Writer, count: u64) -> Result<()> {
    let group = out.group("data").create()?;
    let target = out.dataset("target").write(count - 1)?;
    Ok((0..count).try_for_each(|index| out.hard_link((&group, index.to_string()), &target))?)
}

fn chunks(out: &mut Writer, count: u64) -> Result<()> {
    let data = out.dataset("data").shape([0]).unlimited(0).chunks([1]).create::<u64>()?;
    Ok(pieces(count).try_for_each(|piece| out.append(&data, piece))?)
}

fn flushes(out: &mut Writer, count: u64) -> Result<()> {
    let data = out.dataset("data").shape([0]).unlimited(0).chunks([4]).deflate(1).create::<u64>()?;
    Ok((0..count).try_for_each(|index| out.append(&data, [index]).and_then(|()| out.flush()))?)
}
