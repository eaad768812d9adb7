//! The committed files, and what libhdf5 reads in them.

use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};

use h5_read::{Dataset, Entry, ErrorKind, File, Link, MemorySource, ReadArray, Result};
use serde_json::Value;

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/hdf5").join(name)
}

/// With libhdf5's values for missing sources.
pub fn open(name: &str) -> File {
    File::options().fill_missing(true).open(path(name)).unwrap()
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

pub fn bytes(name: &str) -> Vec<u8> {
    fs::read(path(name)).unwrap()
}

pub fn from_memory(bytes: Vec<u8>) -> Result<File> {
    File::options().open_source(MemorySource::new(bytes), "memory")
}

/// The datasets of a file, each once.
pub fn datasets(file: &File) -> impl Iterator<Item = Dataset> + use<> {
    let is_first = |entry: &Entry| matches!(entry.link(), Link::Hard(_)) && !entry.is_repeat();
    file.walk().flatten().filter(is_first).filter_map(|entry| entry.open().ok()?.into_dataset().ok())
}

/// All the values of an array of integers.
#[track_caller]
pub fn integers(array: &impl ReadArray) -> Vec<i64> {
    array.read().unwrap().into_vec()
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{words:?} are not all in: {error}");
}

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) % bound
    }
}
