//! One opening of a file, with the objects that were opened through it. Closing it lets go of them all at once.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrayio::FileSource;
use arrayio::h5::{self, Handle, Locking, Object, OtherFiles};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use slab::Slab;

use crate::calls::Threads;
use crate::node::{Node, NodeKind};
use crate::origin::Origin;
use crate::turns::Turn;
use crate::writer::{SharedWriter, WriterTurns};

/// What h5py's own cache is given is for each dataset, so it can only make ours, which is for all, larger.
const LEAST_CHUNK_CACHE: usize = 36 << 20;

/// The attributes of the package's `Access`.
#[derive(FromPyObject)]
pub struct Reading {
    other_files: Rule,
    locking: u8,
    swmr: bool,
    pub sync: bool,
    cache_bytes: usize,
}

impl Reading {
    pub fn options(&self) -> h5::OpenOptions {
        // Programs for h5py expect fill values for a source that is missing.
        let options = h5::File::options().other_files(self.other_files.to_library()).fill_missing(true);
        let options = if self.locking() == Locking::Off { options.locking(Locking::Off) } else { options };
        options.chunk_cache(self.cache_bytes())
    }

    pub fn locking(&self) -> Locking {
        match self.locking {
            0 => Locking::Off,
            1 => Locking::BestEffort,
            _ => Locking::Required,
        }
    }

    pub fn cache_bytes(&self) -> usize {
        self.cache_bytes.max(LEAST_CHUNK_CACHE)
    }
}

/// `other_files`: all or none, a folder, or `None` for the file's own.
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
            Self::Folder(folder) => folder.clone().map_or(OtherFiles::InOwnFolder, OtherFiles::InFolder),
        }
    }
}

/// The root group of a file that is only read. `state` is the package's, and is kept until the file is closed.
#[pyfunction]
pub fn open_reader(py: Python<'_>, origin: Origin, reading: Reading, state: Py<PyAny>) -> PyResult<Node> {
    let locking = if matches!(origin, Origin::Path(_)) { reading.locking() } else { Locking::Off };
    let options = reading.options().locking(locking).swmr(reading.swmr);
    let threads = origin.threads();
    let file = threads.run::<PyOSError, _>(py, || {
        origin.open(|path| options.open(path), |source, name| options.open_source(source, name))
    })?;
    Opening::root(Target::Read(Object::Group(h5::Group::clone(&file))), threads, state)
}

#[pyfunction]
pub fn is_hdf5(py: Python<'_>, path: PathBuf) -> PyResult<bool> {
    Threads::All.run::<PyOSError, _>(py, || h5::File::is_hdf5(FileSource::open(path)?))
}

#[pyfunction]
pub fn locate(py: Python<'_>, holder: Option<PathBuf>, name: &[u8], rule: Rule) -> PyResult<Option<PathBuf>> {
    Threads::All.run::<PyOSError, _>(py, || rule.to_library().locate(holder.as_deref(), name))
}

#[derive(Clone)]
pub enum Target {
    Read(Object),
    Write(Arc<SharedWriter>, Handle),
}

pub struct Slot {
    pub target: Target,
    /// For an object that is being written, while it is known. The reader keeps track of its own.
    pub path: Option<Vec<u8>>,
}

pub struct Contents {
    pub root: Target,
    pub state: Py<PyAny>,
    pub slots: Slab<Slot>,
}

pub struct Opening {
    /// `None` once it is closed. The lock is never held during I/O or a call into Python, which dropping an object can be.
    contents: Mutex<Option<Contents>>,
    pub threads: Threads,
    /// If the file is being written. They outlast the file, since a turn can span its closing.
    pub turns: Option<Arc<WriterTurns>>,
}

impl Opening {
    pub fn root(root: Target, threads: Threads, state: Py<PyAny>) -> PyResult<Node> {
        let turns = if let Target::Write(writer, _) = &root { Some(writer.turns.clone()) } else { None };
        let contents = Mutex::new(Some(Contents { root: root.clone(), state, slots: Slab::new() }));
        let opening = Arc::new(Self { contents, threads, turns });
        Node::new(&opening, Slot { target: root, path: Some(b"/".into()) }, NodeKind::Group)
    }

    pub fn lock(&self) -> MutexGuard<'_, Option<Contents>> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps other threads from a file that is being written, so that a call of several steps is atomic.
    pub fn turn(&self, py: Python<'_>) -> Option<Turn<'_>> {
        self.turns.as_ref()?.take(py)
    }

    /// Tells the objects at and below `old` their new path, or that they have to look for one.
    pub fn rename(&self, old: &[u8], new: Option<&[u8]>) {
        for (_, slot) in self.lock().iter_mut().flat_map(|contents| &mut contents.slots) {
            if let Some(rest @ ([] | [b'/', ..])) = slot.path.as_ref().and_then(|path| path.strip_prefix(old)) {
                slot.path = new.map(|new| [new, rest].concat());
            }
        }
    }

    pub fn close(&self, py: Python<'_>) -> PyResult<()> {
        let _turn = self.turn(py);
        let Some(Contents { root, state, slots }) = self.lock().take() else { return Ok(()) };
        drop(slots);
        let closed = if let Target::Write(writer, _) = root { writer.close_one(py) } else { Ok(()) };
        drop(state);
        closed
    }
}

impl Drop for Opening {
    fn drop(&mut self) {
        if let Some(Contents { root: Target::Write(writer, _), .. }) = &*self.lock() {
            writer.forget_one();
        }
    }
}
