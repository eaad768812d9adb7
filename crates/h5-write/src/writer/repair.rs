//! Puts right what a writer leaves in a file when it is killed.

use std::fs;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use array_core::internal::{Context, Home, WriterFile, has_our_writer, is_open_for_writing, write_all_at};
use array_core::{Error, FileSource, Locking, ReadArray, Result, Source};
use h5_format::message::{CacheImage, FileSpaceInfo, MessageType};
use h5_format::superblock::Superblock;
use h5_read::editing::Readers;
use h5_read::{Dataset, Entry, File, Link, OpenOptions};

use super::Writer;
use crate::store::{encoded, first_message};

/// Where nothing else can tell, a file that is marked as open counts as abandoned after this long without a change.
const QUIET_SPAN: Duration = Duration::from_secs(60);
/// The least room for blocks that a killed writer had allocated beyond the file's end, and written only in part.
const MIN_ROOM: u64 = 1 << 20;
/// An upper bound on the bytes that an array of chunks takes for each: an address, a size, a mask and a checksum.
const INDEX_BYTES_PER_CHUNK: u64 = 24;

/// Options for [`repair`](Self::repair).
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::fs::copy("../../fixtures/hdf5/climate.h5", folder.path().join("climate.h5"))?;
/// # std::env::set_current_dir(&folder)?;
/// let done = h5_write::RepairOptions::default().repair("climate.h5")?;
/// if done.cleared_mark {
///     println!("its writer had not closed it");
/// }
/// # Ok::<(), h5_write::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RepairOptions {
    forces: bool,
    reading: OpenOptions,
}

/// What a repair has done. For a sound file, it equals the default.
///
/// ```
/// use h5_write::{RepairOptions, Repairs};
///
/// # let folder = tempfile::tempdir()?;
/// # std::fs::copy("../../fixtures/hdf5/climate.h5", folder.path().join("climate.h5"))?;
/// # std::env::set_current_dir(&folder)?;
/// let was_sound = RepairOptions::default().repair("climate.h5")? == Repairs::default();
/// assert!(was_sound);
/// # Ok::<(), h5_write::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repairs {
    /// The superblock said that a writer had the file open.
    pub cleared_mark: bool,
    /// The old and the new size that the superblock states, if its writer had left that out of date.
    pub moved_end: Option<Range<u64>>,
    /// The file had a cache image, whose blocks are now in their places.
    pub finished_journal: bool,
}

impl RepairOptions {
    /// Whether to repair even if the writer may be alive. If it is, the repair can ruin the file. Default: no.
    pub fn force(self, forces: bool) -> Self {
        Self { forces, ..self }
    }

    /// The limits and filters with which the file is read.
    pub fn reading(self, options: OpenOptions) -> Self {
        Self { reading: options, ..self }
    }

    /// Makes a file whose writer was killed fit for every library again: finishes its journal, clears the mark that
    /// says it is open, and corrects the size that it states. A sound file is only read.
    ///
    /// It mends no damage, such as libhdf5 can leave if it is killed between flushes without SWMR.
    ///
    /// # Errors
    /// If the writer may be alive, and then the [`io_kind`](Error::io_kind) is `WouldBlock`. If the file is no HDF5,
    /// cannot be written, or is too short for its contents.
    pub fn repair(&self, path: impl AsRef<Path>) -> Result<Repairs> {
        let path = path.as_ref();
        self.run(path).context(|| path.display())
    }

    fn run(&self, path: &Path) -> Result<Repairs> {
        let locking = if self.forces { Locking::Off } else { Locking::for_hdf5(Locking::BestEffort) };
        let is_abandoned = self.forces || refuse_known_writer(path, locking)?;
        let found = self.examine(path)?;
        let mut repairs = Repairs::default();
        if found.is_marked() || self.has_stale_end(path, &found)? {
            if !is_abandoned {
                refuse_recent_change(path)?;
            }
            let file = WriterFile::edit(path, locking)?;
            // Another writer can have come and gone before the lock was ours.
            repairs = self.correct_superblock(path, file.file(), self.examine(path)?)?;
        }
        if found.has_journal {
            Writer::options().locking(locking).reading(self.reading.clone()).edit(path)?.finish()?;
            repairs.finished_journal = true;
        }
        Ok(repairs)
    }

    fn examine(&self, path: &Path) -> Result<Unrepaired> {
        let source = FileSource::open(path)?;
        let len = source.len()?;
        let stored = Readers::new(&self.reading, String::new(), None, Home::default()).open(source)?;
        let sizes = stored.superblock().sizes;
        let mut has_journal = false;
        let mut page_size = None;
        if let Some(header) = stored.extension() {
            let image = first_message(header, MessageType::CACHE_IMAGE, sizes, CacheImage::decode)?;
            has_journal = image.is_some_and(|image| image.address.is_some());
            let space = first_message(header, MessageType::FILE_SPACE_INFO, sizes, FileSpaceInfo::decode)?;
            page_size = space.and_then(|space| space.page_size());
        }
        Ok(Unrepaired { superblock: stored.superblock().clone(), base: stored.base(), len, has_journal, page_size })
    }

    fn has_stale_end(&self, path: &Path, found: &Unrepaired) -> Result<bool> {
        if found.is_marked() || found.len <= found.stated_end() {
            return Ok(found.len != found.stated_end());
        }
        // An older format has no mark, and any bytes may follow a sound file. They count only if the file leads to them.
        let faults_within = |len| -> Result<usize> {
            let start = FileStart { source: FileSource::open(path)?, len };
            Ok(self.reading.open_source(start, "").map_or(usize::MAX, |file| count_faults(&file)))
        };
        Ok(faults_within(found.stated_end())? > faults_within(found.len)?)
    }

