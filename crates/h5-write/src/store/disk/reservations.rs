//! The ranges that other processes may write to.
//!
//! A worker that was given up can still write, at any time. So its range counts as used until the program adopts or
//! cancels it, and otherwise for good: it is in no list of holes, and no commit or rollback cuts it off.

use std::collections::BTreeMap;

use array_core::Result;
use array_core::internal::{ensure, error};
use h5_format::Sizes;
use h5_format::superblock::Superblock;

use super::{Disk, Epoch, process_id};
use crate::store::reservation::{Locality, Reservation, Token};
use crate::store::{Content, Extent, HoleKind};

/// The largest page of common machines.
const PAGE: u64 = 64 << 10;

#[derive(Default)]
pub struct Reservations {
    /// Those that are neither adopted nor cancelled, each with the time at which it was made.
    open: BTreeMap<Token, (Extent, Epoch)>,
    has_adopted: bool,
}

impl Disk {
    /// Sets `len` bytes at the end aside, unless other processes cannot write this file or its chunks cannot lie end to
    /// end. A hole would not do, since the file lists it as free until the next commit.
    pub(in crate::store) fn reserve(&mut self, len: u64, locality: Locality) -> Result<Option<Reservation>> {
        let is_packed = self.space.needs_of(len, Content::RawData) == (HoleKind::Large, 1);
        let path = self.contents.shared_layers().output.medium.path().and_then(|path| path.to_str().map(String::from));
        let suits = is_packed && !self.is_followed() && self.sizes() == Sizes::STANDARD;
        let Some(path) = path.filter(|_| suits) else { return Ok(None) };
        let unit = if locality == Locality::SameMachine { 1 } else { PAGE };
        let size = len.max(Token::LEN as u64).checked_next_multiple_of(unit);
        let size = size.ok_or_else(|| error!(Limit, "a file has no room for {len} bytes"))?;
        let base = self.superblock.base;
        let end = base + self.space.end();
        if !end.is_multiple_of(unit) {
            self.space.leave_gap(end.next_multiple_of(unit) - end);
        }
        let range = Extent::new(self.space.extend(size)?, size);
        self.space.hand_out(range.address.0, size);
        self.space.take_stale(range.range());
        let reservation = Reservation { token: Token::random(), path, offset: base + range.address.0, len, locality };
        self.reservations.open.insert(reservation.token, (range, self.epoch));
        Ok(Some(reservation))
    }

    /// Gives up a range that nobody will write to any more.
    pub fn cancel_reservation(&mut self, token: Token) -> Result<()> {
        let (range, _) = self.open_reservation(token)?;
        self.reservations.open.remove(&token);
        self.release_as(range, Content::RawData)
    }

    /// Closes a reservation whose first `len` bytes a worker has written, and returns those. The rest of the last page
    /// stays unused, since the writer's machine may have an outdated copy of that page.
    pub fn adopt_reservation(&mut self, token: Token, len: u64) -> Result<Extent> {
        let (range, epoch) = self.open_reservation(token)?;
        // A new file's first flush can copy it into the one that it replaces, which leaves the worker with an orphan.
        ensure!(epoch == self.epoch, InvalidInput, "the reservation was made before the last flush");
        ensure!(len <= range.size, InvalidInput, "{len} bytes do not fit a reservation of {}", range.size);
        self.reservations.open.remove(&token);
        self.reservations.has_adopted = true;
        self.contents.layers().output.note_foreign_write();
        Ok(Extent::new(range.address, len))
    }

    fn open_reservation(&self, token: Token) -> Result<(Extent, Epoch)> {
        let found = self.reservations.open.get(&token).copied();
        found.ok_or_else(|| error!(InvalidInput, "the reservation is adopted, cancelled, or another writer's"))
    }

    /// Whether other processes have written elements, of which this machine's cache may have outdated pages.
    pub fn has_foreign_elements(&self) -> bool {
        self.reservations.has_adopted
    }

    /// The offset in the file from which on no worker can write.
    pub(in crate::store) fn reserved_end(&self) -> u64 {
        let ends = self.reservations.open.values().map(|(range, _)| self.superblock.base + range.range().end);
        ends.max().unwrap_or(0)
    }

    /// Follows a rollback of the space, and takes the open ranges into the file again.
    pub(super) fn keep_reservations(&mut self) {
        let mut ranges = Vec::from_iter(self.reservations.open.values().map(|(range, _)| range.range()));
        ranges.retain(|range| range.start >= self.space.end());
        ranges.sort_unstable_by_key(|range| range.start);
        for range in ranges {
            self.space.keep_beyond_end(range);
        }
    }

    /// The superblock of the last flush, with another end.
    pub(in crate::store) fn flushed_superblock_ending_at(&self, end_of_file: u64) -> Superblock {
        Superblock { end_of_file, ..self.flushed_superblock.clone() }
    }

    /// The length that the storage keeps in a rollback. `None` for a new file that has had no flush.
    pub(in crate::store) fn flushed_len_mut(&mut self) -> &mut Option<u64> {
        &mut self.flushed_len
    }

    /// False in a forked child.
    pub fn is_in_own_process(&self) -> bool {
        self.process == process_id()
    }
}
