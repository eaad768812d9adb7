//! The writer's quick tests. They read with h5-read, which is held to files from libhdf5 by its own tests, and expect
//! values that follow from arithmetic. `cargo xtask check edits` puts the writer's files before libhdf5.

#![cfg(all(feature = "deflate", feature = "derive"))]

mod chunks;
mod costs;
mod crashes;
mod editing;
mod elements;
mod foreign;
mod held;
#[cfg(unix)]
mod locks;
mod mistakes;
mod objects;
mod output;
mod random_edits;
mod recorder;
mod removal;
mod space;
mod structures;
mod transactions;
mod views;
mod workers;

use h5_read::File;
use h5_write::{Element, Format, MemorySource, ReadArray, Result, WriteOptions, Writer};

const FORMATS: [Format; 3] = [Format::Classic, Format::V1_8, Format::V1_10];

fn open(bytes: Vec<u8>) -> Result<File> {
    File::options().open_source(MemorySource::new(bytes), "written")
}

fn written(options: WriteOptions, write: impl FnOnce(&mut Writer) -> Result<()>) -> Result<Vec<u8>> {
    let mut out = options.in_memory()?;
    write(&mut out)?;
    out.into_bytes()
}

/// Writes a file in each format, and checks it.
fn in_each_format(write: impl Fn(&mut Writer) -> Result<()>, check: impl Fn(&File) -> Result<()>) -> Result<()> {
    FORMATS.into_iter().try_for_each(|format| check(&open(written(Writer::options().format(format), &write)?)?))
}

fn values<T: Element>(file: &File, path: &str) -> Result<Vec<T>> {
    Ok(file.dataset(path)?.read::<T>()?.into_vec())
}

fn counting(count: u32) -> Vec<u32> {
    (0..count).collect()
}
