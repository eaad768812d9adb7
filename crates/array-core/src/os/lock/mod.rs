//! Advisory locks on whole files, which libhdf5 respects.
//!
//! | who | `flock` | our [mark] |
//! | --- | --- | --- |
//! | libhdf5 writing | exclusive | |
//! | libhdf5 writing with [SWMR](swmr) | | |
//! | our editor or appender | exclusive | yes |
//! | our writer of a new file in place | exclusive | yes, as unready |
//! | our writer that lets readers in | shared | yes |
//! | libhdf5 reading; our reader, on request | shared | |

mod changes;
mod mark;
mod swmr;

use std::fs::{File, TryLockError};
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use changes::Counter;
pub use changes::{ChangeCount, ask_writer_to_wait};
pub use mark::is_set as has_our_writer;
pub use swmr::is_open_for_writing;

use crate::engine::fork;
use crate::model::{Context, Error, Result};

/// Whether files are locked.
///
/// ```
/// use array_core::Locking;
///
/// let is_on_read_only_share = false;
/// let locking = if is_on_read_only_share { Locking::Off } else { Locking::default() };
/// assert_eq!(locking, Locking::BestEffort);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Locking {
    /// No lock is taken, and those of others are ignored.
    Off,
    /// A file system that has no locks is used without them.
    #[default]
    BestEffort,
    /// A file system that has no locks is an error.
    Required,
}

const BEING_WRITTEN: &str = "the file is locked: it is open for writing elsewhere";
const IN_USE: &str = "the file is locked: it is open for reading or writing elsewhere";

impl Locking {
    /// The locking that an HDF5 file gets if the program asks for `wanted`. As in libhdf5, the environment variable
    /// `HDF5_USE_FILE_LOCKING` overrides that, unless its value is unknown.
    #[doc(hidden)]
    pub fn for_hdf5(wanted: Self) -> Self {
        Self::from_setting(std::env::var("HDF5_USE_FILE_LOCKING").ok().as_deref(), wanted)
    }

    fn from_setting(setting: Option<&str>, wanted: Self) -> Self {
        match setting {
            Some("FALSE" | "0") => Self::Off,
            Some("TRUE" | "1") => Self::Required,
            Some("BEST_EFFORT") => Self::BestEffort,
            _ => wanted,
        }
    }
}

/// An open file, with any lock on it, which is held until this is dropped.
#[derive(Debug)]
pub struct LockedFile {
    file: Arc<File>,
    /// The [generation](fork::generation) of the process that has locked it.
    locked_in: Option<usize>,
    /// Whether it has been locked as a writer's. A reader has no marks to clear.
    is_marked: bool,
    /// The count of changes, with the generation of the process that keeps it.
    counter: Option<(Counter, usize)>,
}

impl LockedFile {
    /// Holds no lock yet.
    pub fn unlocked(file: File) -> Self {
        Self { file: Arc::new(file), locked_in: None, is_marked: false, counter: None }
    }

    /// The same open file, for another thread. The lock does not last with it.
    pub(super) fn shared(&self) -> Arc<File> {
        self.file.clone()
    }

    pub(super) fn is_locked(&self) -> bool {
        self.locked_in.is_some()
    }

    /// Keeps editors out.
    pub(super) fn lock_as_reader(&mut self, locking: Locking) -> Result<()> {
        self.lock(locking, File::try_lock_shared, BEING_WRITTEN)
    }

    /// Keeps out all who lock.
    pub(super) fn lock_as_editor(&mut self, locking: Locking) -> Result<()> {
        self.is_marked = true;
        self.lock(locking, try_lock_marked, IN_USE)
    }

    /// Makes an editor's lock keep out our readers too, though they take no lock.
    pub(super) fn keep_our_readers_out(&self) {
        if self.is_locked() {
            mark::set_unready(&self.file, true);
        }
    }

    /// Fails if a writer has the file, and keeps editors out from now on.
    pub(super) fn keep_writers_out(&mut self, locking: Locking) -> Result<()> {
        self.lock_as_reader(locking)?;
        if self.is_locked() && mark::may_be_set(&self.file) { Err(busy(BEING_WRITTEN)) } else { Ok(()) }
    }

    /// Trades an editor's lock for one that keeps out only other writers.
    pub(super) fn admit_readers(&mut self) -> io::Result<()> {
        if !self.is_locked() {
            return Ok(());
        }
        // Windows enforces a shared lock even against its holder's writes.
        if cfg!(windows) {
            return self.file.unlock();
        }
        mark::set_unready(&self.file, false);
        self.file.try_lock_shared()?;
        // On NFS the mark would merge with this lock, and SMB would forbid our own writes under it. There the mark
        // alone keeps other writers out, since they have to lock its byte too.
        if mark::is_flock_on_bytes(&self.file) {
            self.file.unlock()?;
            return mark::set(&self.file);
        }
        Ok(())
    }

    /// The count keeps nobody out, so it is kept even without locking, unless that would involve a server.
    pub(super) fn count_changes(&mut self) {
        if !self.counts_changes() && (self.is_locked() || mark::is_local(&self.file)) {
            self.counter = Counter::start(&self.file).map(|counter| (counter, fork::generation()));
        }
    }

    pub(super) fn counts_changes(&self) -> bool {
        self.counter.is_some()
    }

