//! Tells readers when one of our writers changes bytes that they may be reading.
//!
//! The writer keeps a count, as a sequence lock does. It is odd while bytes are being replaced, so what was read
//! between two looks at the same even count is valid. The count is the length of a [lock](super::mark) beyond the end
//! of any file. So it changes no byte of the file, and it ends with a writer that is killed.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::mark;

/// How long one commit waits for readers. It only helps them to finish, and they notice if it was too short.
const LONGEST_WAIT: Duration = Duration::from_millis(5);
const WAIT_STEP: Duration = Duration::from_micros(50);
/// The steps in which file systems store times, from the finest to the coarsest.
const TIME_STEPS: [Duration; 4] =
    [Duration::from_nanos(1), Duration::from_micros(1), Duration::from_millis(10), Duration::from_secs(2)];

/// A writer's count of changes, as a reader sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChangeCount(u64);

impl ChangeCount {
    /// `None` if the file has no writer that counts.
    pub fn of(file: &File) -> Option<Self> {
        mark::count(file).map(Self)
    }

    /// Whether bytes are being replaced just now.
    pub fn is_within_change(self) -> bool {
        self.0 % 2 == 1
    }
}

/// Asks the file's writer to put its next commit off for a moment, or withdraws that request.
pub fn ask_writer_to_wait(file: &File, asks: bool) {
    mark::set_waiting(file, asks);
}

/// The writer's side of a [`ChangeCount`].
#[derive(Debug)]
pub(super) struct Counter {
    first: u64,
    count: u64,
    modified_at_start: Option<SystemTime>,
}

impl Counter {
    /// `None` if the system has no such locks.
    pub fn start(file: &File) -> Option<Self> {
        // The start is random, so that a reader does not take the next writer for this one.
        let first = 2 * (1 + RandomState::new().hash_one(()) % (mark::MAX_COUNT / 4));
        mark::set_count(file, first).ok()?;
        Some(Self { first, count: first, modified_at_start: modified(file) })
    }

    pub fn set_changing(&mut self, file: &File, is_changing: bool) {
        if ChangeCount(self.count).is_within_change() != is_changing {
            self.count += 1;
            // Without its count, readers still have the time of modification. An old count would mislead them.
            if mark::set_count(file, self.count).is_err() {
                mark::clear_count(file);
            }
        }
    }

    pub fn wait_for_readers(&self, file: &File) {
        let start = Instant::now();
        while mark::has_waiting_reader(file) && start.elapsed() < LONGEST_WAIT {
            thread::sleep(WAIT_STEP);
        }
    }

    pub fn end(self, file: &File) {
        if let Some(before) = self.modified_at_start
            && self.count != self.first
        {
            date_after(file, before);
        }
        mark::clear_count(file);
    }
}

/// A writer can come and go within one tick of the clock that dates files. A reader that never saw its count learns
/// of it only from a later time of modification.
fn date_after(file: &File, before: SystemTime) {
    // A time that is further ahead than the coarsest step was not the clock's, so it will not come back.
    let is_hidden = || {
        let lag = modified(file).and_then(|now| before.duration_since(now).ok());
        lag.is_some_and(|lag| lag <= TIME_STEPS[TIME_STEPS.len() - 1])
    };
    for step in TIME_STEPS {
        if !is_hidden() || file.set_modified(before + step).is_err() {
            return;
        }
    }
}

fn modified(file: &File) -> Option<SystemTime> {
    file.metadata().and_then(|metadata| metadata.modified()).ok()
}
