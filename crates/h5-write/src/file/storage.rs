//! Where the bytes go: a file that appears whole or not at all, or memory.

use std::io::{self, Read, Seek, SeekFrom};

use array_core::internal::{AtomicFile, reserve, to_usize, write_all_at};

/// What the writer needs of a file. It is exposed for tests that simulate failing storage, and is not stable.
#[doc(hidden)]
pub trait Storage: Send + Sync {
    /// Any gap before `offset` reads as zeros.
    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()>;

    fn read_at(&mut self, bytes: &mut [u8], offset: u64) -> io::Result<()>;

    /// Adds zeros up to `len`.
    fn extend_to(&mut self, len: u64) -> io::Result<()>;

    /// Makes all earlier changes survive a power cut.
    fn sync(&mut self) -> io::Result<()>;

    /// Gives the file its name, once. With `durably`, the name and the contents survive a power cut.
    fn publish(&mut self, durably: bool) -> io::Result<()>;

    /// The whole file, if it is in memory.
    fn as_vec(&mut self) -> Option<&mut Vec<u8>> {
        None
    }
}

impl Storage for AtomicFile {
    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        write_all_at(self.file(), bytes, offset)
    }

    fn read_at(&mut self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        self.seek(SeekFrom::Start(offset))?;
        self.file().read_exact(bytes)
    }

    fn extend_to(&mut self, len: u64) -> io::Result<()> {
        self.file().set_len(len)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.file().sync_data()
    }

    fn publish(&mut self, durably: bool) -> io::Result<()> {
        Ok(if durably { self.publish_durably() } else { AtomicFile::publish(self) }?)
    }
}

impl Storage for Vec<u8> {
    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.extend_to(offset)?;
        let start = offset as usize;
        let (inside, beyond) = bytes.split_at(bytes.len().min(self.len() - start));
        self[start..][..inside.len()].copy_from_slice(inside);
        reserve(self, beyond.len())?;
        self.extend_from_slice(beyond);
        Ok(())
    }

    fn read_at(&mut self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        self.get(offset as usize..).unwrap_or_default().read_exact(bytes)
    }

    fn extend_to(&mut self, len: u64) -> io::Result<()> {
        let more = to_usize(len)?.saturating_sub(self.len());
        reserve(self, more)?;
        self.resize(self.len() + more, 0);
        Ok(())
    }

    fn sync(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn publish(&mut self, _: bool) -> io::Result<()> {
        Ok(())
    }

    fn as_vec(&mut self) -> Option<&mut Vec<u8>> {
        Some(self)
    }
}
