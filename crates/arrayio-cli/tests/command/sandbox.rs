//! A folder in which the command runs, and what it printed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use arrayio::{Array, Element, ToArray, h5, npy};
use tempfile::TempDir;

pub const CLIMATE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/hdf5/climate.h5");

pub fn fixture(name: &str) -> String {
    format!("{}/../../fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub fn array<T: Element, const N: usize>(shape: [u64; N], values: impl IntoIterator<Item = T>) -> Array<T> {
    Array::from_shape_vec(shape, values.into_iter().collect()).unwrap()
}

pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn save(&self, name: &str, data: impl ToArray) {
        npy::save(self.path(name), data).unwrap();
    }

    pub fn write_hdf5(&self, name: &str, write: impl FnOnce(&mut h5::Writer) -> arrayio::Result<()>) {
        let mut writer = h5::Writer::create(self.path(name)).unwrap();
        write(&mut writer).unwrap();
        writer.finish().unwrap();
    }

    pub fn open_hdf5(&self, name: &str) -> h5::File {
        h5::File::open(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_arrayio"));
        command.args(arguments).current_dir(&self.0).env_remove("CLICOLOR_FORCE").env("NO_PROXY", "127.0.0.1");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        let output = self.command(arguments).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { status: output.status.code(), out, err }
    }

    /// The output of a call that has to succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, Some(0), "{arguments:?}: {outcome:?}");
        outcome.out
    }

    /// Asserts the status of a call, and that standard error has `words`.
    #[track_caller]
    pub fn says(&self, arguments: &[&str], status: i32, words: &str) {
        let outcome = self.run(arguments);
        assert!(outcome.status == Some(status) && outcome.err.contains(words), "{arguments:?}: {outcome:?}");
    }
}

/// Each line with single spaces between its words.
pub fn squeezed(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}
