//! Large writes, which some file systems take faster if they are told of them first.

use std::fs::File;
use std::io;
use std::sync::Arc;

use super::positional::{read_exact_at, write_all_at};

/// For a shorter write, the additional call costs what it saves.
const MIN_PREALLOCATED: usize = 256 << 10;

/// Makes large writes to a file, from any thread.
#[derive(Clone, Debug)]
pub struct BulkWriter {
    file: Arc<File>,
    preallocates: bool,
}

impl BulkWriter {
    pub(super) fn new(file: Arc<File>) -> Self {
        Self { preallocates: system::gains_from_preallocation(&file), file }
    }

    /// Whether a write of `len` bytes is large enough to gain anything.
    pub fn suits(len: usize) -> bool {
        len >= MIN_PREALLOCATED
    }

    /// Writes `bytes` at `offset`, where the file has no blocks yet.
    pub fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.announce(offset, bytes.len());
        write_all_at(&self.file, bytes, offset)
    }

    /// Copies `buffer.len()` bytes of the file from one offset to another, by way of `buffer`.
    pub fn copy_within(&self, from: u64, to: u64, buffer: &mut [u8]) -> io::Result<()> {
        read_exact_at(&self.file, buffer, from)?;
        write_all_at(&self.file, buffer, to)
    }

    /// Comes before `len` bytes are written at `offset`. That write reports a full disk, so nothing fails here.
    pub(super) fn announce(&self, offset: u64, len: usize) {
        if self.preallocates {
            system::preallocate(&self.file, offset, len as u64);
        }
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs::File;

    use rustix::fs::{FallocateFlags, fallocate, fstatfs};

    /// ext4 otherwise accounts for each block on its own, which takes a fifth of the time of a write. Elsewhere the call
    /// can do harm: Btrfs stops compressing, and NFS asks its server.
    pub fn gains_from_preallocation(file: &File) -> bool {
        const EXT4: u32 = 0xef53;
        fstatfs(file).is_ok_and(|system| system.f_type as u32 == EXT4)
    }

    pub fn preallocate(file: &File, offset: u64, len: u64) {
        _ = fallocate(file, FallocateFlags::KEEP_SIZE, offset, len);
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::fs::File;

    pub fn gains_from_preallocation(_: &File) -> bool {
        false
    }

    pub fn preallocate(_: &File, _: u64, _: u64) {}
}
