//! The public calls, which translate their arguments for the engine and name the place of an error.

mod attributes;
mod builders;
mod dataset_builder;
mod datasets;
mod location;
mod objects;
mod options;
mod repair;
mod workers;

use std::fmt;
use std::path::Path;

use array_core::Result;
use array_core::internal::{Context, ensure};
pub use builders::{DatatypeBuilder, GroupBuilder, ToDatatype};
pub use dataset_builder::{DatasetBuilder, MaxExtent};
use h5_filters::Registry;
pub use location::{Location, Unnamed};
pub use options::WriteOptions;
pub use repair::{RepairOptions, Repairs};

use crate::engine::{Engine, Place};

/// An HDF5 file that is being made or edited.
///
/// All changes between two flushes form one transaction. [`flush`](Self::flush) and [`finish`](Self::finish) commit it,
/// and no other call does except [`start_swmr`](Self::start_swmr). [`rollback`](Self::rollback) discards it, and so
/// does dropping the writer. A new file gets its name at the first commit, so a writer that is dropped earlier leaves
/// nothing.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// let mut out = h5_write::Writer::create("run.h5")?;
/// out.dataset("climate/temperature").shuffle().deflate(4).write([271.5f32, 272.0])?;
/// out.set_attr("climate/temperature", "units", "K")?;
/// out.finish()?;
/// # Ok::<(), h5_write::Error>(())
/// ```
///
/// # Failures
///
/// A call that fails has no effect, and the writer goes on with its earlier work, even after a full disk. Only a large
/// [`assign`](Self::assign) and a [copy](crate::CopyBuilder::create) into an existing group keep a part of their work.
/// Small writes are gathered in memory, so a later call may be the one that reports an error of the storage.
///
/// After some failures, every call but [`rollback`](Self::rollback) fails. One is a failed sync. The others happen
/// while changes are merged into the file's indexes: a read fails, damage shows, or the storage refuses over 128 MiB.
///
/// A change is refused if its object has an unknown message whose flags forbid changes, if it needs a filter that is
/// missing, or if it outgrows a file's narrow addresses or lengths. The last is an
/// [`ErrorKind::Limit`](crate::ErrorKind::Limit). Without its filter, a dataset can still grow and take
/// [`write_chunk`](Self::write_chunk).
///
/// # Memory
///
/// Names, attributes, chunk entries and scattered writes to contiguous elements wait in about 48 MiB of memory, and
/// then go into the file together. Changes to metadata that the last flush needs are held until the next flush, in a
/// nameless file in `TMPDIR` if they grow large. Beside the [chunk cache](WriteOptions::chunk_cache), the writer keeps
/// about 100 bytes for each live handle, and an entry for each hole in the file. A call that overwrites unflushed
/// elements holds their old values until it returns.
///
/// # Time
///
/// A call costs its own data, its object's header, and a descent of the indexes that it touches. Flushed contiguous
/// elements are written twice when they are overwritten. A few changes cost the size of one whole structure:
///
/// - the first change after a flush to a chunk, or to a block of contiguous elements (about 256 KiB in a dataset of
///   1 GiB);
/// - a classic group's first external link, or its names outgrowing their block;
/// - the first change to a chunk of a dataset that libhdf5 allocated whole, without an index;
/// - attaching or detaching a scale, which rewrites the scale's list of users.
pub struct Writer {
    engine: Engine,
    /// Whether links keep their order because the root of an edited file does so.
    inherits_link_order: bool,
    /// For errors.
    name: String,
}

