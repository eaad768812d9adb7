//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::Result;
use crate::internal::{Context, ensure};

/// A file that is written as a temporary sibling of its path, and renamed into place by [`publish`](Self::publish).
/// Dropped before that, it leaves nothing.
#[derive(Debug)]
pub struct AtomicFile {
    file: File,
    temporary: Option<TempPath>,
    destination: PathBuf,
    directory_is_synced: bool,
}

impl AtomicFile {
    /// A file that is replaced keeps its permissions, and a symbolic link to it stays a link.
    pub fn create(path: &Path) -> Result<Self> {
        Self::create_beside(path).context(|| path.display())
    }

    fn create_beside(path: &Path) -> Result<Self> {
        let replaced = fs::metadata(path).ok();
        ensure!(replaced.as_ref().is_none_or(|old| old.is_file()), InvalidInput, "exists and is no regular file");
        let destination = if replaced.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let open = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let sibling = tempfile::Builder::new().prefix(".arrayio-").make_in(directory_of(&destination), open)?;
        let (file, temporary) = sibling.into_parts();
        if let Some(old) = replaced {
            file.set_permissions(old.permissions())?;
        }
        Ok(Self { file, temporary: Some(temporary), destination, directory_is_synced: false })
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
        self.rename().context(|| self.destination.display())
    }

    /// Syncs, publishes, and syncs the directory: the file survives a power cut as it is now.
    pub fn publish_durably(&mut self) -> Result<()> {
        let synced = self.file.sync_data().and_then(|()| self.rename()).and_then(|()| self.sync_directory());
        synced.context(|| self.destination.display())
    }

    fn rename(&mut self) -> io::Result<()> {
        if self.temporary.is_some() && self.destination.exists() {
            self.file.sync_data()?;
        }
        self.temporary.take().map_or(Ok(()), |temporary| {
            temporary.persist(&self.destination).map_err(|failure| {
                self.temporary = Some(failure.path);
                failure.error
            })
        })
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

/// Writes `bytes` at `offset`; on Unix in one call.
pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::write_all_at(file, bytes, offset);
    #[cfg(not(unix))]
    {
        let mut file = file;
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes)
    }
}
