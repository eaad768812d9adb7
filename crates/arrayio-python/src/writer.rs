//! The one writer of a file, which all its openings and all threads share.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, TryLockError};
use std::{mem, process};

use arrayio::h5::{self, Format};
use arrayio::{Error, ErrorKind, Result};
use pyo3::PyTypeInfo;
use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;

use crate::calls::{Threads, invalid};
use crate::node::Node;
use crate::opening::{Opening, Reading, Target};
use crate::origin::Origin;
use crate::signals::with_handlers_deferred;
use crate::turns::{Turn, Turns};
use crate::{exit, fork};

/// The attributes of the package's `Creation`.
#[derive(FromPyObject)]
struct Writing {
    /// The least version of the superblock.
    format: Option<u8>,
    userblock_size: usize,
    track_order: bool,
    track_times: bool,
    alignment: (u64, u64),
    meta_block_size: u64,
    page_size: Option<u64>,
    keeps_free_space: bool,
}

/// The turns of one file's threads, in the process that opened it.
pub struct WriterTurns {
    turns: Turns,
    generation: usize,
}

impl WriterTurns {
    /// `None` in a forked child, where the holder may be gone, and the writer refuses every call anyway.
    pub fn take(&self, py: Python<'_>) -> Option<Turn<'_>> {
        (self.generation == fork::generation()).then(|| self.turns.take(py))
    }

    pub fn end(&self) {
        if self.generation == fork::generation() {
            self.turns.end();
        }
    }
}

pub struct SharedWriter {
    /// `None` once it is finished. Only the thread whose turn it is locks this.
    writer: Mutex<Option<h5::Writer>>,
    pub turns: Arc<WriterTurns>,
    threads: Threads,
    root: h5::Handle,
    openings: AtomicUsize,
    is_finished: AtomicBool,
    process: u32,
}

impl SharedWriter {
    /// Waits for its turn, and runs `call` as [`Threads::run`] does.
    pub fn run<E: PyTypeInfo, T: Send>(
        &self,
        py: Python<'_>,
        call: impl FnOnce(&mut h5::Writer) -> Result<T> + Send,
    ) -> PyResult<T> {
        let _turn = self.turns.take(py);
        self.threads.run::<E, _>(py, || {
            self.locked(|writer| call(writer.as_mut().ok_or_else(|| invalid("the file is closed"))?))
        })
    }

    fn locked<T>(&self, call: impl FnOnce(&mut Option<h5::Writer>) -> Result<T>) -> Result<T> {
        let refuse = |reason| Err(Error::new(ErrorKind::Io, reason));
        if self.process != process::id() {
            return refuse("a file that is open for writing cannot be used after a fork; open it with mode \"r\"");
        }
        match self.writer.try_lock() {
            Ok(mut writer) => with_handlers_deferred(|| call(&mut writer)),
            Err(TryLockError::WouldBlock) => refuse("the file cannot be used from within its own file-like object"),
            Err(TryLockError::Poisoned(_)) => refuse("the writer has failed; the last flush is intact"),
        }
    }

    /// Flushes, and finishes the file unless it has other openings.
    pub fn close_one(&self, py: Python<'_>) -> PyResult<()> {
        match self.openings.fetch_sub(1, Ordering::AcqRel) {
            1 => self.finish(py),
            _ => self.flush(py),
        }
    }

    pub fn forget_one(&self) {
        self.openings.fetch_sub(1, Ordering::AcqRel);
    }

    /// Whether there is nothing to flush or finish. A forked child leaves the file to its parent.
    fn is_done(&self) -> bool {
        self.is_finished.load(Ordering::Acquire) || self.process != process::id()
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        let _turn = self.turns.take(py);
        if self.is_done() { Ok(()) } else { self.run::<PyOSError, _>(py, h5::Writer::flush) }
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        let _turn = self.turns.take(py);
        if self.is_done() { Ok(()) } else { self.threads.run::<PyOSError, _>(py, || self.finish_in_turn()) }
    }

    fn finish_in_turn(&self) -> Result<()> {
        self.locked(|writer| {
            self.is_finished.store(true, Ordering::Release);
            writer.take().map_or(Ok(()), h5::Writer::finish)
        })
    }

    /// For a file that the program has not closed, so that there is no call to raise an error from.
    fn finish_unasked(&self, py: Python<'_>) {
        if let Err(error) = self.finish(py) {
            exit::fail();
            error.write_unraisable(py, None);
        }
    }
}

impl Drop for SharedWriter {
    fn drop(&mut self) {
        if self.process != process::id() {
            mem::forget(self.writer.get_mut().unwrap_or_else(PoisonError::into_inner).take());
        } else if !self.is_done() && Python::try_attach(|py| self.finish_unasked(py)).is_none() {
            // The interpreter is in its last steps.
            if let Err(error) = self.finish_in_turn() {
                exit::fail();
                eprintln!("arrayio: {error}");
            }
        }
    }
}

#[pyclass(frozen, weakref, module = "arrayio._native")]
pub struct Writer(Arc<SharedWriter>);

#[pymethods]
impl Writer {
    /// `mode` is `w`, `x`, `r+`, or for a file that was missing or empty `a`. A file at a path exists when this returns.
    #[new]
    fn open(py: Python<'_>, origin: Origin, mode: &str, reading: Reading, writing: Writing) -> PyResult<Self> {
        let mut options = h5::Writer::options()
            .in_place(true)
            .reading(reading.options())
            .locking(reading.locking())
            .chunk_cache(reading.cache_bytes())
            .user_block(vec![0; writing.userblock_size])
            .track_order(writing.track_order)
            .track_times(writing.track_times)
            .alignment(writing.alignment.0, writing.alignment.1)
            .metadata_block(writing.meta_block_size)
            .keep_free_space(writing.keeps_free_space)
            // The `sync` of a file-like object is its `flush`, which is always wanted.
            .sync(reading.sync || matches!(origin, Origin::Object(_)));
        options = writing.page_size.into_iter().fold(options, h5::WriteOptions::pages);
        options = match writing.format {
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
            writer.flush().map(|()| writer)
        })?;
        Ok(Self(Arc::new(SharedWriter {
            root: writer.root(),
            writer: Mutex::new(Some(writer)),
            turns: Arc::new(WriterTurns { turns: Turns::default(), generation: fork::generation() }),
            threads,
            openings: AtomicUsize::new(0),
            is_finished: AtomicBool::new(false),
            process: process::id(),
        })))
    }

    /// The root group in a new opening. `state` is the package's, and is kept until that is closed.
    fn root(&self, state: Py<PyAny>) -> PyResult<Node> {
        self.0.openings.fetch_add(1, Ordering::AcqRel);
        Opening::root(Target::Write(self.0.clone(), self.0.root.clone()), self.0.threads, state)
    }

    #[getter]
    fn is_open(&self) -> bool {
        !self.0.is_done()
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        self.0.flush(py)
    }

    /// A failure is printed, and makes the exit status 1.
    fn finish_at_exit(&self, py: Python<'_>) {
        self.0.finish_unasked(py);
    }

    fn start_swmr(&self, py: Python<'_>) -> PyResult<()> {
        self.0.run::<PyRuntimeError, _>(py, h5::Writer::start_swmr)
    }
}
