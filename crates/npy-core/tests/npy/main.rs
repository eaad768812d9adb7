//! Tests of the public API. Expected values come from NumPy's files in `fixtures/numpy`, or from arithmetic.

mod appending;
mod headers;
mod reading;
mod sources;
mod types;
mod viewing;
mod writing;

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use npy_core::{Array, ErrorKind, File, MemorySource, Result};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/numpy").join(name)
}

fn fixture_bytes(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap()
}

/// The names of the files that `np.save` wrote.
fn saved_fixtures() -> Vec<String> {
    let names = fixture("").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<String> = names.filter(|name| name.ends_with(".npy") && !name.starts_with("foreign")).collect();
    assert!(names.len() > 20);
    names
}

/// What `c_order.npy` and `fortran_order.npy` hold.
fn grid() -> Array<i32> {
    Array::from_shape_vec([2, 3, 4], (0..24).collect()).unwrap()
}

fn open(bytes: Vec<u8>) -> Result<File> {
    File::options().open_source(MemorySource::new(bytes), "test")
}

/// A file of version 2 with any text as its header.
fn with_header(text: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x02\x00", &(text.len() as u32).to_le_bytes()[..], text.as_bytes(), data].concat()
}

#[track_caller]
fn assert_fails(outcome: Result<impl Debug>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
