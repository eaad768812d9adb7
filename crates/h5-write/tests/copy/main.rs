//! Copies between files. The originals are fixtures from libhdf5 and netCDF, or are built here from known values.
//! `cargo xtask check conventions` puts such copies before netCDF itself.

#![cfg(all(feature = "deflate", feature = "derive"))]

mod assignment;
mod existing;
mod narrow_numbers;
mod netcdf;
mod references;
mod storage;
mod trees;

use h5_read::File;
use h5_write::{CopyBuilder, CopyEvent, Element, MemorySource, ReadArray, Result, Writer};

fn fixture(name: &str) -> Result<File> {
    File::open(format!("{}/../../fixtures/hdf5/{name}", env!("CARGO_MANIFEST_DIR")))
}

fn reopen(out: Writer) -> Result<File> {
    File::options().open_source(MemorySource::new(out.into_bytes()?), "written")
}

fn built(write: impl FnOnce(&mut Writer) -> Result<()>) -> Result<File> {
    let mut out = Writer::options().track_order(true).in_memory()?;
    write(&mut out)?;
    reopen(out)
}

/// Copies a file onto the root of a new one, and returns that with the notes.
fn copied(file: &File, choose: impl FnOnce(CopyBuilder<'_>) -> CopyBuilder<'_>) -> Result<(File, Vec<String>)> {
    let mut out = Writer::options().like(file)?.in_memory()?;
    let mut notes = Vec::new();
    let keep_notes = |event: CopyEvent<'_>| {
        if let CopyEvent::Note(note) = event {
            notes.push(note.to_string());
        }
        Ok(())
    };
    choose(out.copy("/", file)).on_event(keep_notes).create()?;
    Ok((reopen(out)?, notes))
}

fn paths(file: &File) -> Vec<String> {
    file.walk().map(|entry| entry.unwrap().path().to_owned()).collect()
}

fn values<T: Element>(file: &File, path: &str) -> Result<Vec<T>> {
    Ok(file.dataset(path)?.read::<T>()?.into_vec())
}

fn attribute<T: Element>(file: &File, path: &str, name: &str) -> Result<Vec<T>> {
    Ok(file.get(path)?.attr(name)?.read::<T>()?.into_vec())
}
