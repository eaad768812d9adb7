//! Tests of the public API. Expected values come from NumPy's files in `fixtures/numpy`, or from arithmetic.

mod checkpoints;
mod damage;
#[cfg(feature = "flate2")]
mod flate2;
mod reading;
mod writing;

use std::path::PathBuf;

use npz::{Error, ErrorKind, File, MemorySource, Result, Writer};

/// NumPy's archives of the members `grid`, `fortran`, `names` and `wave`.
const ARCHIVES: [&str; 3] = ["stored.npz", "deflated.npz", "data_descriptors.npz"];

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../../fixtures/numpy", name].iter().collect()
}

/// The elements of `grid` and `fortran`, of shape (2, 3, 4).
fn grid() -> Vec<i32> {
    (0..24).collect()
}

/// The elements of `wave`, of shape (60, 50).
fn wave() -> Vec<f32> {
    (0..3000).map(|index| (index % 251) as f32).collect()
}

fn open(bytes: Vec<u8>) -> Result<File> {
    File::options().open_source(MemorySource::new(bytes), "test.npz")
}

fn archive(fill: impl FnOnce(&mut Writer<'_>) -> Result<()>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes);
    fill(&mut writer)?;
    writer.finish().map(|()| bytes)
}

#[track_caller]
fn assert_error(error: Option<Error>, kind: ErrorKind, words: &str) {
    assert!(error.as_ref().is_some_and(|error| error.kind() == kind && error.to_string().contains(words)), "{error:?}");
}
