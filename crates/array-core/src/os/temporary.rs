//! The names of unfinished files. The process keeps a list of them, to remove them before a signal ends it.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard};

use tempfile::TempPath;

use crate::engine::PerProcess;
use crate::engine::parallel::lock;

/// With the rest of a temporary name, this fits the 143 bytes that eCryptfs allows.
const MAX_LABEL_BYTES: usize = 120;

#[derive(Default)]
struct Unfinished {
    /// Locked for reading during the steps that `discard_all` must not interrupt.
    is_discarded: RwLock<bool>,
    paths: Mutex<HashSet<PathBuf>>,
}

fn unfinished() -> &'static Unfinished {
    static UNFINISHED: PerProcess<Unfinished> = PerProcess::new();
    UNFINISHED.get_or_make(Unfinished::default)
}

pub(super) fn discard_all() {
    *unfinished().is_discarded.write().unwrap_or_else(PoisonError::into_inner) = true;
    for path in lock(&unfinished().paths).drain() {
        _ = fs::remove_file(path);
    }
}

/// Until the result is dropped, a program that is ending on a signal waits.
pub(super) fn delay_discarding() -> io::Result<RwLockReadGuard<'static, bool>> {
    let is_discarded = unfinished().is_discarded.read().unwrap_or_else(PoisonError::into_inner);
    if *is_discarded {
        return Err(io::Error::other("the program is ending, and has discarded its output"));
    }
    Ok(is_discarded)
}

/// The name of a file that is removed when this is dropped, unless it has been renamed.
#[derive(Debug)]
pub(super) struct Temporary {
    path: PathBuf,
}

impl Temporary {
    /// `directory` is absolute. The name includes that of `destination`, to tell whose file a killed program has left.
    pub(super) fn create_in(
        directory: &Path,
        destination: &Path,
        mut options: OpenOptions,
    ) -> io::Result<(File, Self)> {
        let _not_while_discarding = delay_discarding()?;
        let open = |path: &Path| options.read(true).write(true).create_new(true).open(path);
        let label = destination.file_name().and_then(OsStr::to_str).filter(|name| name.len() <= MAX_LABEL_BYTES);
        let prefix = format!(".arrayio-{}-", label.unwrap_or_default());
        let (file, path) = tempfile::Builder::new().prefix(&prefix).make_in(directory, open)?.keep()?;
        lock(&unfinished().paths).insert(path.clone());
        Ok((file, Self { path }))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Leaves the file where it is, whatever happens from now on.
    pub(super) fn keep(&self) {
        self.strike_off();
    }

    pub(super) fn rename_over(&self, destination: &Path) -> io::Result<()> {
        fs::rename(&self.path, destination)?;
        self.strike_off();
        Ok(())
    }

    /// Fails if anything has the name `destination`.
    pub(super) fn rename_to_new(&self, destination: &Path) -> io::Result<()> {
        let mut path = TempPath::try_from_path(&self.path)?;
        path.disable_cleanup(true);
        match path.persist_noclobber(destination) {
            Ok(()) => {
                self.strike_off();
                Ok(())
            }
            // Some file systems have neither such a rename nor hard links. There, looking first is all that can be done.
            Err(_) if destination.symlink_metadata().is_err() => self.rename_over(destination),
            Err(_) => Err(already_exists()),
        }
    }

    /// False if it is not on the list: renamed, discarded, or the parent's in a child of `fork`.
    fn strike_off(&self) -> bool {
        lock(&unfinished().paths).remove(&self.path)
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let _not_while_discarding = unfinished().is_discarded.read();
        if self.strike_off() {
            _ = fs::remove_file(&self.path);
        }
    }
}

pub(super) fn already_exists() -> io::Error {
    #[cfg(unix)]
    return io::Error::from_raw_os_error(libc::EEXIST);
    #[cfg(not(unix))]
    io::ErrorKind::AlreadyExists.into()
}
