//! Readers follow a writer in another process, which is killed in the end.
//!
//! Each writer appends rows to the datasets `a` and `b`, whose element at (row, column) is [`value`]. Where both axes are
//! unlimited, it adds a column now and then. Each reader refreshes, and compares the last rows, or at times all.
//! Our writers also run a second time, with [`overwrites`].

mod overwrites;
mod reader;
pub mod writer;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::Value;

use crate::hdf5::Libhdf5;
use crate::{python, workspace};

const DATASETS: [&str; 2] = ["a", "b"];

/// The element at a place, which is never the fill value. h5py's side and libhdf5's compute the same.
fn value(dataset: usize, row: u64, column: u64) -> i64 {
    1 + dataset as i64 + 2 * (column + 1000 * row) as i64
}

#[derive(Args)]
pub struct Options {
    /// The reads of each pair of writer and reader, on each kind of dataset
    #[arg(long, default_value_t = 10_000)]
    reads: u64,
    /// Try only this writer
    #[arg(long, value_enum)]
    writer: Option<Writer>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Writer {
    /// h5py in SWMR mode
    H5py,
    /// Ours in SWMR mode
    Swmr,
    /// Ours with ordinary flushes, which reuse space
    Flushing,
    /// Ours with ordinary flushes in the classic format, which has no checksums
    FlushingClassic,
    /// Ours, which closes the file after each flush and edits it again
    Reopening,
}

#[derive(Clone, Copy, Debug)]
enum Reader {
    Ours,
    H5py,
    Libhdf5_1_10,
}

/// libhdf5 can follow only a writer in SWMR mode.
const PAIRS: [(Writer, Reader); 6] = [
    (Writer::H5py, Reader::Ours),
    (Writer::Swmr, Reader::Ours),
    (Writer::Swmr, Reader::H5py),
    (Writer::Swmr, Reader::Libhdf5_1_10),
    (Writer::Flushing, Reader::Ours),
    (Writer::FlushingClassic, Reader::Ours),
];

const OVERWRITERS: [Writer; 4] = [Writer::Swmr, Writer::Flushing, Writer::FlushingClassic, Writer::Reopening];

const READS_AFTER_KILL: u64 = 20;

#[derive(Clone, Copy, Debug, Args)]
pub struct Storage {
    #[arg(long)]
    deflated: bool,
    #[arg(long)]
    two_axes: bool,
    /// Overwrite plain elements instead of appending
    #[arg(long)]
    overwritten: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let path = workspace::empty_folder("target/xtask/live")?.join("run.h5");
    for (writer, reader) in PAIRS.into_iter().filter(|pair| options.writer.is_none_or(|only| only == pair.0)) {
        for (deflated, two_axes) in [(false, false), (true, false), (false, true), (true, true)] {
            let storage = Storage { deflated, two_axes, overwritten: false };
            let pair = format!("{writer:?} to {reader:?}, {storage:?}");
            let changes = follow(writer, reader, storage, &path, options.reads).context(pair.clone())?;
            println!("live: {pair}: {} reads were right, and {changes} of them found new rows", options.reads);
        }
    }
    for writer in OVERWRITERS.into_iter().filter(|&writer| options.writer.is_none_or(|only| only == writer)) {
        let pair = format!("{writer:?} to Ours, overwritten");
        let changes = follow_overwrites(writer, &path, options.reads).context(pair.clone())?;
        println!("live: {pair}: {} reads were right, and {changes} of them found new values", options.reads);
    }
    Ok(())
}

/// Returns how many reads found new values.
fn follow_overwrites(writer: Writer, path: &Path, reads: u64) -> Result<u64> {
    let mut writing = Writing::start(writer, Storage { deflated: false, two_axes: false, overwritten: true }, path)?;
    let changes = overwrites::read(path, reads)?;
    ensure!(writing.0.try_wait()?.is_none(), "the writer ended by itself");
    ensure!(changes > reads / 100, "only {changes} reads found new values");
    drop(writing);
    overwrites::read(path, READS_AFTER_KILL).context("after the writer was killed")?;
    Ok(changes)
}

/// Returns how many reads found a new shape.
fn follow(writer: Writer, reader: Reader, storage: Storage, path: &Path, reads: u64) -> Result<u64> {
    let mut library = match reader {
        Reader::Ours => None,
        Reader::H5py => Some(Libhdf5::h5py()?),
        Reader::Libhdf5_1_10 => Some(Libhdf5::system()?),
    };
    // The file must not grow for as long as a library takes to build.
    library.as_mut().map(|library| library.ask("follow", path, 0.into())).transpose()?;
    let mut writing = Writing::start(writer, storage, path)?;
    let mut follower = reader::Follower::open(path)?;
    let mut read = |reads: u64| match &mut library {
        Some(library) => library.ask("follow", path, reads.into())?.as_u64().context("no count"),
        None => follower.read(reads),
    };
    let changes = read(reads)?;
    ensure!(writing.0.try_wait()?.is_none(), "the writer ended by itself");
    ensure!(changes > reads / 100, "only {changes} reads found new rows");
    drop(writing);
    read(READS_AFTER_KILL).context("after the writer was killed")?;
    if writer != Writer::H5py {
        Libhdf5::h5py()?.ask("open", path, Value::Null).context("without a repair")?;
    }
    Ok(changes)
}

/// A writer, which is killed when this is dropped.
struct Writing(Child);

impl Writing {
    /// Returns once the file may be read.
    fn start(writer: Writer, storage: Storage, path: &Path) -> Result<Self> {
        let mut command = match writer {
            Writer::H5py => python::module("hdf5_reference.live")?,
            _ => {
                let mut command = Command::new(std::env::current_exe()?);
                command.args(["check", "write-live", writer.to_possible_value().context("no name")?.get_name()]);
                command
            }
        };
        command.arg(path).args(storage.deflated.then_some("--deflated")).args(storage.two_axes.then_some("--two-axes"));
        command.args(storage.overwritten.then_some("--overwritten"));
        let mut writing = Self(command.stdout(Stdio::piped()).spawn()?);
        let is_ready = BufReader::new(writing.0.stdout.take().context("no pipe")?).lines().next().is_some();
        ensure!(is_ready, "the writer did not start");
        Ok(writing)
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
