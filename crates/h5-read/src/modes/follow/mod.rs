//! Follows a file that a writer may be changing, by opening new snapshots of it for the reads that were overtaken.
//!
//! libhdf5's SWMR writer leaves torn blocks, which fail their checksums. Ours also moves chunks and gives their space to
//! others, which only its count of changes shows. So elements are read in pieces, each between two of its commits. Where
//! there is no such count, they are read in rounds that confirm each other.

mod chunks;
mod contiguous;
mod dataset;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{io, thread};

use array_core::internal::parallel::lock;
use array_core::internal::{Context, Plan, Target, error, refuse_foreign_writer};
use array_core::{Error, ErrorKind, FileSource, Locking, Result, Source};

use super::salvage::Salvager;
use crate::objects::{
    Container, Dataset, Follow, Mode, Node, Opening, Role, Round, Salvage, at_once, being_written, if_header_is_whole,
    retry,
};
use crate::store::{Monitor, State, Store};
use crate::structure::parts::{self, Search};
use crate::structure::{is_marked_open, read_superblock};

/// A read is attempted as often as by libhdf5's SWMR reader.
const ATTEMPTS: u32 = 100;
/// The pause after each failure is this much longer than the one before. They add up to half a second.
const PAUSE_STEP: Duration = Duration::from_micros(100);

/// After this many rounds that commits have overtaken, the writer is asked to leave a gap.
const ROUNDS_BEFORE_ASKING: u32 = 2;

/// Where the snapshots of one open file come from.
pub(crate) struct Follower {
    monitor: Arc<Monitor>,
    opening: Arc<Opening>,
    salvages: bool,
    /// Whether no lock keeps libhdf5's writer out, so that each snapshot has to look for one.
    looks_for_writer: bool,
    first_len: u64,
    was_marked_open: AtomicBool,
    latest: Mutex<Weak<Container>>,
}

impl Follower {
    /// Opens the first snapshot.
    pub fn open(
        source: Arc<dyn Source>,
        opening: Opening,
        salvages: bool,
        looks_for_writer: bool,
    ) -> Result<Arc<Container>> {
        let first_len = source.len().context(|| &opening.name)?;
        match source.as_file() {
            Some(file) => opening.home.identify(&file.metadata().context(|| &opening.name)?),
            None => opening.home.identify_by_name(&opening.name),
        }
        let follower = Arc::new(Self {
            monitor: Monitor::new(source, !salvages, opening.expects_writer),
            opening: Arc::new(opening),
            salvages,
            looks_for_writer,
            first_len,
            was_marked_open: false.into(),
            latest: Mutex::default(),
        });
        retry(&follower, &at_once, |snapshot| Ok(snapshot.clone())).context(|| &follower.opening.name)
    }

    fn present_state(&self) -> Result<Arc<State>> {
        let state = State::now(&self.monitor)?;
        // This comes after the stamp, so that a writer who starts in between is noticed by its first write.
        if self.looks_for_writer
            && let Some(file) = self.monitor.file()
        {
            refuse_foreign_writer(file)?;
        }
        Ok(state)
    }

    fn open_snapshot(self: &Arc<Self>, state: Arc<State>) -> Result<Arc<Container>> {
        let opening = &self.opening;
        let mut store = Store::of_state(&state, opening.resources.clone());
        let superblock = read_superblock(&mut store)?;
        if is_marked_open(&superblock) {
            self.was_marked_open.store(true, Relaxed);
            state.note_open_mark();
        }
        let locate = &|name: &[u8]| opening.locate(name, Role::Part);
        let search = Search { path: opening.path.as_deref(), locate, tolerates_gaps: self.salvages };
        let store = parts::join(store, &superblock, search)?;
        let salvage = self.salvages.then(|| Box::new(Salvager::new(&superblock)) as Box<dyn Salvage>);
        let mode = Mode::Followed { state, follower: self.clone() };
        let snapshot = Container::open(store, superblock, opening.clone(), mode, salvage)?;
        *lock(&self.latest) = Arc::downgrade(&snapshot);
        Ok(snapshot)
    }

    /// The latest snapshot with its state, if that still holds.
    fn valid_snapshot(&self) -> Option<(Arc<State>, Arc<Container>)> {
        let snapshot = lock(&self.latest).upgrade()?;
        Some((snapshot.state().filter(|state| state.holds())?.clone(), snapshot))
    }

