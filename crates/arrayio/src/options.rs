//! Tells a file's format by its content, and opens it.

use std::path::Path;
use std::sync::Arc;

use array_core::internal::{Context, Input, bail};
use array_core::{FileSource, Limits, Result, Source};
use npy_core::internal::MAGIC as NPY_MAGIC;

use crate::{File, h5, npy, npz};

/// The start of a member, and of an empty archive.
const ZIP_MAGICS: [&[u8]; 2] = [b"PK\x03\x04", b"PK\x05\x06"];

/// Opens an `.npy`, `.npz` or HDF5 file. The format is told by the content, whatever the name.
///
/// ```
/// use arrayio::prelude::*;
///
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let field: Array<f32> = arrayio::open("climate.h5")?.array("surface/temperature")?.read()?;
/// assert_eq!(field.shape(), [12, 36, 72]);
/// # Ok::<(), arrayio::Error>(())
/// ```
///
/// # Errors
/// If it cannot be opened, has none of these formats, or is damaged.
pub fn open(path: impl AsRef<Path>) -> Result<File> {
    File::options().open(path)
}

impl File {
    /// The default options, to change and to open a file or any [`Source`] with.
    pub fn options() -> OpenOptions {
        OpenOptions::default()
    }
}

/// Settings for opening a [`File`] of any format.
///
/// ```
/// use arrayio::h5::OtherFiles;
/// use arrayio::{File, Limit, Limits, MemorySource};
///
/// # let bytes = std::fs::read("../../fixtures/hdf5/climate.h5")?;
/// let upload = File::options()
///     .limits(Limits::default().with(Limit::ReadBytes, 1 << 30))
///     .other_files(OtherFiles::Never)
///     .open_source(MemorySource::new(bytes), "upload")?;
/// # Ok::<(), arrayio::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct OpenOptions {
    limits: Limits,
    hdf5: h5::OpenOptions,
}

enum Format {
    Npy,
    Npz,
    Hdf5,
}

impl OpenOptions {
    /// Bounds on what the file may ask for.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, hdf5: self.hdf5.limits(limits) }
    }

    /// Which other files an HDF5 file may lead to. By default, regular files in or below its own folder.
    pub fn other_files(self, other_files: h5::OtherFiles) -> Self {
        self.hdf5(|options| options.other_files(other_files))
    }

    /// The filters that an HDF5 file may use. By default, those that are compiled in.
    pub fn filters(self, filters: h5::Registry) -> Self {
        self.hdf5(|options| options.filters(filters))
    }

    /// Changes the options that concern HDF5 alone, as in `.hdf5(|options| options.salvage(true))`.
    pub fn hdf5(self, change: impl FnOnce(h5::OpenOptions) -> h5::OpenOptions) -> Self {
        Self { hdf5: change(self.hdf5), ..self }
    }

    /// Opens a file.
    ///
    /// # Errors
    /// As for [`open`].
    pub fn open(&self, path: impl AsRef<Path>) -> Result<File> {
        let path = path.as_ref();
        let source = Arc::new(FileSource::open(path)?);
        match format_of(source.clone()).context(|| path.display())? {
            // Only with its path can it find the files beside it.
            Format::Hdf5 => self.hdf5.open(path).map(File::Hdf5),
            format => self.open_as(format, source, path.display().to_string()),
        }
    }

    /// Opens a file from anywhere: memory, a mapping, direct I/O, a server. `name` stands for it in error messages.
    ///
    /// # Errors
    /// As for [`open`].
    pub fn open_source(&self, source: impl Source + 'static, name: impl Into<String>) -> Result<File> {
        let source = Arc::new(source);
        let name = name.into();
        self.open_as(format_of(source.clone()).context(|| &name)?, source, name)
    }

    fn open_as(&self, format: Format, source: Arc<dyn Source>, name: String) -> Result<File> {
        match format {
            Format::Npy => npy::File::options().limits(self.limits).open_source(source, name).map(File::Npy),
            Format::Npz => npz::File::options().limits(self.limits).open_source(source, name).map(File::Npz),
            Format::Hdf5 => self.hdf5.open_source(source, name).map(File::Hdf5),
        }
    }
}

/// HDF5 comes last, since its signature can also lie further on, where the others have their data.
fn format_of(source: Arc<dyn Source>) -> Result<Format> {
    let input = Input::new(source.clone())?;
    let start = input.read(0, input.len().min(NPY_MAGIC.len() as u64))?;
    Ok(match &*start {
        start if start == NPY_MAGIC => Format::Npy,
        start if ZIP_MAGICS.iter().any(|magic| start.starts_with(magic)) => Format::Npz,
        _ if h5::File::is_hdf5(source)? => Format::Hdf5,
        [] => bail!(Corrupt, "the file is empty"),
        [b'C', b'D', b'F', 1 | 2 | 5, ..] => bail!(Unsupported, "this is classic netCDF; only netCDF-4 is HDF5"),
        [0x0e, 0x03, 0x13, 0x01, ..] => bail!(Unsupported, "this is HDF4, not HDF5"),
        _ => bail!(Corrupt, "this is no .npy, .npz or HDF5 file"),
    })
}
