//! An open HDF5 file, and the options with which it is opened.

mod locator;
pub(crate) mod options;
pub(crate) mod other_files;
mod prefixes;
pub(crate) mod readers;
mod session;
pub(crate) mod settings;

use std::fmt;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use array_core::internal::{Context, Input, error, has_our_writer, owned};
use array_core::{Limits, Reference, Result, Source};
use h5_format::message::{FileSpaceInfo, MessageFlags, MessageType};
use h5_format::{Address, free_space};

use crate::OpenOptions;
use crate::objects::{Container, Group, Node, Object, Region, with_given_sources};
use crate::store::{Place, Store};
use crate::structure::{find_superblock, is_marked_open};

/// An open HDF5 file. It dereferences to its root [`Group`].
///
/// This and all other handles are cheap to clone, can be used from many threads at once, and keep the file open.
/// They hold no lock unless [asked to](OpenOptions::locking). If a writer changes the file, a dataset keeps its shape
/// until it is [refreshed](crate::Dataset::refresh), and all else is read as it is by then.
///
/// ```
/// use h5_read::{File, ReadArray};
///
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let file = File::open("climate.h5")?;
/// let latitudes = file.dataset("coordinates/latitude")?.read::<f64>()?;
/// assert_eq!(latitudes.len(), 36);
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone)]
pub struct File(Group);

