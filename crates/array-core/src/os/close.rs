//! Errors that only closing a file reports, which the standard library drops.

use std::fs::File;
use std::io;

/// Fails if closing `file` would. NFS and some other file systems report a full disk or quota no earlier than that.
/// arrayio's writers see to this themselves.
///
/// ```
/// use std::io::Write;
///
/// let mut log = tempfile::tempfile()?;
/// log.write_all(b"done")?;
/// array_core::check_close(&log)?;
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
/// If what was written to the file cannot be stored.
#[cfg_attr(unix, allow(unsafe_code))]
pub fn check_close(file: &File) -> io::Result<()> {
    // The kernel writes back and reports whenever any descriptor of an open file is closed, so a copy will do.
    let copy = file.try_clone()?;
    #[cfg(unix)]
    // SAFETY: the descriptor has just been taken from its only owner.
    if unsafe { libc::close(std::os::fd::IntoRawFd::into_raw_fd(copy)) } != 0 {
        return Err(io::Error::last_os_error());
    }
    #[cfg(not(unix))]
    drop(copy);
    Ok(())
}
