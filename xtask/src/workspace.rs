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