impl File {
    /// Opens a file with the default [`OpenOptions`].
    ///
    /// ```
    /// use h5_read::{ErrorKind, File};
    ///
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// assert!(File::open("climate.h5")?.contains("surface")?);
    /// assert_eq!(File::open("missing.h5").unwrap_err().kind(), ErrorKind::NotFound);
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// If it cannot be opened, is not HDF5, is truncated, or libhdf5 has locked it for writing.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::options().open(path)
    }

    /// The default options, to change and to open a file or any [`Source`] with.
    pub fn options() -> OpenOptions {
        OpenOptions::default()
    }

    /// Whether `source` has HDF5's signature, at its start or after a user block.
    ///
    /// # Errors
    /// If the source fails.
    pub fn is_hdf5(source: impl Source + 'static) -> Result<bool> {
        let resources = Self::options().session_for(None).resources.clone();
        Ok(find_superblock(&Store::new(Input::new(source)?, resources))?.is_some())
    }

    /// Runs `reads` so that virtual datasets take their sources from `files`, and not from what is stored at the paths of
    /// those. With a writer's view among them, they show its changes before a flush. It holds for this thread.
    pub fn with_sources<T>(files: &[Self], reads: impl FnOnce() -> T) -> T {
        with_given_sources(files.iter().map(|file| file.container()), reads)
    }

    fn of(container: Arc<Container>) -> Self {
        Self(Group(Node::root(container)))
    }

    /// The path or name under which it was opened.
    pub fn filename(&self) -> &str {
        &self.container().opening().name
    }

    /// The [limits](OpenOptions::limits) with which it was opened.
    pub fn limits(&self) -> &Limits {
        self.store().limits()
    }

    /// Its size in bytes, with all its [`parts`](Self::parts).
    pub fn size(&self) -> u64 {
        self.store().size()
    }

    /// The files over which libhdf5's family, split or multi driver has spread it; none if it is in one piece. Byte
    /// ranges in such a file are HDF5's addresses, and not offsets in one of its parts.
    ///
    /// Open the part that has the superblock. The others count as [other files](crate::OtherFiles), so a [`Source`]
    /// cannot lead to them. A part that is missing or too short is an error that names it.
    ///
    /// The members of a family, such as `run_000.h5`, are found by counting up a zero in the name: the last one that
    /// leads to a second member. Pieces from libhdf5 1.6 or `split -d` record no driver, and are joined if their sizes
    /// add up to exactly what the superblock states.
    ///
    /// A split or multi file, such as `run-m.h5` or `run-s.h5`, records the names of its parts. With superblock 2 or 3
    /// that record is in an object header, so the part with the headers must be the superblock's own, or have libhdf5's
    /// default name and address.
    pub fn parts(&self) -> Vec<&Path> {
        self.store().parts().iter().map(|part| &*part.path).collect()
    }

    /// The version of its superblock, from 0 to 3. HDF5 1.8 introduced version 2, and 1.10 version 3.
    pub fn superblock_version(&self) -> u8 {
        self.container().superblock().version
    }

    /// Whether a writer has it open, or had when it crashed. What that writer has not flushed may be missing or fail.
    pub fn is_marked_open(&self) -> bool {
        is_marked_open(self.container().superblock())
    }

    /// Whether one of our writers has it open just now, where the system can tell. They set no mark in the file.
    pub fn has_writer(&self) -> bool {
        self.container().state().and_then(|state| state.file()).is_some_and(has_our_writer)
    }

    /// The size of the user block, which comes before the HDF5 data; usually zero.
    pub fn user_block_size(&self) -> u64 {
        self.store().base()
    }

    /// The bytes of the user block, such as MATLAB's header.
    ///
    /// # Errors
    /// If reading fails.
    pub fn user_block(&self) -> Result<Vec<u8>> {
        self.store().input().read(0, self.user_block_size()).and_then(owned).context(|| self.filename())
    }

    /// The byte ranges that the file records as free, in order. Only files that were written with persistent
    /// free-space management record any.
    ///
    /// # Errors
    /// If those records are damaged.
    pub fn free_space(&self) -> Result<Vec<Range<u64>>> {
        let Some(extension) = self.container().extension() else { return Ok(Vec::new()) };
        let store = self.store();
        let kind = MessageType::FILE_SPACE_INFO;
        // A writer that did not know these records may have used their space.
        if extension.all(kind).any(|frame| frame.flags.contains(MessageFlags::WAS_UNKNOWN)) {
            return Ok(Vec::new());
        }
        let info = extension.decode(store, kind, FileSpaceInfo::decode);
        let mut sections = Vec::new();
        for manager in info.context(|| self.filename())?.into_iter().flat_map(|info| info.managers).flatten() {
            sections.extend(free_sections(store, manager).context(|| self.filename())?);
        }
        sections.sort_unstable_by_key(|section| section.start);
        Ok(sections)
    }

    /// Opens the object that a reference from this file points to: for a region its dataset, and for an attribute its
    /// owner.
    ///
    /// A reference to an object that no link leads to is followed too. `verify` reports it, since a removed object
    /// cannot be told from one that never had a name.
    ///
    /// ```
    /// use h5_read::{ReadArray, Reference};
    ///
    /// # let mut out = h5_write::Writer::in_memory();
    /// # let raw = out.dataset("raw").write([3, 1, 2])?;
    /// # let source = out.reference(&raw)?;
    /// # out.set_attr("/", "source", source)?;
    /// # let file = h5_read::File::options().open_source(h5_read::MemorySource::new(out.into_bytes()?), "run.h5")?;
    /// let source: Reference = file.attr("source")?.read_scalar()?;
    /// assert_eq!(file.dereference(&source)?.path(), "/raw");
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the reference is null or was read from another file, or its target is gone or in a file that may not be opened.
    pub fn dereference(&self, reference: &Reference) -> Result<Object> {
        self.container().dereference(reference)
    }

    /// The part of a dataset that a region reference from this file points to.
    ///
    /// # Errors
    /// As for [`dereference`](Self::dereference), and if it is another kind of reference.
    pub fn region(&self, reference: &Reference) -> Result<Region> {
        let selection = reference.referent().and_then(|referent| referent.region.as_deref());
        let selection = selection.ok_or_else(|| error!(InvalidInput, "the reference is not to a region"))?;
        Region::new(self.dereference(reference)?.into_dataset()?, selection)
    }
}

fn free_sections(store: &Store, manager: Address) -> Result<Vec<Range<u64>>> {
    let size = free_space::Header::size(store.sizes()) as u64;
    let header = store.decode(Place("free-space manager", manager), size, |d| {
        free_space::Header::decode(d, free_space::Client::File)
    })?;
    let list = match header.sections {
        Some(list) if header.section_count > 0 => list,
        _ => return Ok(Vec::new()),
    };
    let sections = store.decode(Place("list of free sections", list), header.sections_size, |d| {
        header.decode_sections(d.rest(), manager, store.sizes())
    })?;
    let in_file = |address: u64| address.saturating_add(store.base());
    Ok(sections.into_iter().map(|section| in_file(section.start)..in_file(section.end)).collect())
}

impl Node {
    /// The file that it is in, which after an external link is not the one that you opened.
    pub fn file(&self) -> File {
        File::of(self.container().clone())
    }
}

impl Deref for File {
    type Target = Group;

    fn deref(&self) -> &Group {
        &self.0
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("File").field(&self.filename()).finish()
    }
}
