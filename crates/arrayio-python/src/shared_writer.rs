//! The one writer of a file, which all its openings and all threads share.

use std::mem;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, TryLockError};

use arrayio::{Error, ErrorKind, Result, fork_generation, h5};
use pyo3::PyTypeInfo;
use pyo3::exceptions::{PyException, PyOSError};
use pyo3::prelude::*;

use crate::calls::{Threads, invalid};
use crate::exit;
use crate::file_like::FileLike;
use crate::raised::Raised;
use crate::signals::with_handlers_deferred;
use crate::turns::{Turn, Turns};

/// The turns of one file's threads, in the process that opened it.
pub struct WriterTurns {
    turns: Turns,
    generation: usize,
}

impl WriterTurns {
    fn is_inherited(&self) -> bool {
        self.generation != fork_generation()
    }

    /// `None` in a forked child, where the holder may be gone, and the writer refuses every call anyway.
    pub fn take(&self, py: Python<'_>) -> Option<Turn<'_>> {
        if self.is_inherited() { None } else { Some(self.turns.take(py)) }
    }

    pub fn end(&self) {
        if !self.is_inherited() {
            self.turns.end();
        }
    }
}

pub struct SharedWriter {
    /// `None` once it is finished. Only the thread whose turn it is locks this.
    writer: Mutex<Option<h5::Writer>>,
    pub turns: Arc<WriterTurns>,
    pub threads: Threads,
    pub root: h5::Handle,
    openings: AtomicUsize,
    is_finished: AtomicBool,
    raised: Arc<Raised>,
    /// Whether the storage has failed since the last flush.
    has_failed: AtomicBool,
    /// The file-like object that the program has given, if any.
    pub stream: Option<FileLike>,
}

impl SharedWriter {
    pub fn new(writer: h5::Writer, threads: Threads, raised: Arc<Raised>, stream: Option<FileLike>) -> Self {
        Self {
            root: writer.root(),
            writer: Mutex::new(Some(writer)),
            turns: Arc::new(WriterTurns { turns: Turns::default(), generation: fork_generation() }),
            threads,
            openings: AtomicUsize::new(0),
            is_finished: AtomicBool::new(false),
            raised,
            has_failed: AtomicBool::new(false),
            stream,
        }
    }

    /// Waits for its turn, and runs `call` as [`Threads::run`] does. An interrupt from a file-like object is raised
    /// even if it came too late to stop `call`.
    pub fn run<E: PyTypeInfo, T: Send>(
        &self,
        py: Python<'_>,
        call: impl FnOnce(&mut h5::Writer) -> Result<T> + Send,
    ) -> PyResult<T> {
        let _turn = self.turns.take(py);
        let result = self.threads.run::<E, _>(py, || {
            self.locked(|writer| {
                let writer = writer.as_mut().ok_or_else(|| invalid("the file is closed"))?;
                let result = call(writer);
                if result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Io) {
                    self.has_failed.store(true, Ordering::Release);
                }
                if self.raised.is_interrupt() {
                    // The library may have kept it for the next call, which is this one.
                    _ = writer.handle(&self.root);
                }
                result
            })
        });
        if self.turns.is_inherited() {
            return result;
        }
        if self.raised.is_interrupt() {
            return self.raised.take().map_or(result, Err);
        }
        result.inspect_err(|_| drop(self.raised.take()))
    }

    fn locked<T>(&self, call: impl FnOnce(&mut Option<h5::Writer>) -> Result<T>) -> Result<T> {
        let refuse = |reason| Err(Error::new(ErrorKind::Io, reason));
        if self.turns.is_inherited() {
            return refuse("a file that is open for writing cannot be used after a fork; open it with mode \"r\"");
        }
        match self.writer.try_lock() {
            Ok(mut writer) => with_handlers_deferred(|| call(&mut writer)),
            Err(TryLockError::WouldBlock) => refuse("the file cannot be used from within its own file-like object"),
            Err(TryLockError::Poisoned(_)) => refuse("the writer has failed; the last flush is intact"),
        }
    }

    pub fn count_opening(&self) {
        self.openings.fetch_add(1, Ordering::AcqRel);
    }

    /// Finishes the file unless it has other openings. Those keep their changes pending if this one was only to read.
    pub fn close_opening(&self, py: Python<'_>, is_for_reading: bool) -> PyResult<()> {
        match self.openings.fetch_sub(1, Ordering::AcqRel) {
            1 => self.finish(py),
            _ if is_for_reading => Ok(()),
            _ => self.flush_with_retry(py),
        }
    }

    pub fn forget_opening(&self) {
        self.openings.fetch_sub(1, Ordering::AcqRel);
    }

    /// Whether there is nothing to flush or finish. A forked child leaves the file to its parent.
    pub fn is_done(&self) -> bool {
        self.is_finished.load(Ordering::Acquire) || self.turns.is_inherited()
    }

    pub fn flush(&self, py: Python<'_>) -> PyResult<()> {
        let _turn = self.turns.take(py);
        if !self.is_done() {
            self.run::<PyOSError, _>(py, h5::Writer::flush)?;
            self.has_failed.store(false, Ordering::Release);
        }
        Ok(())
    }

    /// Saves the work even after a passing failure, and then raises that.
    fn flush_with_retry(&self, py: Python<'_>) -> PyResult<()> {
        self.flush(py).map_err(|first| match self.flush(py) {
            Err(second) if first.is_instance_of::<PyException>(py) && !second.is_instance_of::<PyException>(py) => {
                second
            }
            _ => first,
        })
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        let _turn = self.turns.take(py);
        if self.is_done() {
            return Ok(());
        }
        // A flush can be repeated and `finish` cannot, but both together are two commits.
        let flushed = if self.has_failed.load(Ordering::Acquire) { self.flush_with_retry(py) } else { Ok(()) };
        self.raised.allow_retry();
        let finished = self.threads.run::<PyOSError, _>(py, || self.finish_in_turn());
        let earlier = if self.raised.is_interrupt() { Ok(()) } else { flushed };
        earlier.and(self.raised.take().map_or(finished, Err))
    }

    fn finish_in_turn(&self) -> Result<()> {
        self.locked(|writer| {
            self.is_finished.store(true, Ordering::Release);
            writer.take().map_or(Ok(()), h5::Writer::finish)?;
            // The library does not sync a new file that was never flushed, so its end may wait in the object's buffer.
            self.stream.as_ref().map_or(Ok(()), |stream| Ok(stream.flush_unless_closed()?))
        })
    }

    /// Drops all changes since the last flush, and ends the writer.
    pub fn discard(&self, py: Python<'_>) -> PyResult<()> {
        let _turn = self.turns.take(py);
        if self.is_done() {
            return Ok(());
        }
        self.is_finished.store(true, Ordering::Release);
        self.threads.run::<PyOSError, _>(py, || self.locked(|writer| Ok(writer.take())).map(drop))
    }

    /// Finishes a file that the program has not closed. There is no call to raise an error from, so it is printed.
    pub fn finish_unasked(&self, py: Python<'_>) {
        if let Err(error) = self.finish(py) {
            exit::fail();
            error.write_unraisable(py, None);
        }
    }
}

impl Drop for SharedWriter {
    fn drop(&mut self) {
        if self.turns.is_inherited() {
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
