//! Our writer, as a child process. `xtask/python/hdf5_reference/live.py` does the same with h5py.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use h5_write::{Format, sel};

use super::{DATASETS, Storage, Writer, overwrites, value};

const CHUNK: [u64; 2] = [8, 2];
const FIRST_COLUMNS: u64 = 3;
/// This is not a multiple of a chunk's rows, so that most flushes replace a stored chunk.
const ROWS_PER_STEP: u64 = 3;
const STEPS_PER_COLUMN: u64 = 300;
const MOST_COLUMNS: u64 = 9;
/// The writer flushes as fast as it can, and rests between bursts so that the file stays small.
const STEPS_PER_BURST: u64 = 10;
const REST: Duration = Duration::from_millis(5);

#[derive(Args)]
pub struct Options {
    #[arg(value_enum)]
    writer: Writer,
    path: PathBuf,
    #[command(flatten)]
    storage: Storage,
}

/// Prints a line when the file may be read, and goes on until it is killed.
pub fn run(Options { writer, path, storage }: Options) -> Result<()> {
    let format = if writer == Writer::FlushingClassic { Format::Classic } else { Format::V1_10 };
    let options = h5_write::Writer::options().format(format).sync(false);
    if storage.overwritten {
        return overwrites::write(writer, options, &path);
    }
    let mut out = options.create(path)?;
    for name in DATASETS {
        let builder = out.dataset(name).shape([0, FIRST_COLUMNS]).chunks(CHUNK).unlimited(0);
        let builder = if storage.two_axes { builder.unlimited(1) } else { builder };
        if storage.deflated { builder.deflate(1) } else { builder }.create::<i64>()?;
    }
    if writer == Writer::Swmr { out.start_swmr() } else { out.flush() }?;
    println!();
    let mut columns = FIRST_COLUMNS;
    for step in 1.. {
        let rows = step * ROWS_PER_STEP;
        let adds_column = storage.two_axes && step % STEPS_PER_COLUMN == 0 && columns < MOST_COLUMNS;
        columns += u64::from(adds_column);
        for (number, name) in DATASETS.into_iter().enumerate() {
            out.resize(name, [rows, columns])?;
            if adds_column {
                let column = (0..rows).map(|row| value(number, row, columns - 1));
                out.write_slice(name, sel![.., columns - 1], Vec::from_iter(column))?;
            }
            let new =
                (rows - ROWS_PER_STEP..rows).flat_map(|row| (0..columns).map(move |column| value(number, row, column)));
            out.write_slice(name, sel![rows - ROWS_PER_STEP..], Vec::from_iter(new))?;
        }
        out.flush()?;
        if step % STEPS_PER_BURST == 0 {
            thread::sleep(REST);
        }
    }
    Ok(())
}