    pub(super) fn set_changing(&mut self, is_changing: bool) {
        if let Some((counter, _)) = &mut self.counter {
            counter.set_changing(&self.file, is_changing);
        }
    }

    pub(super) fn wait_for_readers(&self) {
        if let Some((counter, _)) = &self.counter {
            counter.wait_for_readers(&self.file);
        }
    }

    /// Closing would not do: a lock lasts while any child process has its copy of the descriptor. For the same reason,
    /// a child must not unlock what its parent holds.
    pub(super) fn release(&mut self) {
        if let Some((counter, generation)) = self.counter.take()
            && generation == fork::generation()
        {
            counter.end(&self.file);
        }
        if self.locked_in.take() == Some(fork::generation()) {
            _ = self.file.unlock();
            if self.is_marked {
                mark::set_unready(&self.file, false);
                mark::clear(&self.file);
            }
        }
    }

    fn lock(&mut self, locking: Locking, lock: fn(&File) -> Result<(), TryLockError>, conflict: &str) -> Result<()> {
        if locking == Locking::Off {
            return Ok(());
        }
        match lock(&self.file) {
            Ok(()) => self.locked_in = Some(fork::generation()),
            Err(TryLockError::WouldBlock) => return Err(busy(conflict)),
            Err(TryLockError::Error(_)) if locking == Locking::BestEffort => {}
            Err(TryLockError::Error(error)) => return Err(error).context(|| "locking the file"),
        }
        Ok(())
    }
}

impl Deref for LockedFile {
    type Target = File;

    fn deref(&self) -> &File {
        &self.file
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        self.release();
    }
}

/// Takes the exclusive lock. The mark comes first, so that no reader takes us for libhdf5. A file system without such
/// marks is used all the same.
fn try_lock_marked(file: &File) -> Result<(), TryLockError> {
    /// [`refuse_foreign_writer`] holds a shared lock for a moment, which is to fail no editor.
    const PAUSES_IN_MILLISECONDS: [u64; 6] = [1, 2, 4, 8, 16, 32];

    _ = mark::set(file);
    let mut outcome = file.try_lock();
    for pause in PAUSES_IN_MILLISECONDS {
        if !matches!(outcome, Err(TryLockError::WouldBlock)) || is_locked_exclusively(file) {
            break;
        }
        thread::sleep(Duration::from_millis(pause));
        outcome = file.try_lock();
    }
    match outcome {
        // On NFS, the lock has taken the mark's place.
        Ok(()) => _ = mark::set(file),
        Err(_) => mark::clear(file),
    }
    outcome
}

/// `file` itself holds no lock. The only way to ask is to try for one.
fn is_locked_exclusively(file: &File) -> bool {
    let outcome = file.try_lock_shared();
    if outcome.is_ok() {
        _ = file.unlock();
    }
    matches!(outcome, Err(TryLockError::WouldBlock))
}

/// Fails if libhdf5 has locked the file for writing. It then holds elements back and lets others read zeros in their
/// place. Our own writers do not. `file` itself holds no lock.
pub fn refuse_foreign_writer(file: &File) -> Result<()> {
    // One of our editors can come, or go, between the two questions.
    const ATTEMPTS: usize = 4;

    if (0..ATTEMPTS).all(|_| !mark::is_set(file) && is_locked_exclusively(file)) {
        return Err(incomplete());
    }
    Ok(())
}

/// Fails if one of our writers keeps readers out of its new file.
pub fn refuse_unready_file(file: &File) -> Result<()> {
    if mark::is_unready(file) { Err(incomplete()) } else { Ok(()) }
}

fn incomplete() -> Error {
    busy(&format!("{BEING_WRITTEN}, so what is stored may be incomplete; to read it all the same, use Locking::Off"))
}

/// Fails if libhdf5 is writing the file at `path` in SWMR mode. Call it before the file is opened for writing.
pub(super) fn refuse_swmr_writer(path: &std::path::Path, locking: Locking) -> Result<()> {
    if locking != Locking::Off && swmr::may_have_writer(path) {
        return Err(busy(
            "the file is marked as open by a SWMR writer; if that has ended, `arrayio repair` clears the mark",
        ));
    }
    Ok(())
}

pub(super) fn busy(message: &str) -> Error {
    #[cfg(unix)]
    let cause = io::Error::from_raw_os_error(libc::EWOULDBLOCK);
    #[cfg(not(unix))]
    let cause = io::Error::from(io::ErrorKind::WouldBlock);
    Error::caused_by(cause, message)
}

#[cfg(test)]
mod tests {
    use super::Locking;

    #[test]
    fn the_environment_overrides_the_program() {
        for (setting, if_wanted, if_not) in [
            (None, Locking::BestEffort, Locking::Off),
            (Some("false"), Locking::BestEffort, Locking::Off),
            (Some("FALSE"), Locking::Off, Locking::Off),
            (Some("0"), Locking::Off, Locking::Off),
            (Some("TRUE"), Locking::Required, Locking::Required),
            (Some("1"), Locking::Required, Locking::Required),
            (Some("BEST_EFFORT"), Locking::BestEffort, Locking::BestEffort),
        ] {
            let found = [Locking::BestEffort, Locking::Off].map(|wanted| Locking::from_setting(setting, wanted));
            assert_eq!(found, [if_wanted, if_not]);
        }
    }
}
