//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::temporary::{Temporary, already_exists};
use crate::Result;
use crate::internal::{Context, FileLock, Locking, bail, ensure};

/// What becomes of a file that already has the name of a new one. It is looked for twice: at the start, so that no work
/// is wasted, and when the new file gets its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// It is replaced, unless a writer has it. Its permissions stay, and so do symbolic links to it.
    Replace,
    /// It is an error.
    Refuse,
}

/// A file that is written as a temporary sibling of its path, and renamed into place by [`publish`](Self::publish).
/// Dropped before that, it leaves nothing.
#[derive(Debug)]
pub struct AtomicFile {
    lock: FileLock,
    file: File,
    temporary: Option<Temporary>,
    destination: PathBuf,
    existing: Existing,
    locking: Locking,
    directory_is_synced: bool,
}

impl AtomicFile {
    /// With [`Existing::Replace`].
    pub fn create(path: &Path) -> Result<Self> {
        Self::with(path, Existing::Replace, Locking::default())
    }

    /// With [`Existing::Refuse`].
    pub fn create_new(path: &Path) -> Result<Self> {
        Self::with(path, Existing::Refuse, Locking::default())
    }

    /// `locking` applies both to the file that is replaced and to the new one.
    pub fn with(path: &Path, existing: Existing, locking: Locking) -> Result<Self> {
        Self::create_beside(path, existing, locking).context(|| path.display())
    }

    fn create_beside(path: &Path, existing: Existing, locking: Locking) -> Result<Self> {
        let mut destination = std::path::absolute(path)?;
        let mut replaced = None;
        if destination.symlink_metadata().is_ok() {
            if existing == Existing::Refuse {
                return Err(already_exists().into());
            }
            replaced = regular_file_at(&destination)?;
            destination = follow_links(destination)?;
            drop(locking.keep_writers_out(&destination)?);
        }
        let (file, temporary) = Temporary::create_in(directory_of(&destination))?;
        if let Some(old) = replaced {
            file.set_permissions(old.permissions())?;
        }
        let (lock, temporary) = (FileLock::default(), Some(temporary));
        Ok(Self { lock, file, temporary, destination, existing, locking, directory_is_synced: false })
    }

    /// For a file that is still written after it has its name: keeps other writers out, and lets readers in, until this
    /// is dropped. Call it once, before publishing.
    pub fn lock_as_creator(&mut self) -> Result<()> {
        self.lock = self.locking.creator(&self.file).context(|| self.destination.display())?;
        Ok(())
    }

    /// The lock of an editor, for the caller to keep.
    pub fn exclusive_lock(&self) -> Result<FileLock> {
        self.locking.exclusive(&self.file).context(|| self.destination.display())
    }

    /// The open file, before and after it is published.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Whether the file has its final name.
    pub fn is_published(&self) -> bool {
        self.temporary.is_none()
    }

    /// Gives the file its final name. If that replaces another file, the new contents are synced first, so that a
    /// power cut leaves one of the two.
    pub fn publish(&mut self) -> Result<()> {
        if !self.is_published() && self.existing == Existing::Replace && self.destination.exists() {
            self.file.sync_data().context(|| self.destination.display())?;
        }
        self.publish_unsynced()
    }

    /// Syncs, publishes, and syncs the directory: the file survives a power cut as it is now.
    pub fn publish_durably(&mut self) -> Result<()> {
        self.file.sync_data().context(|| self.destination.display())?;
        self.publish_unsynced()?;
        self.sync_directory().context(|| self.destination.display())
    }

    /// Gives the file its final name. That is safe against a kill, but a power cut can lose both it and what it replaces.
    pub fn publish_unsynced(&mut self) -> Result<()> {
        self.rename().context(|| self.destination.display())
    }

    fn rename(&mut self) -> Result<()> {
        let Some(temporary) = &self.temporary else { return Ok(()) };
        match self.existing {
            Existing::Refuse => temporary.rename_to_new(&self.destination)?,
            Existing::Replace => {
                let _until_renamed = match regular_file_at(&self.destination)? {
                    Some(_) => self.locking.keep_writers_out(&self.destination)?,
                    None => FileLock::default(),
                };
                temporary.rename_over(&self.destination)?;
            }
        }
        self.temporary = None;
        Ok(())
    }

    fn sync_directory(&mut self) -> io::Result<()> {
        // Windows cannot open a directory as a file.
        if cfg!(unix) && !self.directory_is_synced {
            File::open(directory_of(&self.destination))?.sync_all()?;
            self.directory_is_synced = true;
        }
        Ok(())
    }
}

/// `None` if nothing is there. A device or a FIFO is an error, since a rename would take its place.
fn regular_file_at(path: &Path) -> Result<Option<fs::Metadata>> {
    let found = fs::metadata(path).ok();
    ensure!(found.as_ref().is_none_or(fs::Metadata::is_file), InvalidInput, "exists and is no regular file");
    Ok(found)
}

/// Unlike `fs::canonicalize`, this also follows a link to a file that does not exist yet.
fn follow_links(mut path: PathBuf) -> Result<PathBuf> {
    /// Linux gives up after as many.
    const MOST_LINKS: usize = 40;

    for _ in 0..=MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path = directory_of(&path).join(target);
    }
    bail!(InvalidInput, "its symbolic links form a loop")
}

fn directory_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
