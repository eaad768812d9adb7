//! One opening of a file, with the objects that were opened through it. Closing it lets go of them all at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrayio::ErrorKind;
use arrayio::h5::{Handle, Object, Writer, path};
use pyo3::prelude::*;
use slab::Slab;

use crate::calls::Threads;
use crate::shared_writer::{SharedWriter, WriterTurns};
use crate::turns::Turn;

#[derive(Clone)]
pub enum Target {
    Read(Object),
    Write(Arc<SharedWriter>, Handle),
}

pub struct Slot {
    pub target: Target,
    /// The object's path, if it is known. A writer's handles have none, so this follows renames.
    pub path: Option<Vec<u8>>,
    /// Whether a rollback has taken the object away.
    pub is_gone: bool,
}

impl Slot {
    pub fn new(target: Target, path: Option<Vec<u8>>) -> Self {
        Self { target, path, is_gone: false }
    }

    /// What a rollback can make untrue.
    fn naming(&self) -> Option<(Handle, Option<Vec<u8>>)> {
        let Target::Write(_, handle) = &self.target else { return None };
        Some((handle.clone(), self.path.clone()))
    }
}

pub struct Contents {
    pub root: Target,
    /// What the package knows of the opening.
    pub state: Py<PyAny>,
    pub slots: Slab<Slot>,
}

pub struct Opening {
    /// `None` once it is closed. The lock is never held during I/O or a call into Python, which dropping an object can be.
    contents: Mutex<Option<Contents>>,
    pub threads: Threads,
    /// `None` unless the file is being written. The turns outlast the file, since one can span its closing.
    pub turns: Option<Arc<WriterTurns>>,
    /// Whether it is being written to a file-like object.
    pub has_stream: bool,
    is_for_reading: bool,
}

impl Opening {
    pub fn new(root: Target, threads: Threads, state: Py<PyAny>, is_for_reading: bool) -> Arc<Self> {
        let mut turns = None;
        if let Target::Write(writer, _) = &root {
            writer.count_opening();
            turns = Some(writer.turns.clone());
        }
        let has_stream = matches!(&root, Target::Write(writer, _) if writer.stream.is_some());
        let contents = Mutex::new(Some(Contents { root, state, slots: Slab::new() }));
        Arc::new(Self { contents, threads, turns, has_stream, is_for_reading })
    }

    pub fn closed() -> Arc<Self> {
        let contents = Mutex::new(None);
        Arc::new(Self { contents, threads: Threads::All, turns: None, has_stream: false, is_for_reading: true })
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
            if let Some(rest) = slot.path.as_ref().and_then(|own| path::below(own, old)) {
                slot.path = new.map(|new| path::join(new, rest));
            }
        }
    }

    /// Follows a rollback: marks the objects that are gone, and drops the paths that no longer lead to theirs.
    pub fn notice_rollback(&self, writer: &mut Writer) {
        let namings: Vec<_> =
            self.lock().iter().flat_map(|contents| &contents.slots).filter_map(|(_, slot)| slot.naming()).collect();
        let mut outcomes = HashMap::new();
        for (handle, path) in namings {
            let is_gone = writer.handle(&handle).is_err_and(|error| error.kind() == ErrorKind::NotFound);
            let keeps_path = path.as_ref().is_some_and(|path| writer.handle(path).is_ok_and(|found| found == handle));
            outcomes.insert((handle, path), (is_gone, keeps_path));
        }
        for (_, slot) in self.lock().iter_mut().flat_map(|contents| &mut contents.slots) {
            let Some(&(is_gone, keeps_path)) = slot.naming().and_then(|naming| outcomes.get(&naming)) else { continue };
            slot.is_gone |= is_gone;
            if !keeps_path {
                slot.path = None;
            }
        }
    }

    pub fn close(&self, py: Python<'_>) -> PyResult<()> {
        let _turn = self.turn(py);
        let Some(Contents { root, state, slots }) = self.lock().take() else { return Ok(()) };
        drop(slots);
        let closed =
            if let Target::Write(writer, _) = root { writer.close_opening(py, self.is_for_reading) } else { Ok(()) };
        drop(state);
        closed
    }
}

impl Drop for Opening {
    fn drop(&mut self) {
        if let Some(Contents { root: Target::Write(writer, _), .. }) = &*self.lock() {
            writer.forget_opening();
        }
    }
}
