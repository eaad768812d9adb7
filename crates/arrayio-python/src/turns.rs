//! A lock that lets threads take turns, and that its holder may take again.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use pyo3::Python;

use crate::fork::without_gil;

#[derive(Default)]
pub struct Turns {
    state: Mutex<State>,
    is_free: Condvar,
}

#[derive(Default)]
struct State {
    holder: usize,
    /// How often the holder has taken it. Zero if it is free.
    depth: usize,
    waiting: usize,
}

/// Ends a turn when it is dropped.
#[must_use]
pub struct Turn<'a> {
    turns: &'a Turns,
    /// Whether this thread had the turn already.
    pub is_nested: bool,
}

/// A number for the current thread.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

impl Turns {
    /// Lets go of the GIL if it has to wait, since the holder may need that.
    pub fn take(&self, py: Python<'_>) -> Turn<'_> {
        let mut state = self.state();
        if state.is_open_to_me() {
            return self.enter(&mut state);
        }
        drop(state);
        without_gil(py, || self.take_detached())
    }

    /// For a thread that does not have the GIL.
    pub fn take_detached(&self) -> Turn<'_> {
        let mut state = self.state();
        state.waiting += 1;
        state = self.is_free.wait_while(state, |state| !state.is_open_to_me()).unwrap_or_else(PoisonError::into_inner);
        state.waiting -= 1;
        self.enter(&mut state)
    }

    /// Ends a turn whose [`Turn`] was forgotten. It does nothing on another thread.
    pub fn end(&self) {
        let mut state = self.state();
        if state.depth > 0 && state.holder == this_thread() {
            state.depth -= 1;
            if state.depth == 0 && state.waiting > 0 {
                self.is_free.notify_one();
            }
        }
    }

    fn enter(&self, state: &mut State) -> Turn<'_> {
        state.holder = this_thread();
        state.depth += 1;
        Turn { turns: self, is_nested: state.depth > 1 }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn is_open_to_me(&self) -> bool {
        self.depth == 0 || self.holder == this_thread()
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.turns.end();
    }
}