    /// A snapshot that can be read like any file, if the writer has paused.
    fn quiet_snapshot(self: &Arc<Self>) -> Option<Arc<Container>> {
        let open = || self.open_snapshot(self.present_state().ok().filter(|state| !state.is_outdated())?).ok();
        self.valid_snapshot().map(|(_, snapshot)| snapshot).or_else(open)
    }

    fn blame_shrinking(&self, cause: &Error) -> Option<Error> {
        let has_shrunk = self.monitor.len().is_ok_and(|len| len < self.first_len);
        has_shrunk.then(|| error!(Io, "the file shrank while it was open: {cause}"))
    }
}

impl Follow for Follower {
    fn retry(self: Arc<Self>, round: &mut Round) -> Result<()> {
        let mut last_error: Option<Error> = None;
        let mut failures = 0;
        let mut request = None;
        for attempt in 0..ATTEMPTS {
            if attempt >= ROUNDS_BEFORE_ASKING && self.monitor.has_counting_writer() {
                request.get_or_insert_with(|| self.monitor.ask_writer_to_wait());
            }
            let (state, snapshot) = match self.valid_snapshot() {
                Some((state, snapshot)) => (state, Ok(snapshot)),
                None => {
                    let state = self.present_state()?;
                    if state.is_within_change() {
                        pause(failures);
                        failures += 1;
                        continue;
                    }
                    (state.clone(), self.open_snapshot(state).context(|| &self.opening.name))
                }
            };
            let result = snapshot.and_then(|snapshot| round(&snapshot));
            let is_final = match (&last_error, &result) {
                _ if state.vouches_for(&result) => true,
                (_, Ok(is_sure)) => *is_sure,
                // An error such as a missing name is sure once it repeats.
                (Some(before), Err(now)) => {
                    let is_cut_off = now.io_kind() == Some(io::ErrorKind::UnexpectedEof);
                    now.kind() != ErrorKind::Corrupt && !is_cut_off && before.to_string() == now.to_string()
                }
                (None, Err(_)) => false,
            };
            if is_final {
                return result.map(drop).map_err(|error| self.explain(error));
            }
            last_error = result.err();
            if last_error.is_some() {
                pause(failures);
                failures += 1;
            }
        }
        let shrinking = last_error.as_ref().and_then(|cause| self.blame_shrinking(cause));
        Err(shrinking.unwrap_or_else(|| being_written(last_error)))
    }

    #[cold]
    fn explain(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::Corrupt || self.salvages {
            return error;
        }
        // Without SWMR, libhdf5 leaves a file inconsistent between flushes. Only its lock tells of it.
        let is_locked = |path| {
            let opened = FileSource::open_locked(path, Locking::for_hdf5(Locking::BestEffort));
            opened.is_err_and(|error| error.io_kind() == Some(io::ErrorKind::WouldBlock))
        };
        match self.blame_shrinking(&error) {
            Some(shrinking) => shrinking,
            None if self.opening.path.as_deref().is_some_and(is_locked) => being_written(Some(error)),
            None if self.was_marked_open.load(Relaxed) => {
                error!(Corrupt, "the file is being written, or its writer ended without closing it: {error}")
            }
            None => error,
        }
    }

    fn refill(self: Arc<Self>, dataset: &Dataset, plan: &Plan, target: &mut Target) -> Result<()> {
        dataset::refill(&self, dataset, plan, target)
    }

    fn refresh(self: Arc<Self>, dataset: &Dataset) -> Result<Dataset> {
        // The caches of a source that is not watched could hold elements that have been overwritten.
        let is_watched = dataset.container().state().is_some_and(|state| !state.check() || state.is_watched());
        if is_watched && !dataset.is_virtual() && dataset.header().is_as_stored(dataset.store()) {
            return Ok(dataset.clone());
        }
        // The next snapshot has to be a new one, whatever the file's metadata says.
        *lock(&self.latest) = Weak::new();
        retry(&self, &if_header_is_whole, |snapshot| Node::in_snapshot(dataset, snapshot))?
            .into_object()?
            .into_dataset()
    }
}

fn pause(failures: u32) {
    // WebAssembly cannot sleep.
    if cfg!(not(target_family = "wasm")) {
        thread::sleep(PAUSE_STEP * failures);
    }
}
