//! Keeps reserved ranges within the end that the superblock states.
//!
//! The next writer of a file, libhdf5 too, allocates from that end. If this one is killed, its workers may go on, so the
//! end is raised before they hear of a range. Nothing else in the superblock changes, and the file holds what it held.

use array_core::Result;

use super::{Journal, replace_visibly};
use crate::store::{Disk, Epoch, Locality, Reservation, encoded};

/// Raising the end takes two syncs, so it leaves room for this much more, or for a fraction of what the file has gained.
const MIN_HEADROOM: u64 = 32 << 20;
const HEADROOM_DIVISOR: u64 = 4;

/// The file as it was before its end was raised.
pub struct Unraised {
    superblock: Vec<u8>,
    len: u64,
    /// The next commit states an end of its own.
    epoch: Epoch,
    /// The end that the stored superblock is sure to state.
    raised_end: u64,
}

impl Journal {
    /// `None` if other processes cannot write to this file. The journal is [idle](Self::is_idle).
    pub fn reserve(&mut self, len: u64, locality: Locality, disk: &mut Disk) -> Result<Option<Reservation>> {
        // libhdf5 expects the managers of such a file to be the last thing before its end.
        if self.keeps_free_space() {
            return Ok(None);
        }
        disk.catch_up()?;
        let Some(reservation) = disk.reserve(len, locality)? else { return Ok(None) };
        self.open_to_workers(&reservation, disk).inspect_err(|_| _ = disk.cancel_reservation(reservation.token))?;
        Ok(Some(reservation))
    }

    fn open_to_workers(&mut self, reservation: &Reservation, disk: &mut Disk) -> Result<()> {
        let end = super::end_of_file(disk);
        disk.contents.output(|output| {
            output.share_up_to(end)?;
            output.write(reservation.offset, &reservation.token.0)?;
            if reservation.locality == Locality::SameMachine { output.drain() } else { output.sync() }
        })?;
        self.raise_end(end, disk)
    }

    fn raise_end(&mut self, needed: u64, disk: &mut Disk) -> Result<()> {
        // No other writer can find a new file before it has its name.
        let Some(flushed_len) = *disk.flushed_len_mut() else { return Ok(()) };
        self.unraised.take_if(|unraised| unraised.epoch != disk.epoch());
        let unraised = self.unraised.get_or_insert_with(|| Unraised {
            superblock: self.stored_superblock.clone(),
            len: flushed_len,
            epoch: disk.epoch(),
            raised_end: 0,
        });
        if needed <= unraised.raised_end {
            return Ok(());
        }
        let end = needed + (needed.saturating_sub(unraised.len) / HEADROOM_DIVISOR).max(MIN_HEADROOM);
        // libhdf5 refuses a file that is shorter than it says.
        self.settle_length(end, disk)?;
        *disk.flushed_len_mut() = Some(end.max(flushed_len));
        self.put_superblock(superblock_ending_at(end, disk), disk)?;
        self.unraised.iter_mut().for_each(|unraised| unraised.raised_end = end);
        Ok(())
    }

    pub fn has_raised_end(&self, disk: &Disk) -> bool {
        self.is_idle() && self.unraised.as_ref().is_some_and(|unraised| unraised.epoch == disk.epoch())
    }

    /// Comes before a rollback, or the end of a writer that has nothing to commit. The file becomes as it was, but for
    /// the ranges that are still open. The caller cuts it to that length.
    pub(super) fn lower_end(&mut self, disk: &mut Disk) -> Result<()> {
        let Some(unraised) = self.unraised.as_mut().filter(|unraised| unraised.epoch == disk.epoch()) else {
            return Ok(());
        };
        unraised.raised_end = 0;
        let len = unraised.len.max(disk.reserved_end());
        let bytes = if len == unraised.len { unraised.superblock.clone() } else { superblock_ending_at(len, disk) };
        self.put_superblock(bytes, disk)?;
        *disk.flushed_len_mut() = Some(len);
        self.unraised = None;
        Ok(())
    }

    fn put_superblock(&mut self, bytes: Vec<u8>, disk: &Disk) -> Result<()> {
        self.stored_superblock.clear();
        replace_visibly(disk, || disk.contents.output(|output| output.write(disk.superblock.base, &bytes)))?;
        // The system may have dropped the pages that it could not write, and a second sync would not tell.
        self.sync(disk).inspect_err(|error| disk.fail(error))?;
        self.stored_superblock = bytes;
        Ok(())
    }
}

fn superblock_ending_at(end: u64, disk: &Disk) -> Vec<u8> {
    encoded(disk.sizes(), |e| disk.flushed_superblock_ending_at(end).encode(e))
}
