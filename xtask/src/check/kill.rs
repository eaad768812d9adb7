//! Kills a writer at random moments, and has h5py confirm that the file holds everything up to the last flush.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use h5_write::Writer;
use serde_json::{Value as Json, json};

use crate::hdf5::compare::same;
use crate::hdf5::{FORMATS, Libhdf5, listing};
use crate::workspace;

/// The chunks of the log are not a multiple of this, so most flushes replace a stored chunk.
const ROWS_PER_STEP: u64 = 37;
/// A writer is killed within a few flushes' time of a random one of its first flushes.
const MOST_FLUSHES_AWAITED: usize = 60;
const LONGEST_DELAY: Duration = Duration::from_millis(20);

pub fn run(runs: u64) -> Result<()> {
    let path = workspace::empty_folder("target/xtask/kill")?.join("log.h5");
    let mut h5py = Libhdf5::h5py()?;
    let mut flushes = 0;
    for run in 0..runs {
        let steps = kill_writer(&path, run)?;
        let place = |reader| format!("run {run}, killed after {steps} flushes: {reader} reads {}", path.display());
        expect(&h5py.ask("describe", &path, Json::Null)?, steps).with_context(|| place("h5py"))?;
        expect(&listing::describe(&path)?, steps).with_context(|| place("h5-read"))?;
        flushes += steps;
    }
    println!("kill: nothing lost in {runs} kills, after {flushes} flushes in all");
    Ok(())
}

/// The child process. It prints a line after each flush, and ends only when nobody reads those.
pub fn write_until_killed(path: &Path, run: u64) -> Result<()> {
    let options = Writer::options().format(FORMATS[run as usize % FORMATS.len()]);
    let mut out = options.track_order(run % 2 == 1).create(path)?;
    let log = out.dataset("log").shape([0]).unlimited(0).chunks([16]).shuffle().deflate(1).create::<u64>()?;
    let grid = out.dataset("grid").shape([0, 2]).unlimited(0).unlimited(1).chunks([3, 1]).create::<u64>()?;
    let notes = out.dataset("notes").shape([0]).unlimited(0).chunks([5]).create::<String>()?;
    for step in 0u64.. {
        out.append(&log, (step * ROWS_PER_STEP..(step + 1) * ROWS_PER_STEP).collect::<Vec<_>>())?;
        out.append(&grid, [2 * step, 2 * step + 1])?;
        out.append(&notes, [note(step)])?;
        out.dataset(format!("steps/{step}")).write([step])?;
        out.set_attr("/", note(step), note(step))?;
        out.set_attr(&log, "steps", step + 1)?;
        out.flush()?;
        println!();
    }
    Ok(())
}

fn note(step: u64) -> String {
    format!("step {step}")
}

/// Returns the number of flushes that the writer reported, which is at least one.
fn kill_writer(path: &Path, run: u64) -> Result<u64> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["check", "write-until-killed"]).arg(path).arg(run.to_string());
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut reports = BufReader::new(child.stdout.take().context("no pipe")?).lines();
    let mut rng = Rng::with_seed(run);
    let awaited = reports.by_ref().take(rng.usize(1..=MOST_FLUSHES_AWAITED)).count();
    thread::sleep(LONGEST_DELAY.mul_f64(rng.f64()));
    child.kill()?;
    let status = child.wait()?;
    ensure!(status.code().is_none(), "the writer ended by itself, with {status}");
    Ok((awaited + reports.count()) as u64)
}

/// The file may also hold parts of the step after the last of `steps`.
fn expect(listing: &Json, steps: u64) -> Result<()> {
    let entries = listing.as_array().context("no entries")?;
    let entry = |path: &str| entries.iter().find(|entry| entry["path"] == path).with_context(|| format!("no {path}"));
    let starts_with = |path: &str, expected: Vec<Json>| {
        let found = entry(path)?["values"].as_array().into_iter().flatten().take(expected.len()).cloned().collect();
        same(&expected.into(), &found).context(path.to_owned())
    };
    starts_with("/log", (0..steps * ROWS_PER_STEP).map(Json::from).collect())?;
    starts_with("/grid", (0..steps * 2).map(Json::from).collect())?;
    starts_with("/notes", (0..steps).map(|step| note(step).into()).collect())?;
    for step in 0..steps {
        starts_with(&format!("/steps/{step}"), vec![step.into()])?;
        same(&json!([note(step)]), &entry("/")?["attrs"][note(step)]["values"])?;
    }
    let counter = &entry("/log")?["attrs"]["steps"]["values"][0];
    ensure!(*counter == steps || *counter == steps + 1, "the attribute `steps` is {counter}");
    Ok(())
}
