//! The one writer of a file, which all its openings and all threads share.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::{mem, process};

use arrayio::h5::{self, Format};
use arrayio::{Error, ErrorKind, Result};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use crate::calls::{detached, invalid};
use crate::file_like::FileLike;
use crate::node::Node;
use crate::opening::{Opening, Reading, Target};
use crate::origin::Origin;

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

pub struct SharedWriter {
    /// `None` once it is finished.
    writer: Mutex<Option<h5::Writer>>,
    /// Names the thread that holds the lock, or is zero.
    holder: AtomicUsize,
    openings: AtomicUsize,
    is_finished: AtomicBool,
    process: u32,
}

impl SharedWriter {
    /// It must be called without the GIL, which whoever holds the lock may need.
    pub fn with<T>(&self, call: impl FnOnce(&mut h5::Writer) -> Result<T>) -> Result<T> {
        self.locked(|writer| call(writer.as_mut().ok_or_else(|| invalid("the file is closed"))?))
    }

    fn locked<T>(&self, call: impl FnOnce(&mut Option<h5::Writer>) -> Result<T>) -> Result<T> {
        thread_local!(static MARK: u8 = const { 0 });
        let refuse = |reason| Err(Error::new(ErrorKind::Io, reason));
        let thread = MARK.with(|mark| std::ptr::from_ref(mark).addr());
        if self.process != process::id() {
            return refuse("a file that is open for writing cannot be used after a fork; open it with mode \"r\"");
        } else if self.holder.load(Ordering::Relaxed) == thread && !self.writer.is_poisoned() {
            return refuse("a signal handler or a file-like object cannot use the file in the middle of a call");
        }
        let Ok(mut writer) = self.writer.lock() else {
            return refuse("the writer has failed; the last flush is intact");
        };
        self.holder.store(thread, Ordering::Relaxed);
        let result = call(&mut writer);
        self.holder.store(0, Ordering::Relaxed);
        result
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
        if self.is_done() { Ok(()) } else { detached::<PyOSError, _>(py, || self.with(h5::Writer::flush)) }
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        if self.is_done() {
            return Ok(());
        }
        detached::<PyOSError, _>(py, || {
            self.locked(|writer| {
                self.is_finished.store(true, Ordering::Release);
                writer.take().map_or(Ok(()), h5::Writer::finish)
            })
        })
    }
}

impl Drop for SharedWriter {
    fn drop(&mut self) {
        if !self.is_done() {
            Python::try_attach(|py| self.finish(py).map_err(|error| error.write_unraisable(py, None)));
        } else if self.process != process::id() {
            mem::forget(self.writer.get_mut().unwrap_or_else(PoisonError::into_inner).take());
        }
    }
}

#[pyclass(frozen, weakref, module = "arrayio._native")]
pub struct Writer(Arc<SharedWriter>);

#[pymethods]
impl Writer {
    /// `mode` is `w`, `x` or `r+`. A file at a path exists when this returns.
    #[new]
    fn open(py: Python<'_>, origin: Origin, mode: &str, reading: Reading, writing: Writing) -> PyResult<Self> {
        let mut options = h5::Writer::options()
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
        let writer = detached::<PyOSError, _>(py, || {
            let mut writer = match (origin, mode) {
                (Origin::Path(path), "w") => options.create(path),
                (Origin::Path(path), "x") => options.create_new(path),
                (Origin::Path(path), _) => return options.edit(path),
                (Origin::Object(object), "w" | "x") => return options.create_on(FileLike::new(object)),
                (Origin::Object(object), _) => return options.edit_on(FileLike::new(object)),
                (Origin::Url(..), _) => Err(invalid("a URL can only be read")),
            }?;
            writer.flush().map(|()| writer)
        })?;
        Ok(Self(Arc::new(SharedWriter {
            writer: Mutex::new(Some(writer)),
            holder: AtomicUsize::new(0),
            openings: AtomicUsize::new(0),
            is_finished: AtomicBool::new(false),
            process: process::id(),
        })))
    }

    /// The root group in a new opening. `state` is the package's, and is kept until that is closed.
    fn root(&self, py: Python<'_>, state: Py<PyAny>) -> PyResult<Node> {
        let root = detached::<PyOSError, _>(py, || self.0.with(|writer| Ok(writer.root())))?;
        self.0.openings.fetch_add(1, Ordering::AcqRel);
        Opening::root(Target::Write(self.0.clone(), root), state)
    }

    #[getter]
    fn is_open(&self) -> bool {
        !self.0.is_done()
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        self.0.flush(py)
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        self.0.finish(py)
    }

    fn start_swmr(&self, py: Python<'_>) -> PyResult<()> {
        detached::<pyo3::exceptions::PyRuntimeError, _>(py, || self.0.with(h5::Writer::start_swmr))
    }
}
