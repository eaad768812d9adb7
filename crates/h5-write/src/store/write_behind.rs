//! One write that another thread makes while the writer gathers the next.
//!
//! Writes to one file take its lock in the kernel, so more threads would only wait. Whoever needs the outcome makes the
//! write if no thread has begun it.

use std::io;
use std::sync::{Arc, Mutex};

use array_core::fork_generation;
use array_core::internal::BulkWriter;
use array_core::internal::parallel::{self, lock};

/// A write that has been started. Once this is dropped, nothing of it reaches the file any more.
pub struct WriteBehind {
    pub offset: u64,
    bytes: Arc<Vec<u8>>,
    /// Whoever writes holds the lock meanwhile.
    state: Arc<Mutex<State>>,
    generation: usize,
}

enum State {
    Waiting { file: BulkWriter, offset: u64, bytes: Arc<Vec<u8>> },
    Done(io::Result<()>),
}

impl State {
    fn write_unless_done(&mut self) {
        if let Self::Waiting { file, offset, bytes } = self {
            *self = Self::Done(file.write_at(bytes, *offset));
        }
    }

    /// A write that still waits is called off.
    fn take_outcome(&mut self) -> io::Result<()> {
        match std::mem::replace(self, Self::Done(Ok(()))) {
            Self::Done(outcome) => outcome,
            Self::Waiting { .. } => Ok(()),
        }
    }
}

impl WriteBehind {
    pub fn start(file: BulkWriter, offset: u64, bytes: Vec<u8>) -> Self {
        let bytes = Arc::new(bytes);
        let state = Arc::new(Mutex::new(State::Waiting { file, offset, bytes: bytes.clone() }));
        let shared = state.clone();
        parallel::spawn(move || lock(&shared).write_unless_done());
        Self { offset, bytes, state, generation: fork_generation() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Waits for the write, or makes it here if no thread has taken it up. Gives the bytes back, with the outcome.
    pub fn finish(mut self) -> (Vec<u8>, io::Result<()>) {
        let outcome = if self.is_inherited() {
            Err(io::Error::other("the process was forked during a write"))
        } else {
            let mut state = lock(&self.state);
            state.write_unless_done();
            state.take_outcome()
        };
        (Arc::unwrap_or_clone(std::mem::take(&mut self.bytes)), outcome)
    }

    /// A forked child lacks the thread that may hold the lock.
    fn is_inherited(&self) -> bool {
        self.generation != fork_generation()
    }
}

impl Drop for WriteBehind {
    fn drop(&mut self) {
        if !self.is_inherited() {
            _ = lock(&self.state).take_outcome();
        }
    }
}
