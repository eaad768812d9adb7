//! The one way in which subcommands make files. The library sees to modes, links and locks, and that a file appears
//! whole or not at all.

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use arrayio::{DType, File, OutputFile, h5, npy, npz};

use crate::failure::WrongCall;
use crate::signals;

#[derive(clap::Args)]
pub struct Replacing {
    /// Replace the output file if it exists
    #[arg(short, long)]
    force: bool,
}

impl Replacing {
    /// Checks that `path` may be written. Call it before the work, so that a refusal comes at once.
    pub fn output(&self, path: &Path) -> Result<Output> {
        ensure!(self.force || path.symlink_metadata().is_err(), "{} exists; --force replaces it", path.display());
        signals::watch()?;
        Ok(Output { path: path.into(), may_replace: self.force })
    }

    /// Checks that `path` may be written and is none of `inputs`. Unlike a copy, a file that only describes them must
    /// not replace one, even with `--force`.
    pub fn output_beside(&self, path: &Path, inputs: &[OsString]) -> Result<Output> {
        let is_input = inputs.iter().any(|input| is_same_file(path, input));
        ensure!(!is_input, "{} is also the input, which would be lost", path.display());
        self.output(path)
    }
}

pub fn is_same_file(a: impl AsRef<Path>, b: impl AsRef<Path>) -> bool {
    // Looking at a FIFO more closely would wait for its other end.
    a.as_ref().is_file() && b.as_ref().is_file() && same_file::is_same_file(a, b).unwrap_or(false)
}

/// A file that is yet to be made. Without `--force`, one that appears in the meantime is not replaced either.
pub struct Output {
    path: PathBuf,
    may_replace: bool,
}

impl Output {
    pub fn npy(&self, dtype: &DType, shape: &[u64]) -> arrayio::Result<npy::Writer<'static>> {
        if self.may_replace {
            npy::Writer::create(&self.path, dtype, shape)
        } else {
            npy::Writer::create_new(&self.path, dtype, shape)
        }
    }

    pub fn npz(&self) -> arrayio::Result<npz::Writer<'static>> {
        if self.may_replace { npz::Writer::create(&self.path) } else { npz::Writer::create_new(&self.path) }
    }

    pub fn hdf5(&self, options: h5::WriteOptions) -> arrayio::Result<h5::Writer> {
        if self.may_replace { options.create(&self.path) } else { options.create_new(&self.path) }
    }

    /// Makes a file of any other format.
    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut file =
            if self.may_replace { OutputFile::create(&self.path) } else { OutputFile::create_new(&self.path) }?;
        let mut buffer = BufWriter::new(&mut file);
        let written = write(&mut buffer).and_then(|()| Ok(buffer.flush()?));
        drop(buffer);
        // A bare I/O error would be taken for one of standard output.
        written.map_err(
            |error| if error.is::<io::Error>() { anyhow!("{}: {error}", self.path.display()) } else { error },
        )?;
        signals::check()?;
        Ok(file.finish()?)
    }
}

/// The suffixes of formats that the command does not write. A copy with such a name would mislead.
const FOREIGN_SUFFIXES: &str = "arrow bz2 cdl csv feather fits grb grib grib2 gz hdf4 jpeg jpg json jsonl nc3 parquet pdf \
    pkl png pt safetensors svg tar tif tiff tsv txt xls xlsx xml xz zarr zip zst";

#[derive(Clone, Copy, PartialEq)]
pub enum OutputFormat {
    Npy,
    Npz,
    Hdf5,
}

impl OutputFormat {
    /// The format of a copy of `input`. A suffix that names none, such as an application's own, keeps the input's.
    pub fn of_copy(path: &Path, input: &File) -> Result<Self, WrongCall> {
        let suffix = path.extension().unwrap_or_default();
        let is_foreign = FOREIGN_SUFFIXES.split(' ').any(|foreign| suffix.eq_ignore_ascii_case(foreign));
        Self::of(path).or_else(|unknown| match input {
            _ if is_foreign => Err(unknown),
            File::Npy(_) => Ok(Self::Npy),
            File::Npz(_) => Ok(Self::Npz),
            _ => Ok(Self::Hdf5),
        })
    }

    /// The format that the suffix names, in any letter case.
    pub fn of(path: &Path) -> Result<Self, WrongCall> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().as_encoded_bytes() {
            b"npy" => Ok(Self::Npy),
            b"npz" => Ok(Self::Npz),
            b"h5" | b"hdf5" | b"hdf" | b"he5" | b"nc" | b"nc4" | b"nxs" | b"mat" | b"h5ad" => Ok(Self::Hdf5),
            _ => Err(WrongCall(format!(
                "{}: the suffix names no format that can be written; use .npy, .npz, .h5, .nc or .mat",
                path.display()
            ))),
        }
    }
}