impl Writer {
    /// Starts a file at `path` with the default [options](WriteOptions). Any file there stays until this one
    /// [replaces](crate::OutputFile::create) it.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// let out = h5_write::Writer::create("run.h5")?;
    /// assert!(!std::fs::exists("run.h5")?);
    /// out.finish()?;
    /// assert!(std::fs::exists("run.h5")?);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If it cannot be made, or the file that is to be replaced is protected or has a writer.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::options().create(path)
    }

    /// Opens an existing file for changes, as h5py's `r+` does, with the default [options](WriteOptions). It is locked
    /// against other writers and libhdf5's readers until the writer ends.
    ///
    /// Paths follow soft links. To write behind an external link, open a writer on the file that it leads to.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// # let mut out = h5_write::Writer::create("run.h5")?;
    /// # out.dataset("temperature").write([271.5])?;
    /// # out.finish()?;
    /// let mut out = h5_write::Writer::edit("run.h5")?;
    /// out.set_attr("temperature", "units", "K")?;
    /// out.rename("temperature", "climate/temperature")?;
    /// out.finish()?; // both changes, or after a crash neither
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the file is missing, read-only, locked, damaged or no HDF5, has several parts, or has addresses of over 8
    /// bytes. Also if its version 3 superblock is marked as open, since libhdf5's SWMR writer holds no lock. If that
    /// writer is gone, [`repair`](crate::RepairOptions::repair) removes the mark.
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

    /// The [filters](WriteOptions::filters) that its datasets can use.
    pub fn filters(&self) -> &Registry {
        self.engine.disk().readers().registry()
    }

    /// Whether new groups track creation order because the root of an edited file does, as in a netCDF file, and
    /// [`WriteOptions::track_order`] was not called.
    pub fn inherits_track_order(&self) -> bool {
        self.inherits_link_order
    }

    /// Lets this opening use the file that a link, a mapping or external storage calls `name`, wherever it lies, unless
    /// the options say [`OtherFiles::Never`](h5_read::OtherFiles). It is for names that the program has chosen itself.
    pub fn allow_other_file(&mut self, name: impl AsRef<[u8]>) {
        self.engine.disk().readers().allow_other_file(name.as_ref());
    }

    /// Commits all changes so far, so that they survive a crash.
    ///
    /// After a kill, a power cut or a full disk, libhdf5 1.10.1 or later opens the file without repair, and finds the
    /// whole of one flush: the last that has returned, or the one that was under way. That does not hold for elements
    /// in [external](crate::DatasetBuilder::external) raw files, nor after [`start_swmr`](Self::start_swmr). For a
    /// power cut, it needs [`sync`](WriteOptions::sync), and storage that writes a 512-byte sector whole or not at all.
    /// After a crash within a flush, older readers need a [repair](crate::RepairOptions::repair).
    ///
    /// A flush takes time for what has changed since the last one, and for up to four syncs. It needs some free disk
    /// space, even if it only removes data.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// let mut out = h5_write::Writer::create("run.h5")?;
    /// out.dataset("kept").write([1])?;
    /// out.flush()?;
    /// out.dataset("lost").write([2])?;
    /// drop(out);
    /// let file = h5_write::File::open("run.h5")?;
    /// assert!(file.contains("kept")? && !file.contains("lost")?);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a filter or writing fails. The changes then stay pending, and the flush can be tried again. If it had already
    /// begun to replace the last flush, the next call completes it, even if that call is [`rollback`](Self::rollback).
    pub fn flush(&mut self) -> Result<()> {
        self.attempt(Place::Nowhere, Engine::flush)
    }

    /// Drops all changes since the last flush, and keeps the file and its lock.
    ///
    /// Handles of objects that the last flush has stay valid. All views end. A new file that had no flush is empty again.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// let weights = out.dataset("weights").write([1.0, 2.0])?;
    /// out.flush()?;
    /// out.write_slice(&weights, h5_write::sel![0], 9.0)?;
    /// out.remove("weights")?;
    /// out.rollback()?;
    /// # use h5_write::ReadArray;
    /// assert_eq!(out.view(&weights)?.into_dataset()?.read::<f64>()?[..], [1.0, 2.0]);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a flush has failed halfway, and still cannot be completed.
    pub fn rollback(&mut self) -> Result<()> {
        let result = self.engine.roll_back();
        self.locate_error(result, Place::Nowhere)
    }

    /// Commits for the last time, and closes the file.
    ///
    /// A new file that had no flush is synced only if it replaces another. To be sure of it after a power cut, flush
    /// first.
    ///
    /// Free space at the end of the file is cut off. If this writer has freed an eighth of the file, it first moves the
    /// elements that it wrote at the end into holes, with a second commit. A dataset stays in place if a view was asked
    /// for its `byte_range`, `chunks` or `chunk_at`, and nothing moves if [other processes](Self::adopt) wrote into the
    /// file. The remaining holes are recorded for later edits.
    ///
    /// # Errors
    /// If a filter or writing fails. An edited or flushed file then holds one whole flush, as after a crash. A file
    /// that was to be replaced is intact.
    pub fn finish(mut self) -> Result<()> {
        self.finish_in_place()
    }

    fn finish_in_place(&mut self) -> Result<()> {
        let result = self.engine.finish();
        self.locate_error(result, Place::Nowhere)
    }

    /// Completes a file that is in memory, and returns it.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.dataset("x").write([1, 2, 3])?;
    /// assert!(out.into_bytes()?.starts_with(b"\x89HDF"));
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the writer was made for a path, a filter fails, or memory runs out.
    pub fn into_bytes(mut self) -> Result<Vec<u8>> {
        ensure!(self.engine.disk().is_in_memory(), InvalidInput, "{} is not in memory; call `finish`", self.name);
        self.finish_in_place()?;
        Ok(self.engine.into_bytes())
    }

    /// Flushes, and from now on lets other processes follow the datasets as they grow: h5py's `swmr_mode = True`.
    ///
    /// Each later flush shows appended and overwritten elements to readers that `refresh`, libhdf5's or ours. Other
    /// changes can still be made, but readers have to open the file again to see them, and may fail meanwhile. The file
    /// is never marked as open, so a killed writer leaves no mark to clear.
    ///
    /// The promise of [`flush`](Self::flush) is weaker from now on. A kill leaves each dataset whole, but two datasets
    /// can be from different flushes. A power cut during a flush can damage the file, as with libhdf5.
    ///
    /// Space is no longer freed or zeroed, since a reader may still be using it. So each flush of an incomplete
    /// filtered chunk adds a copy of it to the file. An unfiltered chunk grows in place, and alternates between two
    /// places if it is overwritten.
    ///
    /// ```
    /// use h5_write::{Format, Writer};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// let mut out = Writer::options().format(Format::V1_10).create("live.h5")?;
    /// let log = out.dataset("log").shape([0]).unlimited(0).create::<f64>()?;
    /// out.start_swmr()?;
    /// out.append(&log, 0.5)?;
    /// out.flush()?; // readers that refresh now see it
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the file's format is older than [`Format::V1_10`](crate::Format::V1_10), or the flush fails.
    pub fn start_swmr(&mut self) -> Result<()> {
        self.attempt(Place::Nowhere, Engine::admit_followers)
    }

    /// Checks all that can be reached from the root: no two blocks overlap, none lies in free space, no link count is
    /// too low, and indexes agree with themselves. Returns the bytes that are neither in such a block nor free.
    #[doc(hidden)]
    pub fn audit(&mut self) -> Result<u64> {
        self.attempt(Place::Nowhere, Engine::audit)
    }

    /// Runs a call that may change the file.
    fn attempt<T>(&mut self, place: Place<'_>, call: impl FnOnce(&mut Engine) -> Result<T>) -> Result<T> {
        let result = self.engine.attempt(call);
        self.locate_error(result, place)
    }

    fn locate_error<T>(&self, result: Result<T>, place: Place<'_>) -> Result<T> {
        result.context(|| place).context(|| &self.name)
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer")
            .field("path", &self.name)
            .field("format", &self.engine.defaults().format)
            .finish_non_exhaustive()
    }
}
