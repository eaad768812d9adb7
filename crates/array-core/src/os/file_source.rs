//! A file, read with positional system calls.

use std::fs::File;
use std::io;
use std::path::Path;

use super::open::open_regular;
use super::overwritten::Watch;
use crate::engine::Source;
use crate::model::{Context, Result};
use crate::os::lock::{LockedFile, Locking};

/// A file as a [`Source`].
///
/// ```
/// use array_core::{FileSource, Source};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("data");
/// # std::fs::write(&path, b"abc")?;
/// assert_eq!(FileSource::open(&path)?.len()?, 3);
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Debug)]
pub struct FileSource {
    file: LockedFile,
    len: u64,
    watch: Watch,
    #[cfg(target_os = "linux")]
    direct: Option<super::direct::Alignment>,
}

impl FileSource {
    /// Opens a file for reading through the page cache.
    ///
    /// # Errors
    /// If it cannot be opened, or is no regular file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::open_with_flags(path, 0).context(|| path.display())
    }

    /// Opens a file for direct I/O (`O_DIRECT`), which bypasses the page cache: for data that is read once and would
    /// push out more useful pages. Reads of any offset and length work; they are aligned internally.
    ///
    /// # Errors
    /// As [`open`](Self::open), and [`Unsupported`](crate::ErrorKind::Unsupported) where the file system or the
    /// platform (anything but Linux) has no direct I/O.
    pub fn open_direct(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::open_uncached(path).context(|| path.display())
    }

    #[cfg(target_os = "linux")]
    fn open_uncached(path: &Path) -> Result<Self> {
        let source = Self::open_with_flags(path, libc::O_DIRECT).map_err(|error| match error.io_kind() {
            Some(io::ErrorKind::InvalidInput) => super::direct::refused(),
            _ => error,
        })?;
        Ok(Self { direct: Some(super::direct::Alignment::of(&source.file)?), ..source })
    }

    #[cfg(not(target_os = "linux"))]
    fn open_uncached(_: &Path) -> Result<Self> {
        crate::model::bail!(Unsupported, "direct I/O is not available on this platform")
    }

    /// Like [`open`](Self::open), and holds a reader's lock until the source is dropped.
    #[doc(hidden)]
    pub fn open_locked(path: &Path, locking: Locking) -> Result<Self> {
        let mut source = Self::open(path)?;
        source.file.lock_as_reader(locking).context(|| path.display())?;
        Ok(source)
    }

    fn read_unwatched(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        #[cfg(target_os = "linux")]
        if let Some(alignment) = &self.direct {
            return alignment.read_at(&self.file, buffer, offset);
        }
        super::positional::read_at(&self.file, buffer, offset)
    }

    fn open_with_flags(path: &Path, flags: i32) -> Result<Self> {
        let (file, metadata) = open_regular(path, File::options().read(true), flags)?;
        Ok(Self {
            file: LockedFile::unlocked(file),
            len: metadata.len(),
            watch: Watch::from_now(),
            #[cfg(target_os = "linux")]
            direct: None,
        })
    }
}

impl Source for FileSource {
    fn len(&self) -> io::Result<u64> {
        Ok(self.len)
    }

    fn as_file(&self) -> Option<&File> {
        Some(&self.file)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = self.read_unwatched(buffer, offset)?;
        self.watch.check(&self.file).map(|()| count)
    }
}