    fn correct_superblock(&self, path: &Path, file: &fs::File, found: Unrepaired) -> Result<Repairs> {
        let mut repairs = Repairs { cleared_mark: found.is_marked(), ..Repairs::default() };
        let mut end = found.stated_end();
        if self.has_stale_end(path, &found)? {
            end = self.safe_end(path, &found)?;
            repairs.moved_end = Some(found.stated_end()..end);
            // After a crash here, the repair can be repeated.
            file.set_len(end)?;
            file.sync_data()?;
        }
        let superblock = Superblock { status: 0, base: found.base, end_of_file: end, ..found.superblock };
        write_all_at(file, &encoded(superblock.sizes, |e| superblock.encode(e)), found.base)?;
        file.sync_data()?;
        Ok(repairs)
    }

    /// An end that lies beyond all that the writer can have allocated, so that later edits overwrite none of it.
    fn safe_end(&self, path: &Path, found: &Unrepaired) -> Result<u64> {
        let is_short = found.len < found.stated_end();
        let mut room = MIN_ROOM;
        for dataset in datasets(&self.reading.clone().locking(Locking::Off).open(path)?) {
            // Damage elsewhere is no reason to keep the rest from libhdf5.
            room = room.max(dataset.as_ref().map_or(0, index_bytes));
            if is_short {
                dataset.and_then(|dataset| check_is_within_file(&dataset)).context(|| SHORT)?;
            }
        }
        let used = found.len.max(found.stated_end()) - found.base;
        let end = used.saturating_add(room).checked_next_multiple_of(found.page_size.unwrap_or(1));
        let widest = u64::MAX >> 64_u32.saturating_sub(8 * u32::from(found.superblock.sizes.offset)).max(1);
        Ok(found.base + end.filter(|&end| end < widest - found.base.min(widest)).unwrap_or(used))
    }
}

const SHORT: &str = "the file is shorter than it states, and zeros in place of its end would hide a loss";

/// A file before its repair.
struct Unrepaired {
    superblock: Superblock,
    /// The superblock's offset, which differs from the stored one if a user block was added.
    base: u64,
    len: u64,
    has_journal: bool,
    page_size: Option<u64>,
}

impl Unrepaired {
    /// Before version 3 nothing heeds the status, and old libraries leave it set in files that they have closed.
    fn is_marked(&self) -> bool {
        self.superblock.version >= 3 && self.superblock.status != 0
    }

    fn stated_end(&self) -> u64 {
        self.superblock.end_of_file.saturating_sub(self.superblock.base).saturating_add(self.base)
    }
}

/// Fails if the file has a writer, and returns whether it surely has none.
fn refuse_known_writer(path: &Path, locking: Locking) -> Result<bool> {
    let source = FileSource::open_locked(path, locking).map_err(|error| match error.io_kind() {
        Some(io::ErrorKind::WouldBlock) => may_be_alive("it is locked for writing"),
        _ => error,
    })?;
    if source.as_file().is_some_and(has_our_writer) {
        return Err(may_be_alive("it is locked for writing"));
    }
    match source.as_file().and_then(is_open_for_writing) {
        Some(true) => Err(may_be_alive("a process has it open for writing")),
        answer => Ok(answer.is_some()),
    }
}

/// libhdf5 holds no lock in SWMR mode, or if locks are turned off.
fn refuse_recent_change(path: &Path) -> Result<()> {
    let age = path.metadata()?.modified()?.elapsed().unwrap_or_default();
    if age < QUIET_SPAN {
        return Err(may_be_alive(&format!("it was changed {} s ago", age.as_secs())));
    }
    Ok(())
}

fn may_be_alive(sign: &str) -> Error {
    let message = format!("its writer may be alive, since {sign}; RepairOptions::force repairs it all the same");
    io::Error::new(io::ErrorKind::WouldBlock, message).into()
}

/// The first `len` bytes of a file.
struct FileStart {
    source: FileSource,
    len: u64,
}

impl Source for FileStart {
    fn len(&self) -> io::Result<u64> {
        Ok(self.len)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.source.read_at(buffer, offset)
    }
}

/// The file's own datasets, and an error for each object that cannot be opened or whose attributes cannot be listed.
fn datasets(file: &File) -> impl Iterator<Item = Result<Dataset>> {
    let open = |entry: Entry| {
        if !matches!(entry.link(), Link::Hard(_)) {
            return Ok(None);
        }
        let object = entry.open()?;
        object.attrs()?;
        Ok(object.into_dataset().ok())
    };
    file.walk().filter_map(move |entry| entry.and_then(open).transpose())
}

fn count_faults(file: &File) -> usize {
    let checks = datasets(file).map(|dataset| check_is_within_file(&dataset?));
    checks.chain([file.attrs().map(drop)]).filter(Result::is_err).count()
}

/// libhdf5 allocates the whole index of a dataset that cannot grow without bound, and writes only the pages in use.
fn index_bytes(dataset: &Dataset) -> u64 {
    let Some(chunk) = dataset.chunk_shape() else { return 0 };
    let counts = dataset
        .max_shape()
        .into_iter()
        .zip(chunk)
        .map(|(most, &size)| most.map_or(0, |most| most.div_ceil(size.max(1))));
    counts.fold(INDEX_BYTES_PER_CHUNK, u64::saturating_mul)
}

fn check_is_within_file(dataset: &Dataset) -> Result<()> {
    if dataset.dtype().has_pointers() {
        return dataset.verify();
    }
    // Both fail for bytes beyond the end, and neither needs the dataset's filters.
    dataset.byte_range()?;
    dataset.for_each_chunk(|_| std::ops::ControlFlow::Continue(()))
}
