//! Files mapped into memory.

#![allow(unsafe_code)]

use std::fs::File;
use std::ops::{Deref, DerefMut};
use std::path::Path;

use crate::model::{Context, Result};

/// A file mapped for reading. It dereferences to its bytes, which can be viewed as an array or opened as a file.
///
/// ```
/// use array_core::Mapping;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("data");
/// # std::fs::write(&path, b"abc")?;
/// // SAFETY: nothing changes the file meanwhile.
/// let bytes = unsafe { Mapping::open(&path)? };
/// assert_eq!(&bytes[..], b"abc");
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Mapping(memmap2::Mmap);

impl Mapping {
    /// Maps a file.
    ///
    /// # Safety
    /// Nothing may change or shorten the file while it is mapped: references into it would change under the program,
    /// and a read past its new end kills the process.
    ///
    /// # Errors
    /// If the file cannot be opened or mapped.
    pub unsafe fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        // SAFETY: the caller vouches for the file.
        File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) }).map(Self).context(|| path.display())
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// A file mapped for reading and writing: what is changed in its bytes is changed in the file.
///
/// ```
/// use array_core::MappingMut;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("data");
/// # std::fs::write(&path, b"abc")?;
/// // SAFETY: nothing else uses the file meanwhile.
/// let mut bytes = unsafe { MappingMut::open(&path)? };
/// bytes.make_ascii_uppercase();
/// bytes.flush()?;
/// # drop(bytes);
/// assert_eq!(std::fs::read(&path)?, b"ABC");
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Debug)]
pub struct MappingMut(memmap2::MmapMut);

impl MappingMut {
    /// Maps a file.
    ///
    /// # Safety
    /// As for [`Mapping::open`]: nothing else may change, shorten or map the file meanwhile.
    ///
    /// # Errors
    /// If the file cannot be opened for writing, or mapped.
    pub unsafe fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::options().read(true).write(true).open(path);
        // SAFETY: the caller vouches for the file.
        file.and_then(|file| unsafe { memmap2::MmapMut::map_mut(&file) }).map(Self).context(|| path.display())
    }

    /// Waits until the changes are on disk.
    ///
    /// # Errors
    /// If the operating system cannot write them.
    pub fn flush(&self) -> Result<()> {
        Ok(self.0.flush()?)
    }
}

impl Deref for MappingMut {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for MappingMut {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl AsRef<[u8]> for MappingMut {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl AsMut<[u8]> for MappingMut {
    fn as_mut(&mut self) -> &mut [u8] {
        self
    }
}
