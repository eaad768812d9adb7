//! Reads and writes at an offset, which several threads can make at once.
//!
//! On Windows they also move the file's cursor, so a file is used either through these or as a stream, never both.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;

#[cfg(unix)]
mod system {
    pub use std::os::unix::fs::FileExt;
}

/// Windows' calls, under the names of Unix.
#[cfg(windows)]
mod system {
    use std::io::Result;
    use std::os::windows::fs::FileExt as Windows;

    pub trait FileExt: Windows {
        fn read_at(&self, bytes: &mut [u8], offset: u64) -> Result<usize> {
            self.seek_read(bytes, offset)
        }

        fn write_at(&self, bytes: &[u8], offset: u64) -> Result<usize> {
            self.seek_write(bytes, offset)
        }
    }

    impl FileExt for std::fs::File {}
}

#[cfg(not(any(unix, windows)))]
mod system {
    use std::io::{ErrorKind, Result};

    pub trait FileExt {
        fn read_at(&self, _: &mut [u8], _: u64) -> Result<usize> {
            Err(ErrorKind::Unsupported.into())
        }

        fn write_at(&self, _: &[u8], _: u64) -> Result<usize> {
            Err(ErrorKind::Unsupported.into())
        }
    }

    impl FileExt for std::fs::File {}
}

pub(super) fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    system::FileExt::read_at(file, bytes, offset)
}

/// Fills `bytes` from `offset` on.
pub fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    repeat(bytes.len(), ErrorKind::UnexpectedEof, |done| read_at(file, &mut bytes[done..], offset + done as u64))
}

/// Writes `bytes` at `offset`, in one call if the system takes them all.
pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    repeat(bytes.len(), ErrorKind::WriteZero, |done| {
        system::FileExt::write_at(file, &bytes[done..], offset + done as u64)
    })
}

/// Makes `range` read as zeros by freeing its blocks. Tells whether the file system can do that.
#[cfg(target_os = "linux")]
pub fn punch_hole(file: &File, range: Range<u64>) -> io::Result<bool> {
    use rustix::fs::{FallocateFlags, fallocate};
    use rustix::io::{Errno, retry_on_intr};

    let flags = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
    match retry_on_intr(|| fallocate(file, flags, range.start, range.end - range.start)) {
        Ok(()) => Ok(true),
        Err(Errno::OPNOTSUPP | Errno::NOSYS | Errno::INVAL) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// Only Linux is asked to free the blocks of a part of a file.
#[cfg(not(target_os = "linux"))]
pub fn punch_hole(_: &File, _: Range<u64>) -> io::Result<bool> {
    Ok(false)
}

fn repeat(len: usize, if_stuck: ErrorKind, mut transfer: impl FnMut(usize) -> io::Result<usize>) -> io::Result<()> {
    let mut done = 0;
    while done < len {
        match transfer(done) {
            Ok(0) => return Err(if_stuck.into()),
            Ok(count) => done += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
