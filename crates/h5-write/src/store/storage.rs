//! Where the bytes go: a new file that appears whole or not at all, an existing file, or memory.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use array_core::internal::{
    BulkWriter, WriterFile, punch_hole, read_exact_at, reserve, to_usize, with_capacity, write_all_at,
};

/// Writing a few zeros is quicker than having the file system free their blocks.
const MIN_PUNCHED: u64 = 128 << 10;

/// Storage of your own for a file; see [`WriteOptions::create_on`](crate::WriteOptions::create_on) and
/// [`edit_on`](crate::WriteOptions::edit_on). After an error from any method, the writer may repeat the call.
///
/// ```
/// use std::io::Result;
/// use std::sync::{Arc, Mutex};
///
/// #[derive(Clone, Default)]
/// struct Shared(Arc<Mutex<Vec<u8>>>);
///
/// impl h5_write::Storage for Shared {
///     fn len(&self) -> Result<u64> {
///         Ok(self.0.lock().unwrap().len() as u64)
///     }
///     fn read_at(&self, bytes: &mut [u8], offset: u64) -> Result<()> {
///         Ok(bytes.copy_from_slice(&self.0.lock().unwrap()[offset as usize..][..bytes.len()]))
///     }
///     fn write_at(&mut self, bytes: &[u8], offset: u64) -> Result<()> {
///         self.set_len(self.len()?.max(offset + bytes.len() as u64))?;
///         Ok(self.0.lock().unwrap()[offset as usize..][..bytes.len()].copy_from_slice(bytes))
///     }
///     fn set_len(&mut self, len: u64) -> Result<()> {
///         Ok(self.0.lock().unwrap().resize(len as usize, 0))
///     }
///     fn sync(&mut self) -> Result<()> {
///         Ok(())
///     }
/// }
///
/// let storage = Shared::default();
/// h5_write::Writer::options().create_on(storage.clone())?.finish()?;
/// assert!(storage.0.lock().unwrap().starts_with(b"\x89HDF"));
/// # Ok::<(), h5_write::Error>(())
/// ```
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

    /// Is told that large writes are about to make it `len` bytes long, and may add zeros up to there. By default it
    /// does nothing.
    fn prepare_growth(&mut self, len: u64) -> io::Result<()> {
        _ = len;
        Ok(())
    }
}

/// What a file is stored on.
pub enum Medium {
    Disk(OnDisk),
    Memory(Vec<u8>),
    Other(Box<dyn Storage>),
}

impl Medium {
    pub(super) fn storage(&self) -> &dyn Storage {
        match self {
            Self::Disk(file) => file,
            Self::Memory(bytes) => bytes,
            Self::Other(storage) => &**storage,
        }
    }

    pub(super) fn storage_mut(&mut self) -> &mut dyn Storage {
        match self {
            Self::Disk(file) => file,
            Self::Memory(bytes) => bytes,
            Self::Other(storage) => &mut **storage,
        }
    }

    pub(super) fn as_vec(&mut self) -> Option<&mut Vec<u8>> {
        if let Self::Memory(bytes) = self { Some(bytes) } else { None }
    }

    /// Where other processes find the file now, if they can.
    pub(super) fn path(&self) -> Option<&Path> {
        if let Self::Disk(OnDisk::Named { file, .. }) = self { Some(file.present_path()) } else { None }
    }

    /// `None` unless it is a file with a path.
    pub(super) fn bulk_writer(&self) -> Option<&BulkWriter> {
        if let Self::Disk(OnDisk::Named { file, .. }) = self { Some(file.bulk_writer()) } else { None }
    }

    /// Makes `range`, which lies within the length, read as zeros. A file gives the blocks of a large one back.
    pub(super) fn zero(&mut self, range: Range<u64>) -> io::Result<()> {
        const ZEROS: &[u8] = &[0; 64 << 10];
        if let Self::Disk(file) = self
            && range.end - range.start >= MIN_PUNCHED
            && punch_hole(file.file(), range.clone())?
        {
            return Ok(());
        }
        for offset in range.clone().step_by(ZEROS.len()) {
            self.storage_mut().write_at(&ZEROS[..(range.end - offset).min(ZEROS.len() as u64) as usize], offset)?;
        }
        Ok(())
    }

    /// Gives a new file its name, once. With `durably`, the name and the contents survive a power cut.
    pub(super) fn publish(&mut self, durably: bool) -> io::Result<()> {
        match self {
            Self::Disk(OnDisk::Named { file, syncs: false }) => Ok(file.publish_unsynced()?),
            Self::Disk(OnDisk::Named { file, .. }) if durably => Ok(file.publish_durably()?),
            Self::Disk(OnDisk::Named { file, .. }) => Ok(file.publish()?),
            _ if durably => self.storage_mut().sync(),
            _ => Ok(()),
        }
    }

    /// Trades a lock that keeps readers out for one that lets them in.
    pub(super) fn admit_readers(&mut self) -> io::Result<()> {
        if let Self::Disk(OnDisk::Named { file, .. }) = self { Ok(file.admit_readers()?) } else { Ok(()) }
    }

    /// Runs `tell` on a file that readers can open by its name.
    pub(super) fn tell_readers(&mut self, tell: impl FnOnce(&mut WriterFile)) {
        if let Self::Disk(OnDisk::Named { file, .. }) = self {
            tell(file);
        }
    }

    /// Follows the last write, and reports what only closing the file would.
    pub(super) fn close(&mut self) -> io::Result<()> {
        if let Self::Disk(OnDisk::Named { file, .. }) = self { Ok(file.finish()?) } else { Ok(()) }
    }
}

pub enum OnDisk {
    /// A file with a path and a lock. Without `syncs`, it is not synced even when it gets its name.
    Named {
        file: WriterFile,
        syncs: bool,
    },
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

    /// A new block gets huge pages, and one that grows does not.
    fn prepare_growth(&mut self, len: u64) -> io::Result<()> {
        if len / 2 > self.capacity() as u64 {
            // The metadata that follows should not make it move.
            let mut larger = with_capacity(len + len / 16)?;
            larger.extend_from_slice(self);
            *self = larger;
        }
        Ok(())
    }
}
