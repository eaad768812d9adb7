//! The rules for files that the command writes.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use crate::failure::WrongCall;

#[derive(clap::Args)]
pub struct Replacing {
    /// Replace the output file if it exists
    #[arg(short, long)]
    force: bool,
}

impl Replacing {
    /// Call it before any output is created. From here on, Ctrl-C waits for unfinished files to be removed.
    pub fn check(&self, path: &Path) -> Result<()> {
        ensure!(self.force || path.symlink_metadata().is_err(), "{} exists; --force replaces it", path.display());
        Ok(crate::progress::defer_signals()?)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum OutputFormat {
    Npy,
    Npz,
    Hdf5,
}

impl OutputFormat {
    /// By the suffix, in any letter case.
    pub fn of(path: &Path) -> Result<Self, WrongCall> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().as_encoded_bytes() {
            b"npy" => Ok(Self::Npy),
            b"npz" => Ok(Self::Npz),
            b"h5" | b"hdf5" | b"hdf" | b"he5" | b"nc" | b"nc4" | b"nxs" | b"mat" | b"h5ad" => Ok(Self::Hdf5),
            _ => Err(WrongCall(format!("{}: the suffix names no format; use .npy, .npz or .h5", path.display()))),
        }
    }
}

/// Writes a small file that appears whole or not at all.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        let mut sibling =
            tempfile::Builder::new().prefix(".arrayio-").make_in(folder, |path| std::fs::File::create_new(path))?;
        sibling.write_all(bytes)?;
        sibling.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| anyhow!("{}: {error}", path.display()))
}
