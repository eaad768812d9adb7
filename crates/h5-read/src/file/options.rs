//! How a file is opened.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use array_core::internal::{Context, ensure, refuse_unready_file};
use array_core::{FileSource, Limits, Locking, Result, Source};
use h5_filters::Registry;

use super::session::{Session, Settings};
use crate::store::{Cache, Nearby, Resources};
use crate::{File, OtherFiles};

/// Holds 32 MiB of chunks with the cache's own accounts, if they have 1 KiB or more.
const DEFAULT_CHUNK_CACHE: usize = 36 << 20;
const DEFAULT_METADATA_CACHE: usize = 8 << 20;

/// Settings for opening a [`File`]. They hold for the other files that it leads to, too.
///
/// ```
/// use h5_read::{File, Limit, Limits, OtherFiles};
///
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let upload = File::options()
///     .limits(Limits::default().with(Limit::ReadBytes, 1 << 30))
///     .other_files(OtherFiles::Never)
///     .open("climate.h5")?;
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct OpenOptions {
    limits: Limits,
    registry: Registry,
    other_files: Option<OtherFiles>,
    location: Option<PathBuf>,
    settings: Settings,
    chunk_cache: usize,
    metadata_cache: usize,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            registry: Registry::default(),
            other_files: None,
            location: None,
            settings: Settings::default(),
            chunk_cache: DEFAULT_CHUNK_CACHE,
            metadata_cache: DEFAULT_METADATA_CACHE,
        }
    }
}

impl OpenOptions {
    /// Bounds on what the file may ask for.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The filters that chunks may use. By default, those that are compiled in.
    pub fn filters(self, registry: Registry) -> Self {
        Self { registry, ..self }
    }

    /// Which other files it may lead to. By default, regular files in or below its own folder, unless
    /// [the environment](OtherFiles::from_environment) says otherwise.
    pub fn other_files(self, other_files: OtherFiles) -> Self {
        Self { other_files: Some(other_files), ..self }
    }

    /// The path that a file in memory or in another [`Source`] stands for, as with libhdf5's core driver. The files that
    /// it names are looked for from there. By default it has none.
    pub fn located_at(self, path: impl Into<PathBuf>) -> Self {
        Self { location: Some(path.into()), ..self }
    }

    /// Whether a writer is expected to be at work on the file, as with h5py's `swmr=True`. Default: no.
    ///
    /// The size that the file states is then ignored, and a [`Source`] is asked anew for its length and bytes at each
    /// read. A local file needs this only if its writer takes no locks and sets no mark: changes to it are noticed anyway.
    /// See [`Dataset::refresh`](crate::Dataset::refresh).
    pub fn swmr(self, swmr: bool) -> Self {
        Self { settings: Settings { swmr, ..self.settings }, ..self }
    }

    /// Whether the file gets libhdf5's shared lock while any handle of it lives. That keeps libhdf5's writers and our
    /// editors out, and opening fails while one of them has the file.
    ///
    /// By default no lock is held, but opening and reading fail while libhdf5 has locked the file for writing, since it
    /// would show zeros for what libhdf5 holds back. [`Locking::Off`] reads it all the same, and so does
    /// `HDF5_USE_FILE_LOCKING=FALSE`. A [`Source`] counts as a file system that has no locks.
    ///
    /// A writer of arrayio's that creates its file in place, as Python's mode `w` does, keeps readers out too, until it
    /// starts SWMR or ends.
    pub fn locking(self, locking: Locking) -> Self {
        Self { settings: Settings { locking: Some(locking), ..self.settings }, ..self }
    }

    /// Whether data that other files fail to supply reads as in libhdf5, **without an error**. Default: no, so the
    /// reads that need such data fail.
    ///
    /// A missing source of a virtual dataset then reads as the fill value. Where a growing source is mapped beyond its
    /// present end, that part reads as the source's own fill value. The rest of an external raw file that is too short
    /// reads as zeros.
    pub fn fill_missing(self, fill: bool) -> Self {
        Self { settings: Settings { fills_missing: fill, ..self.settings }, ..self }
    }

