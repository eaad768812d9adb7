//! libhdf5's SWMR writer gives up its lock. All that tells of it is a flag in the superblock (section II.A of HDF5's
//! specification), which a crash leaves set.

use std::fs::File;
use std::iter;
use std::path::Path;

use crate::os::open::open_regular;
use crate::os::positional::read_exact_at;

const SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
/// Older superblocks have no flags that count.
const LEAST_VERSION: u8 = 3;
const SWMR_WRITER: u8 = 4;

pub(super) fn may_have_writer(path: &Path) -> bool {
    let opened = open_regular(path, File::options().read(true), 0);
    opened.is_ok_and(|(file, metadata)| {
        is_flagged(&file, metadata.len()) && is_open_here_for_writing(&file) != Some(false)
    })
}

/// A superblock lies at the start, or behind a user block of 512 bytes times a power of two.
fn is_flagged(file: &File, len: u64) -> bool {
    let offsets = iter::successors(Some(0), |&offset: &u64| offset.max(256).checked_mul(2));
    for offset in offsets.take_while(|&offset| offset < len) {
        let mut start = [0; 12];
        if read_exact_at(file, &mut start, offset).is_ok() && start.starts_with(SIGNATURE) {
            let [.., version, _offset_size, _length_size, flags] = start;
            return version >= LEAST_VERSION && flags & SWMR_WRITER != 0;
        }
    }
    false
}

/// Whether any process has the file open for writing, if that can be told, as it cannot on a file system that other
/// machines share. `file` is open for reading only.
pub fn is_open_for_writing(file: &File) -> Option<bool> {
    if super::mark::is_local(file) { is_open_here_for_writing(file) } else { None }
}

/// Linux grants a read lease only while nobody has the file open for writing, and only to its owner; see fcntl(2).
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn is_open_here_for_writing(file: &File) -> Option<bool> {
    const F_SETSIG: libc::c_int = 10;

    // SAFETY: the descriptor is open, and these commands take an integer.
    let control = |command, value: libc::c_int| unsafe {
        libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), command, value) == 0
    };
    // A writer that came during the lease would get us SIGIO, which kills. SIGURG is ignored.
    if control(F_SETSIG, libc::SIGURG) && control(libc::F_SETLEASE, libc::F_RDLCK) {
        return control(libc::F_SETLEASE, libc::F_UNLCK).then_some(false);
    }
    (std::io::Error::last_os_error().kind() == std::io::ErrorKind::WouldBlock).then_some(true)
}

/// Other systems do not tell whether a file is open for writing.
#[cfg(not(target_os = "linux"))]
fn is_open_here_for_writing(_: &File) -> Option<bool> {
    None
}
