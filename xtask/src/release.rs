//! The last release, which later code must stay compatible with.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{process, workspace};

pub const COMMIT: &str = "715bae6";

/// Unpacks the release's source under `target/`, unless it is there, and gives its folder.
pub fn source() -> Result<PathBuf> {
    let folder = workspace::path(&format!("target/released/{COMMIT}"));
    if !folder.exists() {
        let partial = workspace::empty_folder("target/released/partial")?;
        let (archive, mut git) = (partial.with_extension("tar"), Command::new("git"));
        process::run(git.current_dir(workspace::path("")).args(["archive", COMMIT, "--output"]).arg(&archive))
            .context("the clone must have the release's commit: git fetch --unshallow")?;
        process::run(Command::new("tar").arg("-xf").arg(archive).current_dir(&partial))?;
        set_version_apart(&partial)?;
        fs::rename(partial, &folder)?;
    }
    Ok(folder)
}

/// The release shares the checkout's build folder, so that other people's crates are compiled once. Cargo would take
/// its crates for the checkout's if they had the same version.
fn set_version_apart(source: &Path) -> Result<()> {
    let path = source.join("Cargo.toml");
    let manifest = fs::read_to_string(&path)?;
    let line = manifest.lines().find(|line| line.starts_with("version = ")).context("the release has no version")?;
    Ok(fs::write(&path, manifest.replacen(line, &format!("{}+released\"", line.trim_end_matches('"')), 1))?)
}
