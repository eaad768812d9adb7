//! Places in the checkout.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The path of `relative` in the checkout.
pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(relative)
}

/// The names of the crates that are published.
pub fn crate_names() -> Result<Vec<String>> {
    fs::read_dir(path("crates"))?.map(|entry| Ok(entry?.file_name().display().to_string())).collect()
}

/// Makes `relative` an empty folder.
pub fn empty_folder(relative: &str) -> Result<PathBuf> {
    let folder = path(relative);
    if folder.exists() {
        fs::remove_dir_all(&folder).with_context(|| format!("cannot empty {}", folder.display()))?;
    }
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    Ok(folder)
}

/// The files in and below the folder `path` that have one of these extensions.
pub fn files_below(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            found.extend(files_below(&entry?.path(), extensions)?);
        }
    } else if extensions.iter().any(|&known| path.extension() == Some(known.as_ref())) {
        found.push(path.into());
    }
    Ok(found)
}
