//! Where the bytes go: a new file that appears whole or not at all, an existing file, or memory.

use std::fs::File;
use std::io::{self, Read};

use array_core::internal::{WriterFile, read_exact_at, reserve, to_usize, write_all_at};

/// Storage of your own for a [`Writer`](crate::Writer); see [`WriteOptions::create_on`](crate::WriteOptions::create_on)
/// and [`edit_on`](crate::WriteOptions::edit_on). After an error from any method, the writer calls only `set_len`.
#[allow(clippy::len_without_is_empty, reason = "as for a file")]
pub trait Storage: Send + Sync {
    /// Its length in bytes.
    fn len(&self) -> io::Result<u64>;

    /// Fills all of `bytes`, which lie within the length.
    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()>;

    /// Writes all of `bytes`. Any gap before `offset` then reads as zeros.
    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()>;

    /// Adds zeros, or cuts the end off.
    fn set_len(&mut self, len: u64) -> io::Result<()>;

    /// Makes all earlier changes survive a power cut. The crash promise rests on this.
    fn sync(&mut self) -> io::Result<()>;

    /// Gives a new file its name, once. With `durably`, the name and the contents survive a power cut.
    #[doc(hidden)]
    fn publish(&mut self, durably: bool) -> io::Result<()> {
        if durably { self.sync() } else { Ok(()) }
    }

    /// Trades a lock that keeps readers out for one that lets them in.
    #[doc(hidden)]
    fn admit_readers(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Follows the last write, and reports what only closing the file would.
    #[doc(hidden)]
    fn close(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// The whole file, if it is in memory.
    #[doc(hidden)]
    fn as_vec(&mut self) -> Option<&mut Vec<u8>> {
        None
    }
}

/// A file on disk, with its lock.
pub enum OnDisk {
    Named { file: WriterFile, syncs: bool },
    Temporary(File),
}

impl OnDisk {
    fn file(&self) -> &File {
        match self {
            Self::Named { file, .. } => file.file(),
            Self::Temporary(file) => file,
        }
    }
}

impl Storage for OnDisk {
    fn len(&self) -> io::Result<u64> {
        Ok(self.file().metadata()?.len())
    }

    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        read_exact_at(self.file(), bytes, offset)
    }

    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        write_all_at(self.file(), bytes, offset)
    }

    fn set_len(&mut self, len: u64) -> io::Result<()> {
        self.file().set_len(len)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.file().sync_data()
    }

    fn publish(&mut self, durably: bool) -> io::Result<()> {
        Ok(match self {
            Self::Named { file, syncs: false } => file.publish_unsynced(),
            Self::Named { file, .. } if durably => file.publish_durably(),
            Self::Named { file, .. } => file.publish(),
            Self::Temporary(_) => Ok(()),
        }?)
    }

    fn admit_readers(&mut self) -> io::Result<()> {
        if let Self::Named { file, .. } = self { Ok(file.admit_readers()?) } else { Ok(()) }
    }

    fn close(&mut self) -> io::Result<()> {
        if let Self::Named { file, .. } = self { Ok(file.finish()?) } else { Ok(()) }
    }
}

impl Storage for Vec<u8> {
    fn len(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        self.get(offset as usize..).unwrap_or_default().read_exact(bytes)
    }

    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        if offset > Vec::len(self) as u64 {
            Storage::set_len(self, offset)?;
        }
        let start = offset as usize;
        let (inside, beyond) = bytes.split_at(bytes.len().min(Vec::len(self) - start));
        self[start..][..inside.len()].copy_from_slice(inside);
        reserve(self, beyond.len())?;
        self.extend_from_slice(beyond);
        Ok(())
    }

    fn set_len(&mut self, len: u64) -> io::Result<()> {
        let len = to_usize(len)?;
        reserve(self, len.saturating_sub(Vec::len(self)))?;
        self.resize(len, 0);
        Ok(())
    }

    fn sync(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn as_vec(&mut self) -> Option<&mut Vec<u8>> {
        Some(self)
    }
}
