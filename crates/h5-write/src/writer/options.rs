//! The choices that hold for a whole file.

use std::path::Path;

use array_core::internal::{Context, Existing, Home, WriterFile, ensure};
use array_core::{ErrorKind, Locking, Result};
use h5_filters::Registry;
use h5_format::message::FileSpaceInfo;
use h5_read::OpenOptions;
use h5_read::editing::Readers;

use super::Writer;
use crate::engine::{Defaults, Engine, Tracking};
use crate::store::{Alignment, Budget, Disk, Format, Journal, Medium, OnDisk, Storage, open};

/// Options for making or editing a file; from [`Writer::options`].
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
    format: Option<Format>,
    tracks_link_order: Option<bool>,
    tracks_attribute_order: Option<bool>,
    tracks_times: bool,
    chunk_cache: usize,
    staging_budget: usize,
    registry: Option<Registry>,
    reading: OpenOptions,
    name: String,
    syncs: Option<bool>,
    is_in_place: bool,
    spares_open_file: bool,
    user_block: Vec<u8>,
    locking: Locking,
    alignment: Option<Alignment>,
    metadata_block: u64,
    page_size: Option<u64>,
    keeps_free_space: bool,
}

/// Whether a storage gets a new file, or holds one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    New,
    Existing,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            format: None,
            tracks_link_order: None,
            tracks_attribute_order: None,
            tracks_times: false,
            chunk_cache: 32 << 20,
            staging_budget: 48 << 20,
            registry: None,
            reading: OpenOptions::default(),
            name: String::new(),
            syncs: None,
            is_in_place: false,
            spares_open_file: false,
            user_block: Vec::new(),
            locking: Locking::default(),
            alignment: None,
            metadata_block: 0,
            page_size: None,
            keeps_free_space: false,
        }
    }
}

impl WriteOptions {
    /// The format of new objects. Default: [`Format::V1_8`] in a new file, and that of its superblock in an edited one.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Whether links and attributes keep their creation order, as netCDF needs: in the root, and in each object that
    /// does not choose for itself. Default: no in a new file, so that readers list them by name; as the root does in an
    /// edited one.
    pub fn track_order(self, track: bool) -> Self {
        Self { tracks_link_order: Some(track), tracks_attribute_order: Some(track), ..self }
    }

    /// Whether attributes keep their creation order, whatever links do. Call it after [`track_order`](Self::track_order).
    pub fn track_attr_order(self, track: bool) -> Self {
        Self { tracks_attribute_order: Some(track), ..self }
    }

    /// Whether new objects record when they were made. Default: no, so that the same calls give the same bytes.
    pub fn track_times(self, track: bool) -> Self {
        Self { tracks_times: track, ..self }
    }

    /// Bytes to put in front of the HDF5 data, as MATLAB does. They are padded with zeros to a power of two, and to at
    /// least 512.
    pub fn user_block(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { user_block: bytes.into(), ..self }
    }

    /// Starts chunks and contiguous elements of `threshold` bytes or more at a multiple of `interval`, counted from the end
    /// of any user block, as direct I/O and striped file systems like it. The file does not record this.
    pub fn alignment(self, threshold: u64, interval: u64) -> Self {
        Self { alignment: (interval != 1).then_some(Alignment { threshold, interval }), ..self }
    }

    /// Makes a new file of pages that hold either metadata or elements, which suits readers that fetch and cache whole
    /// pages from object stores. It needs libhdf5 1.10.1 or later, and any user block has to be whole pages.
    pub fn pages(self, bytes: u64) -> Self {
        Self { page_size: Some(bytes), ..self }
    }

    /// Makes a new file list its free space in HDF5's own way, as h5py's `fs_persist` does, so that libhdf5 can reuse
    /// that space too. The file then needs libhdf5 1.10.1 or later.
    pub fn keep_free_space(self, keep: bool) -> Self {
        Self { keeps_free_space: keep, ..self }
    }

    /// Keeps the first `bytes` of the file for groups, headers and indexes, so that a remote reader gets them with one
    /// request. It has no effect on an edited file that is longer than that.
    pub fn metadata_block(self, bytes: u64) -> Self {
        Self { metadata_block: bytes, ..self }
    }

    /// The memory for chunks that are written in parts, over all datasets. Default: 32 MiB.
    ///
    /// Writing is fastest if all chunks that are under way fit. Others are stored, and read back when they continue.
    ///
    /// A lossy filter sees each value only once, because an incomplete chunk that has to be stored skips the filters
    /// until it is complete or the file is finished. Writing to a chunk that was complete does encode it again.
    pub fn chunk_cache(self, bytes: usize) -> Self {
        Self { chunk_cache: bytes, ..self }
    }

