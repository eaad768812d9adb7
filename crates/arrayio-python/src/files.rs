//! Opens HDF5 files for reading and for writing, with the package's options.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use arrayio::FileSource;
use arrayio::h5::{self, Format, Locking, Object, OtherFiles};
use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;

use crate::calls::{Threads, invalid};
use crate::file_like::FileLike;
use crate::node::{Node, SourceWriter};
use crate::opening::{Opening, Target};
use crate::origin::Origin;
use crate::raised::Raised;
use crate::shared_writer::SharedWriter;

/// h5py's `rdcc_nbytes` is the cache of each dataset, while all datasets share ours. So it can only make ours larger.
const LEAST_CHUNK_CACHE: usize = 36 << 20;

/// The attributes of the package's `Access`.
#[derive(FromPyObject)]
pub struct Access {
    other_files: Rule,
    locking: u8,
    swmr: bool,
    sync: Option<bool>,
    cache_bytes: usize,
    location: Option<PathBuf>,
}

impl Access {
    fn options(&self) -> h5::OpenOptions {
        // Programs for h5py expect fill values for a source that is missing.
        let options = h5::File::options().other_files(self.other_files.to_library()).fill_missing(true);
        let options = if self.locking() == Locking::Off { options.locking(Locking::Off) } else { options };
        let options = if let Some(path) = &self.location { options.located_at(path) } else { options };
        options.chunk_cache(self.cache_bytes())
    }

    fn locking(&self) -> Locking {
        match self.locking {
            0 => Locking::Off,
            1 => Locking::BestEffort,
            _ => Locking::Required,
        }
    }

    fn cache_bytes(&self) -> usize {
        self.cache_bytes.max(LEAST_CHUNK_CACHE)
    }
}

/// `other_files`: all or none, a folder, or `None` for the default.
#[derive(FromPyObject)]
pub enum Rule {
    All(bool),
    Folder(Option<PathBuf>),
}

impl Rule {
    fn to_library(&self) -> OtherFiles {
        match self {
            Self::All(true) => OtherFiles::Anywhere,
            Self::All(false) => OtherFiles::Never,
            Self::Folder(folder) => folder.clone().map_or_else(OtherFiles::from_environment, OtherFiles::InFolder),
        }
    }
}

/// The root group of a file that is only read. `state` is the package's, and is kept until the file is closed.
#[pyfunction]
pub fn open_reader(py: Python<'_>, origin: Origin, access: Access, state: Py<PyAny>) -> PyResult<Node> {
    let locking = if matches!(origin, Origin::Path(_)) { access.locking() } else { Locking::Off };
    let options = access.options().locking(locking).swmr(access.swmr);
    let threads = origin.threads();
    let file = threads.run::<PyOSError, _>(py, || {
        origin.open(|path| options.open(path), |source, name| options.open_source(source, name))
    })?;
    Node::root_of(&Opening::new(Target::Read(Object::Group(h5::Group::clone(&file))), threads, state, true))
}

#[pyfunction]
pub fn is_hdf5(py: Python<'_>, path: PathBuf) -> PyResult<bool> {
    Threads::All.run::<PyOSError, _>(py, || h5::File::is_hdf5(FileSource::open(path)?))
}

#[pyfunction]
pub fn locate(py: Python<'_>, holder: Option<PathBuf>, name: &[u8], rule: Rule) -> PyResult<Option<PathBuf>> {
    Threads::All.run::<PyOSError, _>(py, || rule.to_library().locate(holder.as_deref(), name))
}

/// The attributes of the package's `Creation`.
#[derive(FromPyObject)]
struct Creation {
    /// The least version of the superblock.
    format: Option<u8>,
    userblock_size: usize,
    track_order: bool,
    track_times: bool,
    alignment: (u64, u64),
    meta_block_size: u64,
    page_size: Option<u64>,
    keeps_free_space: bool,
    /// Whether a new file gets its name only at its first flush.
    appears_whole: bool,
}

#[pyclass(frozen, weakref, module = "arrayio._native")]
pub struct Writer {
    shared: Arc<SharedWriter>,
    openings: Mutex<Vec<Weak<Opening>>>,
    #[pyo3(get)]
    is_synced: bool,
}

