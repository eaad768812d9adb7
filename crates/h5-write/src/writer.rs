//! The writer's state, and the commit that `flush` and `finish` share.

use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use array_core::Result;
use array_core::internal::{Context, ensure};

use h5_filters::Registry;

use crate::audit::reachable_blocks;
use crate::dataset::CacheAccount;
use crate::datatype::Types;
use crate::file::File;
use crate::location::Place;
use crate::object::{Found, Links, Objects, ROOT, Staging, Tracking};
use crate::scales::Scales;
use crate::staging::Removals;
use crate::{Format, WriteOptions};

/// An HDF5 file that is being made or edited.
///
/// Elements go to the file as they arrive, and the structure follows at [`flush`](Self::flush) or
/// [`finish`](Self::finish), wholly or not at all. A new file gets its name at the first of those. A writer that is
/// dropped leaves the last flush: for a new file without one that is nothing, and for an edited file the state that it
/// was opened in, but for plain elements that were overwritten.
///
/// A mistake in a call is an error that leaves the writer usable. After an I/O error, such as a full disk, every call
/// fails, and the last flush or the file that was to be replaced is intact.
pub struct Writer {
    /// For new objects.
    pub(crate) format: Format,
    pub(crate) tracking: Tracking,
    /// Whether links keep their order because the root of an edited file does so. Copied groups then follow it too.
    pub(crate) inherits_link_order: bool,
    pub(crate) file: File,
    pub(crate) objects: Objects,
    pub(crate) types: Types,
    pub(crate) scales: Scales,
    pub(crate) cache: CacheAccount,
    pub(crate) removals: Removals,
    pub(crate) scratch: [Vec<u8>; 2],
    /// Whether anything was staged since the last flush.
    pub(crate) has_unflushed_changes: bool,
    has_flushed: bool,
    /// Tells this writer's handles from those of others.
    pub(crate) serial: u64,
    /// For errors.
    name: String,
}

