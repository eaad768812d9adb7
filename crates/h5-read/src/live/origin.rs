//! Where the views of one open file come from, and the repetition of a read on them.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{io, thread};

use array_core::internal::parallel::lock;
use array_core::internal::{Context, Home, Locking, error};
use array_core::{Error, ErrorKind, FileSource, Result, Source};

use super::{IsSure, State, at_once};
use crate::container::Container;
use crate::options::Session;

/// As many as libhdf5's SWMR reader makes.
const ATTEMPTS: u32 = 100;
/// The pause after each failure is this much longer than the one before. They add up to half a second.
const PAUSE_STEP: Duration = Duration::from_micros(100);

pub(crate) struct Origin {
    pub source: Arc<dyn Source>,
    pub name: String,
    /// Absolute.
    pub path: Option<PathBuf>,
    pub session: Arc<Session>,
    pub home: Home,
    first_len: u64,
    /// Whether anything has pointed to a writer: the option, a mark, or a change.
    pub(super) has_writer: AtomicBool,
    pub(super) is_marked_open: AtomicBool,
    latest: Mutex<Weak<Container>>,
}

impl Origin {
    /// Opens the first view.
    pub fn open(
        source: Arc<dyn Source>,
        name: String,
        path: Option<&Path>,
        session: Arc<Session>,
    ) -> Result<Arc<Container>> {
        let first_len = source.len().context(|| &name)?;
        let has_writer = session.options.swmr.into();
        let path = path.map(Path::to_path_buf);
        let is_marked_open = false.into();
        let latest = Mutex::default();
        let home = Home::new(false);
        match source.as_file() {
            Some(file) => home.identify(&file.metadata().context(|| &name)?),
            None => home.identify_by_name(&name),
        }
        let origin =
            Arc::new(Self { source, name, path, session, home, first_len, has_writer, is_marked_open, latest });
        origin.repeat(&at_once, &mut |view| Ok(view.clone())).context(|| &origin.name)
    }

    pub fn has_writer(&self) -> bool {
        self.has_writer.load(Relaxed)
    }

    /// Runs `read` on one view after another, until the state of one holds or the result is sure anyway.
    pub fn repeat<T>(
        self: &Arc<Self>,
        is_sure: IsSure<T>,
        read: &mut dyn FnMut(&Arc<Container>) -> Result<T>,
    ) -> Result<T> {
        let (mut before, mut failures): (Option<Result<T>>, u32) = (None, 0);
        for _ in 0..ATTEMPTS {
            let (state, view) = match self.view_that_holds() {
                Some((state, view)) => (state, Ok(view)),
                None => State::now(self).map(|state| (state.clone(), self.open_view(state)))?,
            };
            let result = view.and_then(|view| read(&view));
            let is_final = match (&before, &result) {
                _ if state.vouches_for(&result) => true,
                (before, Ok(now)) => is_sure(before.as_ref().and_then(|before| before.as_ref().ok()), now),
                // Such as a name that is missing.
                (Some(Err(before)), Err(now)) => {
                    now.kind() != ErrorKind::Corrupt && before.to_string() == now.to_string()
                }
                _ => false,
            };
            if is_final {
                return result.map_err(|error| self.explain(error));
            }
            if result.is_err() {
                pause(failures);
                failures += 1;
            }
            before = Some(result);
        }
        let cause = before.and_then(Result::err);
        Err(cause.as_ref().and_then(|cause| self.blame_shrinking(cause)).unwrap_or_else(|| being_written(cause)))
    }

    /// A view that can be read like any file, if the writer has paused.
    pub fn quiet_view(self: &Arc<Self>) -> Option<Arc<Container>> {
        let open = || self.open_view(State::now(self).ok().filter(|state| !state.is_outdated())?).ok();
        self.view_that_holds().map(|(_, view)| view).or_else(open)
    }

    /// Makes the next read open a new view, whatever the file's metadata says.
    pub fn forget_views(&self) {
        *lock(&self.latest) = Weak::new();
    }

    fn view_that_holds(&self) -> Option<(Arc<State>, Arc<Container>)> {
        let view = lock(&self.latest).upgrade()?;
        Some((view.store.state.clone().filter(|state| state.holds())?, view))
    }

    fn open_view(&self, state: Arc<State>) -> Result<Arc<Container>> {
        Container::open(state).inspect(|view| *lock(&self.latest) = Arc::downgrade(view))
    }

    /// Says so if a writer is, or may be, the reason why the file seems corrupt.
    #[cold]
    pub(super) fn explain(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::Corrupt || self.session.options.salvage {
            return error;
        }
        // Without SWMR, libhdf5 leaves a file inconsistent between flushes. Only its lock tells of it.
        let lock =
            self.path.as_deref().map(|path| FileSource::open_locked(path, Locking::for_hdf5(Locking::BestEffort)));
        match self.blame_shrinking(&error) {
            Some(shrinking) => shrinking,
            None if lock.and_then(|lock| lock.err()?.io_kind()) == Some(io::ErrorKind::WouldBlock) => {
                being_written(Some(error))
            }
            None if self.is_marked_open.load(Relaxed) => {
                error!(Corrupt, "the file is being written, or its writer ended without closing it: {error}")
            }
            None => error,
        }
    }

    fn blame_shrinking(&self, cause: &Error) -> Option<Error> {
        let has_shrunk = self.len().is_ok_and(|len| len < self.first_len);
        has_shrunk.then(|| error!(Io, "the file shrank while it was open: {cause}"))
    }

    /// As it is now.
    pub(super) fn len(&self) -> io::Result<u64> {
        self.source.as_file().map_or_else(|| self.source.len(), |file| Ok(file.metadata()?.len()))
    }
}

fn pause(failures: u32) {
    // WebAssembly cannot sleep.
    if cfg!(not(target_family = "wasm")) {
        thread::sleep(PAUSE_STEP * failures);
    }
}

pub(crate) fn being_written(cause: Option<Error>) -> Error {
    let cause = cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
    io::Error::new(
        io::ErrorKind::WouldBlock,
        format!("the file is being written, and this cannot be read just now{cause}"),
    )
    .into()
}