    /// Whether a truncated or damaged file gives what is intact. Default: no.
    ///
    /// Reads then replace what is lost **without an error**, and [`Object::losses`](crate::Object::losses) tells what
    /// that is. The first read of a dataset checks all of it, and keeps a list of its chunks.
    ///
    /// | what is lost or fails its checks | what is read |
    /// | --- | --- |
    /// | a chunk, contiguous elements, or a source of a virtual dataset | the fill value |
    /// | part of a chunk index | the fill value for every chunk that the rest does not list; all of those count as lost |
    /// | variable-length data | empty strings and sequences, and null references |
    /// | some links or attributes | the others |
    /// | the names in a classic group | its members, as `unnamed_at_ADDRESS` |
    /// | an object's header, or a dataset's type or layout | an error for that object |
    /// | the superblock, its extension or the root's header | an error for the file |
    ///
    /// Objects to which no intact link leads are not searched for. Truncation is always noticed, but overwritten bytes
    /// only where the format has a checksum or a structure to check. It has none in unfiltered elements, and few in the
    /// headers and chunk indexes of the older formats.
    pub fn salvage(self, salvage: bool) -> Self {
        Self { settings: Settings { salvage, ..self.settings }, ..self }
    }

    /// The size in bytes of the cache for elements. Default: 36 MiB.
    ///
    /// All datasets of the file, and of the files that it leads to, share the cache, which drops what was used least
    /// recently. It holds decoded chunks that were read in part, small deflated chunks that were read singly, and
    /// variable-length data. A loop that takes one part after the next from a local file is also read ahead into it, by
    /// no more than the loop has taken so far.
    ///
    /// A chunk that is larger than the cache is kept until the next such chunk. Up to 6 MiB more hold the bytes around
    /// and ahead of reads of up to 16 KiB. A size of zero turns all of this off.
    pub fn chunk_cache(self, bytes: usize) -> Self {
        Self { chunk_cache: bytes, ..self }
    }

    /// The size in bytes of the cache for headers, heaps and indexes. Default: 8 MiB.
    pub fn metadata_cache(self, bytes: usize) -> Self {
        Self { metadata_cache: bytes, ..self }
    }

    /// Opens a file. Only its superblock and its root's header are read. A file in several [parts](File::parts) is
    /// opened by the first member of its family, or by the member that has its superblock.
    ///
    /// # Errors
    /// If it cannot be opened, is not HDF5, or is truncated.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<File> {
        let path = path.as_ref();
        let source = Arc::new(FileSource::open_locked(path, self.settings.lock_to_hold())?);
        if let Some(file) = source.as_file()
            && self.settings.looks_for_writer()
        {
            refuse_unready_file(file).context(|| path.display())?;
        }
        let absolute = std::path::absolute(path).context(|| path.display())?;
        self.open_in(source, path.display().to_string(), Some(absolute))
    }

    /// Opens HDF5 from anywhere: memory, a mapping, direct I/O, a server. `name` stands for it in error messages.
    ///
    /// ```
    /// use h5_read::{File, MemorySource};
    ///
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// let bytes = std::fs::read("climate.h5")?;
    /// let file = File::options().open_source(MemorySource::new(bytes), "download")?;
    /// assert_eq!(file.filename(), "download");
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the source fails, is not HDF5, or is truncated.
    pub fn open_source(&self, source: impl Source + 'static, name: impl Into<String>) -> Result<File> {
        let name = name.into();
        ensure!(
            self.settings.locking != Some(Locking::Required),
            InvalidInput,
            "{name}: only a file that is opened by its path can be locked"
        );
        self.open_in(Arc::new(source), name, None)
    }

    fn open_in(&self, source: Arc<dyn Source>, name: String, path: Option<PathBuf>) -> Result<File> {
        let Settings { swmr, salvage, .. } = self.settings;
        ensure!(!(swmr && salvage), InvalidInput, "{name}: a file cannot be both followed and salvaged");
        self.session_for(path.as_deref()).follow(source, name, path).map(File::of)
    }

    /// `path` is that of the first file, and absolute.
    pub(super) fn session_for(&self, path: Option<&Path>) -> Arc<Session> {
        let resources = Arc::new(Resources {
            limits: self.limits,
            registry: self.registry.clone(),
            metadata: Cache::new(self.metadata_cache),
            data: Cache::new(self.chunk_cache),
            nearby: Nearby::default(),
        });
        let first_file = path.or(self.location.as_deref()).and_then(|path| std::path::absolute(path).ok());
        let locator = self.other_files.clone().unwrap_or_else(OtherFiles::from_environment).locator(first_file);
        Arc::new(Session { settings: self.settings, locator, resources })
    }
}