impl Writer {
    /// Only calls that hold the GIL take this lock.
    fn openings(&self) -> MutexGuard<'_, Vec<Weak<Opening>>> {
        self.openings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Writer {
    /// `mode` is `w`, `x`, `r+`, or for a file that was missing or empty `a`. A file at a path exists when this returns,
    /// unless it `appears_whole`. `stream` is the program's own file-like object, which `origin` may only wrap.
    #[new]
    fn open(
        py: Python<'_>,
        mut origin: Origin,
        stream: Option<Bound<'_, PyAny>>,
        mode: &str,
        access: Access,
        creation: Creation,
    ) -> PyResult<Self> {
        let mut options = h5::Writer::options()
            .in_place(!creation.appears_whole)
            .spare_open_file(true)
            .reading(access.options())
            .locking(access.locking())
            .chunk_cache(access.cache_bytes())
            .user_block(vec![0; creation.userblock_size])
            .track_order(creation.track_order)
            .track_times(creation.track_times)
            .alignment(creation.alignment.0, creation.alignment.1)
            .metadata_block(creation.meta_block_size)
            .keep_free_space(creation.keeps_free_space);
        options = match (&origin, access.sync) {
            // The `sync` of a file-like object is its `flush`, which is always wanted.
            (Origin::Object(_), _) => options.sync(true),
            (_, Some(sync)) => options.sync(sync),
            (_, None) if mode == "r+" || creation.appears_whole => options,
            // A power cut cannot cost a new file anything that it held before.
            (_, None) => options.sync(false),
        };
        let is_synced = options.is_synced();
        let raised = Arc::new(Raised::default());
        if let Origin::Object(object) = &mut origin {
            object.raised = Some(raised.clone());
        }
        if let Some(size) = creation.page_size {
            options = options.pages(size);
        }
        options = match creation.format {
            None => options,
            Some(0) => options.format(Format::Classic),
            Some(2) => options.format(Format::V1_8),
            Some(_) => options.format(Format::V1_10),
        };
        let threads = origin.threads();
        let writer = threads.run::<PyOSError, _>(py, || {
            let mut writer = match (origin, mode) {
                (Origin::Path(path), "w") => options.create(path),
                (Origin::Path(path), "x") => options.create_new(path),
                (Origin::Path(path), "a") => options.edit_or_create(path),
                (Origin::Path(path), _) => return options.edit(path),
                (Origin::Object(object), "r+") => return options.name(object.name()).edit_on(object),
                (Origin::Object(object), _) => return options.name(object.name()).create_on(object),
                (Origin::Url(..), _) => Err(invalid("a URL can only be read")),
            }?;
            if creation.appears_whole { Ok(writer) } else { writer.flush().map(|()| writer) }
        })?;
        let stream = stream.as_ref().map(FileLike::new).transpose()?;
        let shared = Arc::new(SharedWriter::new(writer, threads, raised, stream));
        // This raises an interrupt that the opening has outlasted.
        shared.run::<PyOSError, _>(py, |_| Ok(()))?;
        Ok(Self { shared, openings: Mutex::default(), is_synced })
    }

    /// The root group in a new opening. `state` is the package's, and is kept until that is closed.
    fn root(&self, state: Py<PyAny>, is_for_reading: bool) -> PyResult<Node> {
        let root = Target::Write(self.shared.clone(), self.shared.root.clone());
        let opening = Opening::new(root, self.shared.threads, state, is_for_reading);
        self.openings().retain(|opening| opening.strong_count() > 0);
        self.openings().push(Arc::downgrade(&opening));
        Node::root_of(&opening)
    }

    #[getter]
    fn is_open(&self) -> bool {
        !self.shared.is_done()
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        self.shared.flush(py)
    }

    fn as_source(&self) -> SourceWriter {
        SourceWriter(Arc::downgrade(&self.shared))
    }

    fn rollback(&self, py: Python<'_>) -> PyResult<()> {
        let _turn = self.shared.turns.take(py);
        let openings: Vec<_> = self.openings().iter().filter_map(Weak::upgrade).collect();
        self.shared.run::<PyOSError, _>(py, |writer| {
            writer.rollback()?;
            openings.iter().for_each(|opening| opening.notice_rollback(writer));
            Ok(())
        })
    }

    /// Ends the writer without a flush.
    fn discard(&self, py: Python<'_>) -> PyResult<()> {
        self.shared.discard(py)
    }

    /// A failure is printed, and makes the exit status 1.
    fn finish_at_exit(&self, py: Python<'_>) {
        self.shared.finish_unasked(py);
    }

    fn start_swmr(&self, py: Python<'_>) -> PyResult<()> {
        self.shared.run::<PyRuntimeError, _>(py, h5::Writer::start_swmr)
    }
}
