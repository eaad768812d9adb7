//! The choices that hold for a whole file.

use std::path::Path;

use array_core::Result;
use array_core::internal::{AtomicFile, Context, Existing, Locking, ensure};
use h5_filters::Registry;
use h5_format::message::Generation;
use h5_format::superblock::{SIGNATURE, possible_offsets};

use crate::Writer;
use crate::file::{Disk, Storage};

/// Which of HDF5's structures a file uses, and so which versions of libhdf5 can read it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Format {
    /// What h5py writes by default, and every reader knows. An object uses a structure of HDF5 1.8 only where it needs
    /// one: for creation order, an external link, an attribute over 64 KiB, or numbers that use under half their bits.
    Classic,
    /// For HDF5 1.8 (2008) and later: smaller, with checksums on headers, groups and attributes.
    #[default]
    V1_8,
    /// For HDF5 1.10 (2016) and later: chunk indexes are smaller and have checksums too.
    V1_10,
}

impl Format {
    pub(crate) fn generation(self) -> Generation {
        if self == Self::Classic { Generation::Classic } else { Generation::V18 }
    }

    pub(crate) fn superblock_version(self) -> u8 {
        match self {
            Self::Classic => 0,
            Self::V1_8 => 2,
            Self::V1_10 => 3,
        }
    }
}

/// Options for a new file; from [`Writer::options`].
///
/// ```
/// use h5_write::{Format, Writer};
///
/// let mut out = Writer::options().format(Format::Classic).track_order(true).in_memory()?;
/// out.dataset("x").write([1, 2, 3])?;
/// assert!(out.into_bytes()?.starts_with(b"\x89HDF\r\n\x1a\n\0"));
/// # Ok::<(), h5_write::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct WriteOptions {
    pub(crate) format: Format,
    pub(crate) tracks_link_order: bool,
    pub(crate) tracks_attribute_order: bool,
    pub(crate) chunk_cache: usize,
    pub(crate) registry: Registry,
    user_block: Vec<u8>,
    locking: Locking,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            format: Format::default(),
            tracks_link_order: false,
            tracks_attribute_order: false,
            chunk_cache: 32 << 20,
            registry: Registry::default(),
            user_block: Vec::new(),
            locking: Locking::default(),
        }
    }
}

impl WriteOptions {
    /// The format. Default: [`Format::V1_8`].
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Whether links and attributes keep their creation order, as netCDF needs: in the root, and in each object that
    /// does not choose for itself. Default: no, so readers list them by name.
    pub fn track_order(self, track: bool) -> Self {
        Self { tracks_link_order: track, tracks_attribute_order: track, ..self }
    }

    /// The same for attributes alone.
    pub fn track_attr_order(self, track: bool) -> Self {
        Self { tracks_attribute_order: track, ..self }
    }

    /// Bytes to put in front of the HDF5 data, as MATLAB does. They are padded with zeros to a power of two, and to at
    /// least 512.
    pub fn user_block(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { user_block: bytes.into(), ..self }
    }

    /// The memory for chunks that are written in parts, over all datasets. Default: 32 MiB.
    ///
    /// Writing is fastest if all chunks that are under way fit. Others are stored, and read back when they continue.
    pub fn chunk_cache(self, bytes: usize) -> Self {
        Self { chunk_cache: bytes, ..self }
    }

    /// The filters to choose from, for adding your own or picking a back end.
    pub fn filters(self, registry: Registry) -> Self {
        Self { registry, ..self }
    }

    /// Whether the file is locked against other writers, libhdf5 among them, and their locks are respected. Default:
    /// [`Locking::BestEffort`]. As in libhdf5, the variable `HDF5_USE_FILE_LOCKING` overrides this.
    pub fn locking(self, locking: Locking) -> Self {
        Self { locking, ..self }
    }

    /// Starts a file as [`Writer::create`] does.
    ///
    /// # Errors
    /// If the folder cannot be written to, another writer has the file that is to be replaced, or the user block holds
    /// HDF5's signature where readers look for it.
    pub fn create(self, path: impl AsRef<Path>) -> Result<Writer> {
        self.create_at(path.as_ref(), Existing::Replace)
    }

    /// Starts a file that replaces none, so that a restarted logger spares its log.
    ///
    /// # Errors
    /// As [`create`](Self::create), and if the path exists. A file that appears there later makes the first flush fail.
    pub fn create_new(self, path: impl AsRef<Path>) -> Result<Writer> {
        self.create_at(path.as_ref(), Existing::Refuse)
    }

    fn create_at(self, path: &Path, existing: Existing) -> Result<Writer> {
        let mut file = AtomicFile::with(path, existing, Locking::for_hdf5(self.locking))?;
        file.lock_as_creator()?;
        self.start(Box::new(file), path.display().to_string()).context(|| path.display())
    }

    /// Starts a file in memory, which [`Writer::into_bytes`] returns.
    ///
    /// # Errors
    /// If the user block holds HDF5's signature where readers look for it.
    pub fn in_memory(self) -> Result<Writer> {
        self.create_on(Vec::new())
    }

    #[doc(hidden)]
    pub fn create_on(self, storage: impl Storage + 'static) -> Result<Writer> {
        self.start(Box::new(storage), String::new())
    }

    fn start(mut self, storage: Box<dyn Storage>, name: String) -> Result<Writer> {
        let user_block = std::mem::take(&mut self.user_block);
        let len = user_block.len() as u64;
        let mut within = possible_offsets().take_while(|&offset| offset < len);
        let misleads = within.any(|offset| user_block[offset as usize..].starts_with(&SIGNATURE));
        ensure!(!misleads, InvalidInput, "the user block would be taken for the start of the HDF5 data");
        let mut disk = Disk::new(storage, possible_offsets().find(|&offset| offset >= len).unwrap_or(len));
        disk.write_user_block(&user_block)?;
        Ok(Writer::new(self, disk, name))
    }
}
