//! The manual's Rust examples compile and run.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

type Outcome = Result<(), Box<dyn Error>>;
type Page = (&'static str, fn() -> Outcome);

#[allow(unused, reason = "an example may show a value without using it")]
const PAGES: &[Page] = include!(concat!(env!("OUT_DIR"), "/pages.rs"));

/// Each page gets an empty folder with a copy of the fixtures. It is one test, since a process has one current folder.
#[test]
fn every_page_runs_from_top_to_bottom() -> Outcome {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures");
    assert!(PAGES.iter().any(|(name, _)| name.ends_with("guide.md")));
    for (name, run) in PAGES {
        let folder = tempfile::tempdir()?;
        for kind in ["hdf5", "matlab", "numpy"] {
            for entry in fs::read_dir(fixtures.join(kind))? {
                let entry = entry?;
                if entry.file_type()?.is_file() {
                    fs::copy(entry.path(), folder.path().join(entry.file_name()))?;
                }
            }
        }
        env::set_current_dir(folder.path())?;
        println!("{name}");
        run()?;
        env::set_current_dir(&fixtures)?;
    }
    Ok(())
}
