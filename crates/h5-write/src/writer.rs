//! The writer's state, and the commit that `flush` and `finish` share.

use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use array_core::Result;
use array_core::internal::{Context, ensure};
use h5_format::Address;
use h5_format::message::BTreeK;
use h5_format::superblock::Superblock;

use crate::dataset::CacheAccount;
use crate::datatype::Types;
use crate::file::{Disk, File, SIZES, encoded};
use crate::location::Place;
use crate::object::{Objects, ROOT};
use crate::scales::Scales;
use crate::{Format, WriteOptions};

/// A new HDF5 file.
///
/// Elements go to the file as they arrive, and the structure follows at [`flush`](Self::flush) or
/// [`finish`](Self::finish). The file gets its name at the first of those; a writer that is dropped before leaves
/// nothing, and one that is dropped later leaves the last flush.
///
/// A mistake in a call is an error that leaves the writer usable. After an I/O error, such as a full disk, every call
/// fails, and the last flush or the file that was to be replaced is intact.
pub struct Writer {
    pub(crate) options: WriteOptions,
    pub(crate) file: File,
    pub(crate) objects: Objects,
    pub(crate) types: Types,
    pub(crate) scales: Scales,
    pub(crate) cache: CacheAccount,
    pub(crate) scratch: [Vec<u8>; 2],
    /// Tells this writer's handles from those of others.
    pub(crate) serial: u64,
    /// For errors.
    name: String,
}

impl Writer {
    /// Starts a file at `path` with the default [options](WriteOptions). Any file there stays until this one replaces
    /// it.
    ///
    /// # Errors
    /// If the folder cannot be written to.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::options().create(path)
    }

    /// The options for a new file, at their defaults.
    pub fn options() -> WriteOptions {
        WriteOptions::default()
    }

    /// Starts a file in memory, which [`into_bytes`](Self::into_bytes) returns.
    pub fn in_memory() -> Self {
        Self::new(Self::options(), Disk::new(Box::new(Vec::new()), 0), String::new())
    }

    pub(crate) fn new(options: WriteOptions, mut disk: Disk, name: String) -> Self {
        static WRITERS: AtomicU64 = AtomicU64::new(0);
        disk.space.reserve_start(superblock(options.format, &disk, Address(0)).len() as u64);
        let mut writer = Self {
            types: Types::new(options.format.generation()),
            options,
            file: File::new(disk),
            objects: Objects::default(),
            scales: Scales::default(),
            cache: CacheAccount::default(),
            scratch: Default::default(),
            serial: WRITERS.fetch_add(1, Ordering::Relaxed),
            name,
        };
        writer.add_group(writer.options.tracks_link_order, writer.options.tracks_attribute_order);
        writer.objects.count_link(ROOT);
        writer
    }

    /// Makes everything so far survive a crash.
    ///
    /// Once this has returned, a kill or a power cut at any later moment leaves a file that libhdf5 opens as it is, and
    /// that holds at least this much. Only elements that are written again later may hold old or new bytes. The cost
    /// is that of what has changed since the last flush, and of up to three syncs.
    ///
    /// # Errors
    /// If a filter or writing fails. The file then holds at least the flush before, and the writer is unusable.
    pub fn flush(&mut self) -> Result<()> {
        self.attempt(Place::Nowhere, |writer| writer.commit().inspect_err(|error| writer.file.disk.fail(error)))
    }

    /// Completes the file.
    ///
    /// This syncs only if there was a flush, or if another file is replaced. To be sure of a new file after a power
    /// cut, flush first.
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
        ensure!(self.file.disk.as_vec().is_some(), InvalidInput, "{} is not in memory; call `finish`", self.name);
        self.file.disk.is_finishing = true;
        self.flush()?;
        Ok(self.file.disk.as_vec().map(std::mem::take).unwrap_or_default())
    }

    fn commit(&mut self) -> Result<()> {
        self.commit_scales()?;
        if self.file.disk.is_finishing {
            self.unpark_chunks()?;
        }
        if !self.objects.has_changes() {
            return Ok(());
        }
        self.file.commit_heap()?;
        let (format, disk) = (self.options.format, &mut self.file.disk);
        let committed = self.objects.commit(format, disk)?;
        disk.commit(superblock(format, disk, self.objects.root_address()))?;
        if !disk.is_finishing {
            self.objects.catch_up(&committed, disk)?;
            disk.sync()?;
            committed.into_iter().for_each(|id| self.note_cache(id));
        }
        Ok(())
    }

    /// Runs a public call, unless writing has failed before.
    pub(crate) fn attempt<T>(&mut self, place: Place<'_>, call: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = self.file.disk.check().context(|| "writing failed earlier").and_then(|()| call(self));
        self.locate_error(result, place)
    }

    pub(crate) fn locate_error<T>(&self, result: Result<T>, place: Place<'_>) -> Result<T> {
        result.context(|| self.describe(place)).context(|| &self.name)
    }
}

/// The status flags stay clear, so that libhdf5 opens the file after a crash without h5clear.
fn superblock(format: Format, disk: &Disk, root: Address) -> Vec<u8> {
    let superblock = Superblock {
        version: format.superblock_version(),
        sizes: SIZES,
        status: 0,
        btree_k: BTreeK::DEFAULT,
        base: disk.base(),
        end_of_file: disk.base() + disk.space.end(),
        extension: None,
        driver_info: None,
        root,
        // A copy of the root's symbol table message could not change in the same write as the message.
        root_table: None,
    };
    encoded(|e| superblock.encode(e))
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("path", &self.name).field("format", &self.options.format).finish_non_exhaustive()
    }
}
