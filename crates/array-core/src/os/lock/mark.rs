//! The mark of our writers, which tells them from readers and from libhdf5. Asking for it keeps nobody out.
//!
//! It is a read lock on one byte, which libhdf5 ignores. It belongs to the open file and not to the process, so that
//! other threads see it too, and closing another descriptor of the file does not release it; see "Open file description
//! locks" in fcntl(2). NFS and SMB turn `flock` into such a lock on all bytes; see flock(2).

#[cfg(not(target_os = "linux"))]
pub use elsewhere::{clear, is_flock_on_bytes, is_set, is_unready, may_be_set, set, set_unready};
#[cfg(target_os = "linux")]
pub use linux::{clear, is_flock_on_bytes, is_set, is_unready, may_be_set, set, set_unready};

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod linux {
    use std::ffi::{c_int, c_short};
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;

    /// Beyond the end of any file, since SMB forbids writing to a byte that is locked.
    const MARKED_BYTE: libc::off_t = libc::off_t::MAX - 16;
    /// Also locked by a writer whose file is not to be read yet. A neighbouring byte would merge with the other.
    const UNREADY_BYTE: libc::off_t = MARKED_BYTE - 2;

    pub fn set(file: &File) -> io::Result<()> {
        request(file, libc::F_OFD_SETLK, libc::F_RDLCK, MARKED_BYTE).map(drop)
    }

    pub fn clear(file: &File) {
        _ = request(file, libc::F_OFD_SETLK, libc::F_UNLCK, MARKED_BYTE);
    }

    pub fn set_unready(file: &File, is_unready: bool) {
        _ = request(file, libc::F_OFD_SETLK, if is_unready { libc::F_RDLCK } else { libc::F_UNLCK }, UNREADY_BYTE);
    }

    pub fn is_unready(file: &File) -> bool {
        read_lock_start(file, UNREADY_BYTE) == Some(UNREADY_BYTE)
    }

    /// Whether one of our writers has the file open, other than through `file` itself.
    pub fn is_set(file: &File) -> bool {
        read_lock_start(file, MARKED_BYTE) == Some(MARKED_BYTE)
    }

    /// Only one of several locks on a byte is reported. Linux reports the oldest, which is the writer's, but an NFS
    /// server may report a reader's instead.
    pub fn may_be_set(file: &File) -> bool {
        let is_on_nfs = || rustix::fs::fstatfs(file).is_ok_and(|system| system.f_type == rustix::fs::NFS_SUPER_MAGIC);
        read_lock_start(file, MARKED_BYTE).is_some_and(|start| start == MARKED_BYTE || is_on_nfs())
    }

    /// Whether the `flock` that `file` holds is a lock on its bytes.
    pub fn is_flock_on_bytes(file: &File) -> bool {
        // This command asks on behalf of the process, so the open file's own locks are in its way.
        let obstacle = request(file, libc::F_GETLK, libc::F_WRLCK, 0);
        obstacle.is_ok_and(|lock| c_int::from(lock.l_type) != libc::F_UNLCK)
    }

    /// Where a read lock starts that someone else has on `byte`.
    fn read_lock_start(file: &File, byte: libc::off_t) -> Option<libc::off_t> {
        let obstacle = request(file, libc::F_OFD_GETLK, libc::F_WRLCK, byte).ok()?;
        (c_int::from(obstacle.l_type) == libc::F_RDLCK).then_some(obstacle.l_start)
    }

    fn request(file: &File, command: c_int, kind: c_int, byte: libc::off_t) -> io::Result<libc::flock> {
        // SAFETY: the structure holds only integers.
        let mut lock: libc::flock = unsafe { std::mem::zeroed() };
        lock.l_type = kind as c_short;
        lock.l_whence = libc::SEEK_SET as c_short;
        lock.l_start = byte;
        lock.l_len = 1;
        // SAFETY: the descriptor is open, and these commands take a pointer to that structure.
        let status = unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) };
        if status == 0 { Ok(lock) } else { Err(io::Error::last_os_error()) }
    }
}

/// Other systems have no such locks.
#[cfg(not(target_os = "linux"))]
mod elsewhere {
    use std::fs::File;
    use std::io;

    pub fn set(_: &File) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn clear(_: &File) {}

    pub fn set_unready(_: &File, _: bool) {}

    pub fn is_unready(_: &File) -> bool {
        false
    }

    /// Whether one of our writers is known to have the file open.
    pub fn is_set(_: &File) -> bool {
        false
    }

    pub fn may_be_set(_: &File) -> bool {
        false
    }

    pub fn is_flock_on_bytes(_: &File) -> bool {
        false
    }
}
