//! The mark of our writers, which tells them from readers and from libhdf5. Asking for it keeps nobody out.
//!
//! It is a read lock on one byte, which libhdf5 ignores. It belongs to the open file and not to the process, so that
//! other threads see it too, and closing another descriptor of the file does not release it; see "Open file description
//! locks" in fcntl(2). NFS and SMB turn `flock` into such a lock on all bytes; see flock(2).

#[cfg(not(target_os = "linux"))]
pub use elsewhere::*;
#[cfg(target_os = "linux")]
pub use linux::*;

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
    /// Locked by a reader that the writer's commits keep overtaking.
    const WAITING_BYTE: libc::off_t = MARKED_BYTE - 4;
    /// The start of the lock whose length is the writer's count of changes.
    const COUNT_START: libc::off_t = libc::off_t::MAX / 2;
    pub const MAX_COUNT: u64 = libc::off_t::MAX as u64 / 4;

    /// The count only grows, so the new lock takes the place of the old one in one step.
    pub fn set_count(file: &File, count: u64) -> io::Result<()> {
        if count > MAX_COUNT {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        request_range(file, libc::F_OFD_SETLK, libc::F_RDLCK, COUNT_START, count as libc::off_t).map(drop)
    }

    pub fn clear_count(file: &File) {
        _ = request_range(file, libc::F_OFD_SETLK, libc::F_UNLCK, COUNT_START, MAX_COUNT as libc::off_t);
    }

    pub fn count(file: &File) -> Option<u64> {
        let lock = request(file, libc::F_OFD_GETLK, libc::F_WRLCK, COUNT_START).ok()?;
        (c_int::from(lock.l_type) == libc::F_RDLCK && lock.l_start == COUNT_START).then_some(lock.l_len as u64)
    }

    pub fn set_waiting(file: &File, is_waiting: bool) {
        _ = request(file, libc::F_OFD_SETLK, if is_waiting { libc::F_RDLCK } else { libc::F_UNLCK }, WAITING_BYTE);
    }

    pub fn has_waiting_reader(file: &File) -> bool {
        read_lock_start(file, WAITING_BYTE) == Some(WAITING_BYTE)
    }

    /// Whether the file is on a common local file system, whose locks need no server.
    pub fn is_local(file: &File) -> bool {
        /// ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs; see statfs(2).
        const LOCAL: [u32; 7] = [0xef53, 0x5846_5342, 0x9123_683e, 0x2fc1_2fc1, 0xf2f5_2010, 0x0102_1994, 0x794c_7630];

        rustix::fs::fstatfs(file).is_ok_and(|system| LOCAL.contains(&(system.f_type as u32)))
    }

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
        request_range(file, command, kind, byte, 1)
    }

    fn request_range(
        file: &File,
        command: c_int,
        kind: c_int,
        start: libc::off_t,
        len: libc::off_t,
    ) -> io::Result<libc::flock> {
        // SAFETY: the structure holds only integers.
        let mut lock: libc::flock = unsafe { std::mem::zeroed() };
        lock.l_type = kind as c_short;
        lock.l_whence = libc::SEEK_SET as c_short;
        lock.l_start = start;
        lock.l_len = len;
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

    pub const MAX_COUNT: u64 = u64::MAX;

    pub fn set_count(file: &File, _: u64) -> io::Result<()> {
        set(file)
    }

    pub fn clear_count(_: &File) {}

    pub fn count(_: &File) -> Option<u64> {
        None
    }

    pub fn set_waiting(_: &File, _: bool) {}

    pub fn has_waiting_reader(_: &File) -> bool {
        false
    }

    pub fn is_local(_: &File) -> bool {
        false
    }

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
