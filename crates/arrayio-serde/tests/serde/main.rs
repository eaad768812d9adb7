//! serde values through both formats. `cargo xtask check serde` has h5py and NumPy read what is written.

mod elements;
mod errors;
mod foreign;
mod random;
mod round_trips;
mod tables;
mod times;
mod writing;

use std::fmt::Debug;

use arrayio_serde::Result;
use h5_read::MemorySource;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

fn reopen(out: h5_write::Writer) -> h5_read::File {
    h5_read::File::options().open_source(MemorySource::new(out.into_bytes().unwrap()), "test.h5").unwrap()
}

fn to_h5(value: &impl Serialize) -> Result<h5_read::File> {
    let mut out = h5_write::Writer::options().track_order(true).in_memory()?;
    arrayio_serde::h5::write(&mut out, "/", value)?;
    Ok(reopen(out))
}

fn to_npz(value: &impl Serialize) -> Result<npz::File> {
    let mut bytes = Vec::new();
    let mut archive = npz::Writer::new(&mut bytes);
    arrayio_serde::npz::write(&mut archive, "/", value)?;
    archive.finish()?;
    npz::File::options().open_source(MemorySource::new(bytes), "test.npz")
}

/// Reads a dataset that was written without serde.
fn from_dataset<T: DeserializeOwned>(data: impl h5_write::ToArray) -> Result<T> {
    let mut out = h5_write::Writer::in_memory();
    out.dataset("x").write(data)?;
    arrayio_serde::h5::read(&reopen(out), "x")
}

/// serde reads its contents without saying which type it wants.
#[derive(Serialize, Deserialize, Debug, PartialEq)]
#[serde(tag = "type")]
enum Tagged<T> {
    Only { contents: T },
}

/// Writes `value` in each format, and reads it as a `T`.
fn convert<T: DeserializeOwned>(value: &impl Serialize) -> [Result<T>; 2] {
    [
        to_h5(value).and_then(|file| arrayio_serde::h5::read(&file, "/")),
        to_npz(value).and_then(|archive| arrayio_serde::npz::read(&archive, "/")),
    ]
}

#[track_caller]
fn assert_round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    for back in convert::<T>(&value) {
        assert_eq!(back.as_ref().map_err(ToString::to_string), Ok(&value));
    }
}
