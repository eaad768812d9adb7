//! Direct I/O on Linux, where buffer address, file offset and length must all be aligned; see open(2) and statx(2).

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use rustix::fs::{AtFlags, StatxFlags};

use crate::model::{Error, Result, error, scratch_bytes};

/// Unaligned reads up to this size go through a buffer of their own. Larger ones go to the aligned part of the caller's
/// and are moved into place, which leaves a short tail for the next read.
const BOUNCE_BYTES: usize = 256 << 10;

/// The most that is read at once, so that one thread can move its bytes while the disk serves another.
const REQUEST_BYTES: usize = 16 << 20;

thread_local! {
    /// Kept between reads, since fresh pages cost more than the copy.
    static BOUNCE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// What a file system asks of direct reads.
#[derive(Debug)]
pub(super) struct Alignment {
    memory: usize,
    block: usize,
}

pub(super) fn refused() -> Error {
    error!(Unsupported, "this file system does not support direct I/O")
}

impl Alignment {
    pub(super) fn of(file: &File) -> Result<Self> {
        let status = rustix::fs::statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::DIOALIGN).map_err(io::Error::from)?;
        if status.stx_mask & StatxFlags::DIOALIGN.bits() == 0 {
            // Kernels before 6.1, and some file systems, do not say; their block size always suffices.
            let block = (status.stx_blksize as usize).clamp(4096, 64 << 10);
            return Ok(Self { memory: block, block });
        }
        match (status.stx_dio_mem_align as usize, status.stx_dio_offset_align as usize) {
            (0, _) | (_, 0) => Err(refused()),
            (memory, block) => Ok(Self { memory, block }),
        }
    }

    /// One aligned read. It may be short, as [`Source::read_at`](crate::Source::read_at) allows.
    pub(super) fn read_at(&self, file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let lead = (offset % self.block as u64) as usize;
        let padding = buffer.as_ptr().addr().wrapping_neg() % self.memory;
        let is_aligned = lead == 0 && padding == 0 && buffer.len().is_multiple_of(self.block);
        if is_aligned || buffer.len() > BOUNCE_BYTES.max(padding + self.block) {
            let whole_blocks = (buffer.len() - padding).min(REQUEST_BYTES.max(self.block)) / self.block * self.block;
            let count =
                file.read_at(&mut buffer[padding..][..whole_blocks], offset - lead as u64)?.saturating_sub(lead);
            if padding + lead > 0 {
                buffer.copy_within(padding + lead..padding + lead + count, 0);
            }
            return Ok(count);
        }
        let length = (lead + buffer.len()).next_multiple_of(self.block);
        let mut bounce = BOUNCE.take();
        let room = scratch_bytes(&mut bounce, (length + self.memory) as u64)?;
        let start = room.as_ptr().addr().next_multiple_of(self.memory) - room.as_ptr().addr();
        let aligned = &mut room[start..start + length];
        let count = file.read_at(aligned, offset - lead as u64)?.saturating_sub(lead).min(buffer.len());
        buffer[..count].copy_from_slice(&aligned[lead..lead + count]);
        BOUNCE.set(bounce);
        Ok(count)
    }
}
