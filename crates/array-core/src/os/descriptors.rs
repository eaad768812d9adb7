//! Finds the descriptors that this process has of a file.
//!
//! Ours are told from the program's by `O_NONBLOCK`, which means nothing for a regular file and which we always set.
//! Unlike a list of them, the flag needs no lock and stays with the copies that `fork` and Python's `mmap` make.

use std::fs::File;
use std::io;

/// Who in this process has a file open.
#[derive(Default)]
pub(super) struct Holders {
    pub program: bool,
    pub our_readers: bool,
}

#[cfg(unix)]
#[allow(unsafe_code)]
pub(super) fn holders_of(file: &File) -> io::Result<Holders> {
    use std::os::fd::{AsRawFd, RawFd};

    fn identity(descriptor: RawFd) -> Option<(libc::dev_t, libc::ino_t)> {
        let mut status = std::mem::MaybeUninit::<libc::stat>::uninit();
        // SAFETY: `fstat` takes any number, and fills the structure if it succeeds.
        let status = unsafe { (libc::fstat(descriptor, status.as_mut_ptr()) == 0).then(|| status.assume_init()) }?;
        Some((status.st_dev, status.st_ino))
    }

    let wanted = identity(file.as_raw_fd()).ok_or_else(io::Error::last_os_error)?;
    let mut holders = Holders::default();
    // A sandbox may lack the folder.
    for entry in std::fs::read_dir("/dev/fd").into_iter().flatten().flatten() {
        let descriptor = entry.file_name().to_str().and_then(|number| number.parse().ok());
        let Some(descriptor) = descriptor.filter(|&descriptor| identity(descriptor) == Some(wanted)) else { continue };
        // SAFETY: this command takes any number, and changes nothing. For one that has been closed it gives -1.
        let flags = unsafe { libc::fcntl(descriptor, libc::F_GETFL) };
        holders.program |= flags & libc::O_NONBLOCK == 0;
        holders.our_readers |= flags & (libc::O_NONBLOCK | libc::O_ACCMODE) == libc::O_NONBLOCK | libc::O_RDONLY;
    }
    Ok(holders)
}

/// Windows refuses by itself to rename over a file that the program has open.
#[cfg(not(unix))]
pub(super) fn holders_of(_: &File) -> io::Result<Holders> {
    Ok(Holders::default())
}
