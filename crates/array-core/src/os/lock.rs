//! Advisory locks on whole files, which libhdf5 respects. Nothing here waits for a lock.
//!
//! | who | `flock` | writer's mark |
//! | --- | --- | --- |
//! | libhdf5 writing | exclusive | |
//! | our editor or appender | exclusive | yes |
//! | our writer of a new file, which lets readers in | shared | yes |
//! | libhdf5 reading; our reader, on request | shared | |
//!
//! The mark tells a writer from a reader, and can be asked for without keeping anyone out. It is an `fcntl` lock, which libhdf5 ignores.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use super::fork;
use super::open::open_regular;
use crate::internal::Context;
use crate::{Error, Result};

/// Whether files are locked.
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
    /// As in libhdf5, `HDF5_USE_FILE_LOCKING` overrides what the program wants, and an unknown value is ignored.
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

    /// Opens an existing regular file for reading and writing, with the exclusive lock.
    #[doc(hidden)]
    pub fn open_to_edit(self, path: &Path) -> Result<(File, FileLock)> {
        let open = || -> Result<_> {
            let (file, _) = open_regular(path, File::options().read(true).write(true), 0)?;
            let mut lock = self.exclusive(&file)?;
            lock.mark();
            // If the file was replaced before we had the lock, our changes would go to one that has no name.
            if lock.file.is_some() && !is_named(&file, path)? {
                return Err(busy("the file was replaced while it was being opened"));
            }
            Ok((file, lock))
        };
        open().context(|| path.display())
    }

    /// The lock of a reader, which keeps editors out.
    #[doc(hidden)]
    pub fn shared(self, file: &File) -> Result<FileLock> {
        self.take(file, File::try_lock_shared, BEING_WRITTEN)
    }

    pub(super) fn exclusive(self, file: &File) -> Result<FileLock> {
        self.take(file, File::try_lock, IN_USE)
    }

    /// The lock of a writer that lets readers in.
    pub(super) fn creator(self, file: &File) -> Result<FileLock> {
        // Windows enforces a shared lock even against its holder's writes.
        if cfg!(windows) {
            return Ok(FileLock::default());
        }
        let mut lock = self.shared(file)?;
        lock.mark();
        Ok(lock)
    }

    /// Fails if a writer has the file at `path`. Until the result is dropped, no editor can open it.
    pub(super) fn keep_writers_out(self, path: &Path) -> Result<FileLock> {
        if self == Self::Off {
            return Ok(FileLock::default());
        }
        // Replacing a file needs no right to read it, but asking for its locks does.
        let Ok((file, _)) = open_regular(path, File::options().read(true), 0) else { return Ok(FileLock::default()) };
        let lock = self.shared(&file)?;
        if writers_mark::is_set(&file) { Err(busy(BEING_WRITTEN)) } else { Ok(lock) }
    }

    fn take(self, file: &File, lock: fn(&File) -> Result<(), TryLockError>, conflict: &str) -> Result<FileLock> {
        if self == Self::Off {
            return Ok(FileLock::default());
        }
        let file = file.try_clone()?;
        match lock(&file) {
            Ok(()) => Ok(FileLock { file: Some(file), is_marked: false, generation: fork::generation() }),
            Err(TryLockError::WouldBlock) => Err(busy(conflict)),
            Err(TryLockError::Error(_)) if self == Self::BestEffort => Ok(FileLock::default()),
            Err(TryLockError::Error(error)) => Err(error).context(|| "locking the file"),
        }
    }
}

/// A lock that is held until this is dropped. The default holds none.
#[derive(Debug, Default)]
#[must_use = "dropping it unlocks the file"]
pub struct FileLock {
    file: Option<File>,
    is_marked: bool,
    generation: usize,
}

impl FileLock {
    /// Whether one of our writers has the file open.
    pub fn has_writer(file: &File) -> bool {
        writers_mark::is_set(file)
    }

    /// Trades an exclusive lock for that of a writer which lets readers in.
    pub fn admit_readers(&mut self) -> Result<()> {
        self.mark();
        match &self.file {
            Some(file) if cfg!(windows) => Ok(file.unlock()?),
            Some(file) => Ok(file.try_lock_shared().map_err(io::Error::from)?),
            None => Ok(()),
        }
    }

    fn mark(&mut self) {
        self.is_marked = self.file.as_ref().is_some_and(writers_mark::set);
    }
}

/// Closing would not do: a lock lasts while any child process has its copy of the descriptor. For the same reason, a
/// child must not unlock what its parent holds.
impl Drop for FileLock {
    fn drop(&mut self) {
        if let Some(file) = self.file.as_ref().filter(|_| self.generation == fork::generation()) {
            if self.is_marked {
                writers_mark::clear(file);
            }
            _ = file.unlock();
        }
    }
}

fn busy(message: &str) -> Error {
    #[cfg(unix)]
    let cause = io::Error::from_raw_os_error(libc::EWOULDBLOCK);
    #[cfg(not(unix))]
    let cause = io::Error::from(io::ErrorKind::WouldBlock);
    Error::caused_by(cause, message)
}

#[cfg(unix)]
fn is_named(file: &File, path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;

    let (open, named) = (file.metadata()?, path.metadata()?);
    Ok((open.dev(), open.ino()) == (named.dev(), named.ino()))
}

#[cfg(not(unix))]
fn is_named(_: &File, _: &Path) -> io::Result<bool> {
    Ok(true)
}

/// A read lock on one byte. It belongs to the open file and not to the process, so that other threads see it too, and
/// closing another descriptor of the file does not release it; see "Open file description locks" in fcntl(2).
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod writers_mark {
    use std::ffi::{c_int, c_short};
    use std::fs::File;
    use std::os::fd::AsRawFd;

    /// Any byte would do. NFS turns a reader's `flock` into a lock from byte 0, which must not look like the mark.
    const MARKED_BYTE: libc::off_t = 0x7fff_fff0;

    /// False where the file system has no such locks.
    pub fn set(file: &File) -> bool {
        request(file, libc::F_OFD_SETLK, libc::F_RDLCK).is_some()
    }

    pub fn clear(file: &File) {
        request(file, libc::F_OFD_SETLK, libc::F_UNLCK);
    }

    pub fn is_set(file: &File) -> bool {
        let obstacle = request(file, libc::F_OFD_GETLK, libc::F_WRLCK);
        obstacle.is_some_and(|lock| c_int::from(lock.l_type) != libc::F_UNLCK && lock.l_start == MARKED_BYTE)
    }

    fn request(file: &File, command: c_int, kind: c_int) -> Option<libc::flock> {
        // SAFETY: the structure holds only integers.
        let mut lock: libc::flock = unsafe { std::mem::zeroed() };
        lock.l_type = kind as c_short;
        lock.l_whence = libc::SEEK_SET as c_short;
        lock.l_start = MARKED_BYTE;
        lock.l_len = 1;
        // SAFETY: the descriptor is open, and these commands take a pointer to that structure.
        let status = unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) };
        (status == 0).then_some(lock)
    }
}

/// Elsewhere, the writer of a new file cannot be told from a reader.
#[cfg(not(target_os = "linux"))]
mod writers_mark {
    use std::fs::File;

    pub fn set(_: &File) -> bool {
        false
    }

    pub fn clear(_: &File) {}

    pub fn is_set(_: &File) -> bool {
        false
    }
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