    /// The filters to choose from, for adding your own or picking a back end.
    pub fn filters(self, registry: Registry) -> Self {
        Self { registry: Some(registry), ..self }
    }

    /// Whether a flush waits until the storage has its data. Default: yes, unless the variable `ARRAYIO_SYNC` is `0`.
    /// Without that, flushes are much faster and still safe against a kill, but a power cut can ruin the file.
    pub fn sync(self, sync: bool) -> Self {
        Self { syncs: Some(sync), ..self }
    }

    /// Whether flushes will be synced, by [`sync`](Self::sync) or else by the environment.
    pub fn is_synced(&self) -> bool {
        self.syncs.unwrap_or_else(|| std::env::var_os("ARRAYIO_SYNC").is_none_or(|value| value != "0"))
    }

    /// The limits, caches and filters with which the file is read, by views too, and the other files that may be read or
    /// written as its external storage. [`filters`](Self::filters) overrides the filters.
    pub fn reading(self, options: OpenOptions) -> Self {
        Self { reading: options, ..self }
    }

    /// What errors call a file that has no path. References that were read from a [`Source`](crate::Source) or a
    /// writer of this name count as the file's own.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The memory for pending changes to the structure. Tests make it tiny.
    #[doc(hidden)]
    pub fn staging_budget(self, bytes: usize) -> Self {
        Self { staging_budget: bytes, ..self }
    }

    /// Whether the file is locked against other writers, libhdf5 among them, and their locks are respected. Default:
    /// [`Locking::BestEffort`]. As in libhdf5, the variable `HDF5_USE_FILE_LOCKING` overrides this.
    ///
    /// | writer | keeps out |
    /// | --- | --- |
    /// | [`edit`](Self::edit) | other writers, and readers that lock, as libhdf5's do; they keep it out in turn |
    /// | [`create`](Self::create), and any writer after [`start_swmr`](Writer::start_swmr) | other writers |
    /// | `create` with [`in_place`](Self::in_place) | other writers, and all readers |
    ///
    /// The locks are advisory. On Linux, a writer also locks bytes beyond the end of the file, by which arrayio's
    /// readers recognise it and notice its commits. On NFS and SMB, a writer that lets readers in holds only such a
    /// lock, since `flock` would lock all bytes there. On other systems, the lock of a writer that created its file
    /// looks like a reader's.
    pub fn locking(self, locking: Locking) -> Self {
        Self { locking, ..self }
    }

    /// Whether a new file is made at its path at once, as libhdf5 does it. Default: no.
    ///
    /// [`create`](Self::create) then **empties any file that is there**, so that a crash or an error loses it. The new
    /// file keeps readers out until it is finished or [followed](Writer::start_swmr).
    pub fn in_place(self, is_in_place: bool) -> Self {
        Self { is_in_place, ..self }
    }

    /// Whether a file that the program has open by other means is replaced by renaming, like any other, so that its
    /// descriptors keep the old contents. Default: no, the new contents are [copied](crate::OutputFile::create) into it.
    ///
    /// It is for saving over a file that another library is still reading.
    pub fn spare_open_file(self, spare: bool) -> Self {
        Self { spares_open_file: spare, ..self }
    }

