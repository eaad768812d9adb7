//! Opens regular files, and waits for nothing else that a path may name.

use std::fs::{File, Metadata, OpenOptions};
use std::path::Path;

use crate::model::{Result, ensure};

/// `flags` are added to those of open(2).
pub(super) fn open_regular(path: &Path, options: &mut OpenOptions, flags: i32) -> Result<(File, Metadata)> {
    let file = open_with_flags(path, options, flags)?;
    let metadata = file.metadata()?;
    ensure!(metadata.is_file(), InvalidInput, "not a regular file");
    Ok((file, metadata))
}

#[cfg(unix)]
fn open_with_flags(path: &Path, options: &mut OpenOptions, flags: i32) -> std::io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;

    // Without O_NONBLOCK, opening a FIFO would wait for a writer. The flag also marks the descriptor as ours.
    match options.custom_flags(flags | libc::O_NONBLOCK).open(path) {
        // A regular file answers so while a file server such as Samba holds a lease on it. The holder has now been
        // asked to let go, and the kernel bounds the wait.
        Err(error) if error.kind() == std::io::ErrorKind::WouldBlock && path.is_file() => {
            let file = options.custom_flags(flags).open(path)?;
            rustix::fs::fcntl_setfl(&file, rustix::fs::fcntl_getfl(&file)? | rustix::fs::OFlags::NONBLOCK)?;
            Ok(file)
        }
        outcome => outcome,
    }
}

#[cfg(not(unix))]
fn open_with_flags(path: &Path, options: &mut OpenOptions, _: i32) -> std::io::Result<File> {
    options.open(path)
}
