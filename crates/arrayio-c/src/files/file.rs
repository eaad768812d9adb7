//! An open file. All its openings in this process share it, so that it has one writer.

use std::mem;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use arrayio::h5::{self, Format, Handle, Object, Writer};
use arrayio::{Result, fork_generation};

use super::facts::{Known, Memo};
use crate::c::Image;
use crate::failure::{ensure, error, fail_late};
use crate::properties::Properties;

pub enum Home {
    /// The path is absolute.
    Disk(PathBuf),
    Memory(Image),
}

pub struct File {
    pub mode: Mode,
    pub home: Home,
    /// Tells it from all other files of this process.
    pub number: u64,
    /// The list with which this process has made it. Before the first flush, no view shows its strategy for space.
    pub made_with: OnceLock<Properties>,
    /// Counts the changes, so that listings know when they are out of date.
    revision: AtomicU64,
    generation: usize,
    format: OnceLock<Format>,
    /// Whatever has to outlast the finishing of the file.
    pub(super) guard: Option<Box<dyn Send + Sync>>,
}

pub enum Mode {
    Read(h5::File),
    /// `None` once it is finished.
    Write(Box<Mutex<Option<Writing>>>),
}

impl From<Writer> for Mode {
    fn from(writer: Writer) -> Self {
        Self::Write(Box::new(Mutex::new(Some(Writing { views: Memo::default(), known: Known::default(), writer }))))
    }
}

pub struct Writing {
    /// The views that were taken since the last change.
    views: Memo<Handle, Object>,
    pub known: Known,
    pub writer: Writer,
}

impl Writing {
    pub fn view(&mut self, handle: &Handle) -> Result<&Object> {
        if !self.views.0.contains_key(handle) {
            self.views.insert(handle.clone(), self.writer.view(handle)?);
        }
        Ok(&self.views.0[handle])
    }
}

impl File {
    pub(super) fn new(mode: Mode, home: Home) -> Self {
        static FILES: AtomicU64 = AtomicU64::new(1);
        let number = FILES.fetch_add(1, Ordering::Relaxed);
        Self {
            mode,
            home,
            number,
            made_with: OnceLock::new(),
            revision: AtomicU64::new(0),
            generation: fork_generation(),
            format: OnceLock::new(),
            guard: None,
        }
    }

    pub fn is_writable(&self) -> bool {
        matches!(self.mode, Mode::Write(_))
    }

    /// Whether it is being written by the parent of this process.
    pub fn is_inherited(&self) -> bool {
        self.is_writable() && self.generation != fork_generation()
    }

    pub fn revision(&self) -> u64 {
        self.revision.load(Ordering::Acquire)
    }

    fn lock(&self) -> Result<MutexGuard<'_, Option<Writing>>> {
        let Mode::Write(writing) = &self.mode else {
            return Err(error!(InvalidInput, "the file was opened only for reading (no write intent on file)"));
        };
        ensure!(!self.is_inherited(), Io, "a file that is open for writing cannot be used after a fork");
        writing.lock().map_err(|_| error!(Io, "the writer has failed; the last flush is intact"))
    }

    /// Runs a call of the writer that changes nothing.
    pub fn inspect<T>(&self, call: impl FnOnce(&mut Writing) -> Result<T>) -> Result<T> {
        call(self.lock()?.as_mut().ok_or_else(|| error!(InvalidInput, "the file is closed"))?)
    }

    /// Runs a change that leaves what is known true, or keeps it up.
    pub fn amend<T>(&self, change: impl FnOnce(&mut Writer, &mut Known) -> Result<T>) -> Result<T> {
        self.inspect(|writing| {
            writing.views.0.clear();
            self.revision.fetch_add(1, Ordering::AcqRel);
            change(&mut writing.writer, &mut writing.known)
        })
    }

    /// Runs any change.
    pub fn edit<T>(&self, change: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        self.amend(|writer, known| {
            *known = Known::default();
            change(writer)
        })
    }

    /// The format of new objects.
    pub fn format(&self) -> Result<Format> {
        if let Some(&format) = self.format.get() {
            return Ok(format);
        }
        let version = self.inspect(|writing| Ok(writing.view(&writing.writer.root())?.file().superblock_version()))?;
        Ok(*self.format.get_or_init(|| Format::of_superblock(version)))
    }

    fn is_own_writer(&self) -> bool {
        self.is_writable() && !self.is_inherited()
    }

    pub fn flush(&self) -> Result<()> {
        if self.is_own_writer() { self.amend(|writer, _| writer.flush()) } else { Ok(()) }
    }

    pub fn finish(&self) -> Result<()> {
        if !self.is_own_writer() {
            return Ok(());
        }
        let Some(Writing { views, known, writer }) = self.lock()?.take() else { return Ok(()) };
        drop((views, known));
        writer.finish()
    }
}

impl Drop for File {
    fn drop(&mut self) {
        if let Err(error) = self.finish() {
            fail_late(error);
        }
        // A forked child leaves the file and its lock to the parent.
        if self.is_inherited()
            && let Mode::Write(writing) = &mut self.mode
        {
            mem::forget(writing.get_mut().unwrap_or_else(PoisonError::into_inner).take());
        }
    }
}
