//! Files that the last release wrote. `dump`'s test compares all their values with those that h5py and NumPy read.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use arrayio::{ReadArray, h5, npy};
use serde_json::Value;

fn released(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/released").join(name)
}

#[test]
fn logs_hold_every_flushed_step() -> arrayio::Result<()> {
    for name in ["flushed_classic.h5", "flushed_1_8.h5", "flushed_1_10.h5", "unfinished.h5"] {
        let file = h5::File::open(released(name))?;
        assert_eq!(file.dataset("counts")?.read::<u64>()?[..], Vec::from_iter(0..72), "{name}");
        assert_eq!(file.dataset("latest")?.read_scalar::<String>()?, "step 23", "{name}");
        assert_eq!((file.group("steps")?.entries()?.len(), file.attrs()?.len()), (24, 24), "{name}");
    }
    Ok(())
}

#[test]
fn an_appended_array_can_be_continued() -> arrayio::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("appended.npy");
    fs::copy(released("appended.npy"), &path)?;
    let mut appender = npy::Appender::open(&path)?;
    appender.append([1, 2, 3, 4, 5])?;
    appender.finish()?;
    assert_eq!(npy::load::<i32>(&path)?[..], Vec::from_iter((1..=20).cycle().take(65)));
    Ok(())
}

/// The entries of a reference set that point into a file, with paths relative to the fixtures.
fn chunk_references(path: &Path) -> Vec<(String, Value)> {
    let folder = format!("{}/", released("").canonicalize().unwrap().display());
    let set: Value = serde_json::from_str(&fs::read_to_string(path).unwrap().replace(&folder, "")).unwrap();
    set["refs"].as_object().unwrap().clone().into_iter().filter(|(_, entry)| entry.is_array()).collect()
}

#[test]
fn a_new_reference_set_has_the_chunks_of_the_released_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("references.json");
    let mut command = Command::new(env!("CARGO_BIN_EXE_arrayio"));
    command.current_dir(released("")).args(["refs", "filters.h5", "members.npz", "--output"]).arg(&path);
    assert!(command.output().unwrap().status.success());
    let mut expected = chunk_references(&released("references.json"));
    // numcodecs cannot decode Blosc with Snappy, so that dataset need not be referenced.
    expected.retain(|(key, _)| !key.contains("snappy"));
    let found = chunk_references(&path);
    assert!(expected.len() > 10 && expected.iter().all(|entry| found.contains(entry)), "{expected:?}\n{found:?}");
}