    /// Starts a file as [`Writer::create`] does.
    ///
    /// # Errors
    /// As for [`Writer::create`], and if the user block holds HDF5's signature where readers look for it.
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
        let locking = Locking::for_hdf5(self.locking);
        if self.is_in_place {
            return self.start_on_disk(WriterFile::start_in_place(path, existing, locking)?, path, Start::New);
        }
        let mut file = WriterFile::start(path, existing, locking)?;
        file.spare_open_file(self.spares_open_file);
        file.lock()?;
        file.admit_readers()?;
        self.start_on_disk(file, path, Start::New)
    }

    /// Starts a file in memory, which [`Writer::into_bytes`] returns.
    ///
    /// # Errors
    /// If the user block holds HDF5's signature where readers look for it.
    pub fn in_memory(self) -> Result<Writer> {
        self.start(Medium::Memory(Vec::new()), None, Start::New)
    }

    /// Starts a file on storage of your own, which is empty. [`Writer::finish`] completes it.
    ///
    /// # Errors
    /// If the storage fails, or the user block holds HDF5's signature where readers look for it.
    pub fn create_on(self, storage: impl Storage + 'static) -> Result<Writer> {
        self.start(Medium::Other(Box::new(storage)), None, Start::New)
    }

    /// Opens a file as [`Writer::edit`] does.
    ///
    /// # Errors
    /// As for [`Writer::edit`], and if a user block, [`pages`](Self::pages) or
    /// [`keep_free_space`](Self::keep_free_space) was asked for. An existing file keeps those as they are.
    pub fn edit(self, path: impl AsRef<Path>) -> Result<Writer> {
        let file = WriterFile::edit(path.as_ref(), Locking::for_hdf5(self.locking))?;
        self.start_on_disk(file, path.as_ref(), Start::Existing)
    }

    /// Opens a file for changes, or starts it if it is missing or empty, as h5py's `a` does. A user block, `pages` and
    /// `keep_free_space` apply only if the file is new.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// for day in ["monday", "tuesday"] {
    ///     let mut out = h5_write::Writer::options().edit_or_create("week.h5")?;
    ///     out.dataset(day).write([1, 2, 3])?;
    ///     out.finish()?;
    /// }
    /// assert_eq!(h5_write::File::open("week.h5")?.entries()?.len(), 2);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`edit`](Self::edit) or [`create_new`](Self::create_new).
    pub fn edit_or_create(self, path: impl AsRef<Path>) -> Result<Writer> {
        let path = path.as_ref();
        if self.is_in_place {
            let file = WriterFile::edit_or_create(path, Locking::for_hdf5(self.locking))?;
            return match file.file().metadata().context(|| path.display())?.len() {
                0 => self.start_on_disk(file, path, Start::New),
                _ => self.for_existing_file().start_on_disk(file, path, Start::Existing),
            };
        }
        match path.metadata() {
            Ok(found) if found.len() == 0 => self.create(path),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => match self.clone().create_new(path) {
                // That is a symbolic link to nothing, whose target is to be made.
                Err(error) if error.kind() == ErrorKind::Io && path.is_symlink() && !path.exists() => self.create(path),
                started => started,
            },
            _ => self.for_existing_file().edit(path),
        }
    }

    fn for_existing_file(self) -> Self {
        Self { page_size: None, keeps_free_space: false, ..self }.user_block([])
    }

    /// Opens a file that is in memory for changes. [`Writer::into_bytes`] returns it.
    ///
    /// # Errors
    /// If it is damaged or no HDF5, or a user block was given.
    pub fn edit_bytes(self, bytes: impl Into<Vec<u8>>) -> Result<Writer> {
        self.start(Medium::Memory(bytes.into()), None, Start::Existing)
    }

    /// Opens a file on storage of your own for changes.
    ///
    /// # Errors
    /// If the storage fails, the file is damaged or no HDF5, or a user block was given.
    pub fn edit_on(self, storage: impl Storage + 'static) -> Result<Writer> {
        self.start(Medium::Other(Box::new(storage)), None, Start::Existing)
    }

    fn start_on_disk(self, file: WriterFile, path: &Path, start: Start) -> Result<Writer> {
        let medium = Medium::Disk(OnDisk::Named { file, syncs: self.is_synced() });
        self.start(medium, Some(path), start)
    }

    fn start(self, medium: Medium, path: Option<&Path>, start: Start) -> Result<Writer> {
        let name = path.map_or_else(|| self.name.clone(), |path| path.display().to_string());
        let (disk, journal) = self.open(medium, path, &name, start).context(|| &name)?;
        // netCDF refuses to append to a file in which one object does not track the order.
        let root = Tracking::of_root(&disk).context(|| &name)?;
        let tracking = Tracking {
            link_order: self.tracks_link_order.unwrap_or(root.link_order),
            attribute_order: self.tracks_attribute_order.unwrap_or(root.attribute_order),
            times: self.tracks_times,
        };
        let format = self.format.unwrap_or(Format::of_superblock(disk.superblock().version));
        let engine = Engine::new(disk, journal, Defaults { format, tracking }).context(|| &name)?;
        Ok(Writer { engine, inherits_link_order: root.link_order && self.tracks_link_order.is_none(), name })
    }

    fn open(&self, medium: Medium, path: Option<&Path>, name: &str, start: Start) -> Result<(Disk, Journal)> {
        let absolute = path.map(std::path::absolute).transpose()?;
        let reading = match self.registry.clone() {
            Some(registry) => self.reading.clone().filters(registry),
            None => self.reading.clone(),
        };
        let setup = open::Setup {
            readers: Readers::new(&reading, name.into(), absolute, Home::new(start == Start::New)),
            budget: Budget::new(self.staging_budget, self.chunk_cache),
            syncs: self.is_synced(),
            alignment: self.alignment,
            metadata_block: self.metadata_block,
        };
        let manages_space = self.page_size.is_some() || self.keeps_free_space;
        if start == Start::New {
            let space = manages_space.then(|| FileSpaceInfo::new(self.page_size, self.keeps_free_space));
            return open::create(medium, self.format.unwrap_or_default(), &self.user_block, space, setup);
        }
        ensure!(!manages_space, InvalidInput, "`pages` and `keep_free_space` are for new files only");
        ensure!(self.user_block.is_empty(), InvalidInput, "an existing file keeps the user block that it has");
        open::edit(medium, setup)
    }
}
