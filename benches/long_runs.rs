//! The memory of a writer that runs for long, and the cost of a small flush at its start and at its end.
//!
//! The arguments choose the runs whose names contain them. Each run has a process of its own, for its peak memory.

use std::env;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use arrayio::h5::{Format, Writer};
use bench_harness::{io_so_far, peak_mib};

const DATASETS: u64 = 2_000_000;
const CHUNKS: u64 = 50_000_000;
const CHUNKS_PER_APPEND: u64 = 1000;
const SMALL_FLUSHES: u64 = 200;

/// A name, the number of steps, and the step.
type Job = (&'static str, u64, fn(&mut Writer, u64) -> Result<()>);

const JOBS: [Job; 4] = [
    ("datasets in groups of 1,000", DATASETS, |out, n| add_dataset(out, format!("{}/{}", n / 1000, n % 1000))),
    ("datasets in one group", DATASETS, |out, n| add_dataset(out, format!("channel{n:07}"))),
    ("datasets with random names", DATASETS, |out, n| add_dataset(out, format!("{:016x}", scramble(n)))),
    ("chunks", CHUNKS / CHUNKS_PER_APPEND, append_chunks),
];

fn scramble(number: u64) -> u64 {
    number.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn add_dataset(out: &mut Writer, path: String) -> Result<()> {
    out.dataset(path).write([0.5f32; 4])?;
    Ok(())
}

fn append_chunks(out: &mut Writer, step: u64) -> Result<()> {
    if step == 0 {
        out.dataset("log").shape([0]).unlimited(0).chunks([1]).create::<f32>()?;
    }
    Ok(out.append("log", vec![0.5f32; CHUNKS_PER_APPEND as usize])?)
}

fn main() -> Result<()> {
    let own_run = env::var("LONG_RUN").ok();
    let wanted: Vec<_> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if own_run.is_none() {
        println!(
            "| run | seconds | peak MiB | KiB of the first flushes | of the last |\n| --- | ---: | ---: | ---: | ---: |"
        );
    }
    for job in JOBS {
        for (format_name, format) in [("classic", Format::Classic), ("1.10", Format::V1_10)] {
            let name = format!("{}, {format_name}", job.0);
            match &own_run {
                Some(own) if *own == name => measure(&name, job, format)?,
                None if wanted.iter().all(|part| name.contains(part)) => {
                    ensure!(
                        Command::new(env::current_exe()?).env("LONG_RUN", &name).status()?.success(),
                        "{name} failed"
                    );
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// The steps at both ends have a flush each, and those between have one in the middle.
fn measure(name: &str, (_, steps, step): Job, format: Format) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let start = Instant::now();
    let mut out = Writer::options().format(format).sync(false).create(folder.path().join("long.h5"))?;
    let kib_per_flush = |out: &mut Writer, first: u64| -> Result<u64> {
        let before = io_so_far()?;
        (first..first + SMALL_FLUSHES).try_for_each(|number| step(out, number).and_then(|()| Ok(out.flush()?)))?;
        Ok((io_so_far()? - before) / SMALL_FLUSHES / 1024)
    };
    let first = kib_per_flush(&mut out, 0)?;
    for mut half in [SMALL_FLUSHES..steps / 2, steps / 2..steps - SMALL_FLUSHES] {
        half.try_for_each(|number| step(&mut out, number))?;
        out.flush()?;
    }
    let last = kib_per_flush(&mut out, steps - SMALL_FLUSHES)?;
    out.finish()?;
    println!("| {name} | {:.1} | {:.0} | {first} | {last} |", start.elapsed().as_secs_f64(), peak_mib()?);
    Ok(())
}
