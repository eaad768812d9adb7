//! The committed files, and what libhdf5 reads in them.

use std::fs;
use std::path::{Path, PathBuf};

use h5_read::File;
use serde_json::Value;

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/hdf5").join(name)
}

pub fn open(name: &str) -> File {
    File::open(path(name)).unwrap()
}

/// The names of all HDF5 files.
pub fn names() -> Vec<String> {
    let names = fs::read_dir(path("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter_map(|name| Some(name.strip_suffix(".jsonl")?.to_owned())).collect();
    names.sort();
    assert!(names.len() > 100);
    names
}

/// One item for each name in the file, in the order of a walk, after one for the root.
pub fn listing(name: &str) -> Vec<Value> {
    let text = fs::read_to_string(path(&format!("{name}.jsonl"))).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