impl Writer {
    /// Starts a file at `path` with the default [options](WriteOptions). Any file there stays until this one
    /// [replaces](crate::OutputFile::create) it.
    ///
    /// # Errors
    /// If it cannot be made, or the file that is to be replaced is protected or has a writer.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::options().create(path)
    }

    /// Opens an existing file for changes, as h5py's `r+` does, with the default [options](WriteOptions). It is locked
    /// against other writers and libhdf5's readers until the writer ends.
    ///
    /// ```no_run
    /// let mut out = h5_write::Writer::edit("run.h5")?;
    /// out.set_attr("temperature", "units", "K")?;
    /// out.rename("temperature", "climate/temperature")?;
    /// out.finish()?; // both changes, or after a crash neither
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the file is missing, read-only, locked, damaged or no HDF5.
    pub fn edit(path: impl AsRef<Path>) -> Result<Self> {
        Self::options().edit(path)
    }

    /// The options, at their defaults.
    pub fn options() -> WriteOptions {
        WriteOptions::default()
    }

    /// Starts a file in memory, which [`into_bytes`](Self::into_bytes) returns.
    pub fn in_memory() -> Self {
        Self::options().in_memory().expect("only a user block can be refused")
    }

    /// The path or the [name](WriteOptions::name) by which errors call the file.
    pub fn filename(&self) -> &str {
        &self.name
    }

    /// The [filters](WriteOptions::filters) that it has to choose from.
    pub fn filters(&self) -> &Registry {
        self.file.disk.readers.registry()
    }

    /// Whether new groups track creation order because the root of an edited file does, as in a netCDF file, and
    /// [`WriteOptions::track_order`] was not called.
    pub fn inherits_track_order(&self) -> bool {
        self.inherits_link_order
    }

    /// Two bytes of address allow 64 KiB, which a new heap collection for each edit would soon use up. So small a file is
    /// quick to search for those that it has.
    fn find_heap_room_if_scarce(&mut self) -> Result<()> {
        if self.file.disk.sizes().offset > 2 {
            return Ok(());
        }
        let (_, collections) = reachable_blocks(&mut self.file).unwrap_or_default();
        collections.into_iter().try_for_each(|address| self.file.heap.use_room_in(address, &self.file.disk))
    }

    pub(crate) fn new(file: File, options: &WriteOptions, name: String) -> Result<Self> {
        static WRITERS: AtomicU64 = AtomicU64::new(0);
        let disk = &file.disk;
        let format = options.format.unwrap_or(Format::of_superblock(disk.superblock.version));
        let root = disk.superblock.root;
        let stored_root = disk.has_root().then(|| disk.snapshot()?.header(root)).transpose()?;
        // netCDF refuses to append to a file in which one object does not track the order.
        let tracks_links = stored_root.as_ref().map_or(Ok(false), |root| Links::tracks_order(root, disk))?;
        let tracks_attributes = stored_root.as_ref().is_some_and(|root| root.prefix.format.tracks_attribute_order());
        let mut writer = Self {
            format,
            tracking: Tracking {
                link_order: options.tracks_link_order.unwrap_or(tracks_links),
                attribute_order: options.tracks_attribute_order.unwrap_or(tracks_attributes),
                times: options.tracks_times,
            },
            inherits_link_order: tracks_links && options.tracks_link_order.is_none(),
            types: Types::new(format.generation(), disk.sizes()),
            file,
            objects: Objects::default(),
            scales: Scales::default(),
            cache: CacheAccount::default(),
            removals: Removals::default(),
            scratch: Default::default(),
            has_unflushed_changes: false,
            has_flushed: false,
            serial: WRITERS.fetch_add(1, Ordering::Relaxed),
            name,
        };
        if stored_root.is_some() {
            writer.objects.open(Found::Stored(root), &mut writer.file.disk);
            writer.find_heap_room_if_scarce()?;
        } else {
            writer.add_group(writer.tracking);
            writer.objects.count_link(ROOT, &mut writer.file.disk)?;
        }
        writer.make_handle(ROOT, Place::Path { base: None, path: b"/" });
        Ok(writer)
    }

    /// Makes everything so far survive a crash.
    ///
    /// After a kill or a power cut at any moment, libhdf5 opens the file as it is, and finds the whole of one flush:
    /// the last that has returned, or the one that was under way. Only plain elements that were overwritten since may
    /// hold old or new bytes. The cost is that of what has changed since the last flush, and of up to four syncs.
    ///
    /// # Errors
    /// If a filter or writing fails. The file then holds the flush before or this one, and the writer is unusable.
    pub fn flush(&mut self) -> Result<()> {
        self.attempt(Place::Nowhere, |writer| writer.commit().inspect_err(|error| writer.file.disk.fail(error)))
    }

    /// Flushes for the last time, and gives back the free space at the end of the file.
    ///
    /// A new file that had no flush is synced only if it replaces another. To be sure of it after a power cut, flush
    /// first.
    ///
    /// # Errors
    /// If a filter or writing fails. The last flush, or the file that was to be replaced, is then intact.
    pub fn finish(mut self) -> Result<()> {
        self.file.disk.is_finishing = true;
        self.flush()
    }

    /// Completes a file that is in memory, and returns it.
    ///
    /// # Errors
    /// If the writer was made for a path, a filter fails, or memory runs out.
    pub fn into_bytes(mut self) -> Result<Vec<u8>> {
        ensure!(self.file.disk.is_in_memory(), InvalidInput, "{} is not in memory; call `finish`", self.name);
        self.file.disk.is_finishing = true;
        self.flush()?;
        Ok(self.file.disk.take_bytes())
    }

    /// Flushes, and from now on lets other processes follow the datasets as they grow: h5py's `swmr_mode = True`.
    ///
    /// Each later flush shows appended and overwritten elements to readers that `refresh`, libhdf5's or ours. Other
    /// changes can still be made, but readers have to open the file again to see them, and may fail meanwhile. No space
    /// is used twice, and a crash during a flush can tear a block, as in libhdf5. The file is never marked as open, so
    /// it needs no `h5clear`.
    ///
    /// # Errors
    /// If the file's format is older than [`Format::V1_10`], or the flush fails.
    pub fn start_swmr(&mut self) -> Result<()> {
        self.attempt(Place::Nowhere, |writer| {
            let is_recent = writer.file.disk.superblock.version >= 3 && writer.format >= Format::V1_10;
            ensure!(is_recent, Unsupported, "only a file in the format of HDF5 1.10 can be followed");
            writer
                .commit()
                .and_then(|()| writer.file.disk.admit_followers())
                .inspect_err(|error| writer.file.disk.fail(error))
        })
    }

    fn commit(&mut self) -> Result<()> {
        self.unpark_chunks()?;
        self.stage(Staging::Flush)?;
        let File { journal, disk, unsynced_external, .. } = &mut self.file;
        // A file that was only looked at stays as it is.
        if std::mem::take(&mut self.has_unflushed_changes) || (disk.is_finishing && self.has_flushed) {
            journal.sync_other_files(std::mem::take(unsynced_external))?;
            journal.commit(disk)?;
            self.has_flushed = true;
        }
        if disk.is_finishing { journal.close(disk) } else { Ok(()) }
    }

    /// Runs a public call, unless writing has failed before.
    pub(crate) fn attempt<T>(&mut self, place: Place<'_>, call: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = self.file.disk.check().context(|| "writing failed earlier").and_then(|()| call(self));
        let result = result.and_then(|value| self.stage_if_due().map(|()| value));
        self.locate_error(result, place)
    }

    pub(crate) fn locate_error<T>(&self, result: Result<T>, place: Place<'_>) -> Result<T> {
        result.context(|| place).context(|| &self.name)
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("path", &self.name).field("format", &self.format).finish_non_exhaustive()
    }
}
