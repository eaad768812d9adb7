//! One opening of a file, with the objects that were opened through it. Closing it lets go of them all at once.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrayio::h5::{Handle, Object, path};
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
}

impl Opening {
    pub fn new(root: Target, threads: Threads, state: Py<PyAny>) -> Arc<Self> {
        let mut turns = None;
        if let Target::Write(writer, _) = &root {
            writer.count_opening();
            turns = Some(writer.turns.clone());
        }
        Arc::new(Self { contents: Mutex::new(Some(Contents { root, state, slots: Slab::new() })), threads, turns })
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

    pub fn close(&self, py: Python<'_>) -> PyResult<()> {
        let _turn = self.turn(py);
        let Some(Contents { root, state, slots }) = self.lock().take() else { return Ok(()) };
        drop(slots);
        let closed = if let Target::Write(writer, _) = root { writer.close_opening(py) } else { Ok(()) };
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
