//! The care that arrayio's writers take of their files, for files of any other format.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use crate::model::Result;
use crate::os::writer_file::WriterFile;

/// A file that appears whole, at [`finish`](Self::finish), or not at all. Writes are not buffered.
///
/// ```
/// use std::io::Write;
/// use array_core::OutputFile;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.json");
/// let mut notes = OutputFile::create_new(&path)?;
/// notes.write_all(b"{}")?;
/// assert!(!path.exists());
/// notes.finish()?;
/// assert!(OutputFile::create_new(&path).is_err());
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "the file appears only at `finish`"]
pub struct OutputFile(WriterFile);

impl OutputFile {
    /// Starts a file that replaces any other at `path`, as all of arrayio's writers do.
    ///
    /// The new file is finished under a temporary name, gets the old one's owner, group, mode, ACL and extended
    /// attributes, and is renamed. Symbolic links then lead to it. Open readers and memory maps keep the old contents.
    ///
    /// In four cases the finished file is copied into the old one instead: that has other hard links, the program has
    /// it open by other means than arrayio's readers, its owner or ACL cannot be kept, or its folder cannot be written
    /// to. Maps then see the new bytes, and arrayio's readers in this process give errors. After a crash during that
    /// copy, the old file is unreadable, and the new one lies beside it or in `TMPDIR` as `.arrayio-*`.
    ///
    /// # Errors
    /// If it cannot be made, or the old file is no regular one or may not be written. While libhdf5, an HDF5 writer or
    /// an `.npy` appender has locked the old file for writing, [`io_kind`](crate::Error::io_kind) is `WouldBlock`. A
    /// reader's lock causes that error only if the file has to be copied, and on NFS and SMB. A file system without
    /// locks is used without them.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        WriterFile::create(path.as_ref()).map(Self)
    }

    /// Starts a file that replaces nothing.
    ///
    /// # Errors
    /// If it cannot be made. If anything has that name, [`io_kind`](crate::Error::io_kind) is `AlreadyExists`.
    pub fn create_new(path: impl AsRef<Path>) -> Result<Self> {
        WriterFile::create_new(path.as_ref()).map(Self)
    }

    /// Gives the file its name.
    ///
    /// # Errors
    /// Those of starting it, which are checked again. What is at the path then stays as it is.
    pub fn finish(mut self) -> Result<()> {
        self.0.finish()
    }

    /// For a program that is about to end without running destructors, as on a signal: removes every file of this
    /// process that does not have its name yet, those of the `.npy`, `.npz` and HDF5 writers too. From then on, starting
    /// or finishing such a file fails.
    ///
    /// It takes locks, so call it from a thread, not from a signal handler.
    pub fn discard_all() {
        super::temporary::discard_all();
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Seek for OutputFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}
