//! What the disk does when the storage or a call fails, and how it returns to the last flush.
//!
//! A write never fails in the middle of a change: what the storage refuses waits in memory, and the error is reported
//! at the next point at which a call can stop without any effect.

use std::sync::Arc;

use array_core::internal::error;
use array_core::{Error, ErrorKind, Result};
use h5_format::Address;

use super::Disk;
use crate::store::{Extent, Medium};

/// With more than this waiting for the storage, every call tries to store it, and not only those that write elements.
const MAX_BACKLOG: usize = 64 << 20;

impl Disk {
    /// The error that ended all writing, if there was one.
    pub fn check(&self) -> Result<()> {
        self.contents.check()
    }

    /// Ends all writing until a rollback.
    pub fn fail(&self, error: &Error) {
        self.contents.fail(error);
    }

    pub fn defer(&self, error: Error) {
        self.contents.defer(error);
    }

    /// For tidying up after a call has had its effect: an error of the storage is left to the next call.
    pub fn defer_io(&self, result: Result<()>) -> Result<()> {
        match result {
            Err(error) if error.kind() == ErrorKind::Io => self.defer(error),
            other => other?,
        }
        Ok(())
    }

    /// Fails, once, if the storage has since the last time.
    #[inline]
    pub fn report_deferred(&self) -> Result<()> {
        self.contents.report_deferred()
    }

    /// Whether nothing has failed, so that a call can begin at once.
    #[inline]
    pub fn is_untroubled(&self) -> bool {
        !self.has_storage_failed && self.contents.is_untroubled()
    }

    /// Comes before any other call.
    pub fn begin_call(&mut self) -> Result<()> {
        self.report_deferred()?;
        let is_much = self.has_storage_failed && self.contents.shared_layers().output.backlog_bytes() > MAX_BACKLOG;
        if is_much { self.catch_up() } else { Ok(()) }
    }

    /// For a step that writes far more than it holds in memory, and cannot wait for the storage to work again.
    pub fn check_backlog(&self) -> Result<()> {
        if self.has_storage_failed && self.contents.shared_layers().output.backlog_bytes() > 2 * MAX_BACKLOG {
            return self.contents.output(|output| output.drain());
        }
        Ok(())
    }

    /// Fails unless the storage has taken all that it refused before.
    pub fn catch_up(&mut self) -> Result<()> {
        if !self.has_storage_failed || !self.contents.shared_layers().output.has_backlog() {
            return Ok(());
        }
        self.give_back();
        self.contents.output(|output| output.drain())
    }

    /// Comes before a step that reads and cannot stop halfway. Storage of the user's own may be out of reach for a while.
    pub fn probe(&self) -> Result<()> {
        let output = &self.contents.shared_layers().output;
        if matches!(output.medium, Medium::Other(_)) && output.stored_len() > 0 {
            output.medium.storage().read_at(&mut [0], 0)?;
        }
        Ok(())
    }

    /// Follows a call that failed, and returns to the file system what that call took.
    pub fn give_back(&mut self) {
        self.has_storage_failed = true;
        self.space.trim_fresh();
        // What cannot be zeroed now stays noted for the next commit.
        _ = self.scrub();
        // The call has reported its own error, which others would only repeat.
        _ = self.report_deferred();
    }

    /// Follows a flush, or the opening of a file.
    pub(in crate::store) fn start_epoch(&mut self) {
        self.epoch.0 += 1;
        self.fresh_referents.clear();
        self.spares_in_use.clear();
        self.needs_journal = false;
        self.flushed_len = Some(self.contents.layers().output.stored_len());
        self.flushed_superblock = self.superblock.clone();
        // The superblock's extension may have moved.
        self.refresh_readers();
    }

    /// Whether the next superblock leads to other structures than that of the last flush.
    pub(in crate::store) fn has_new_root_or_extension(&self) -> bool {
        let flushed = &self.flushed_superblock;
        let next = &self.superblock;
        next.root != flushed.root
            || next.extension != flushed.extension
            || next.root_table.is_some() != flushed.root_table.is_some()
    }

    /// Comes before the first write of a commit that cannot be taken back.
    pub(in crate::store) fn pass_point_of_no_return(&mut self) {
        self.flushed_len = None;
    }

    /// Notes that a program has a reference to the header at `address`.
    pub fn note_referent(&mut self, address: Address) {
        if self.space.is_fresh(address) {
            self.fresh_referents.insert(address);
        }
    }

    /// Drops all changes since the last flush, and ends all views.
    pub(in crate::store) fn roll_back(&mut self) {
        self.fail(&error!(InvalidInput, "the writer has been rolled back since this view was made; call `view` again"));
        self.contents = Arc::new(self.contents.succeeded(self.superblock.base));
        self.superblock = self.flushed_superblock.clone();
        self.needs_journal = false;
        self.spares.clear();
        self.revoked_referents.append(&mut self.fresh_referents);
        self.budget.refund_all();
        self.refresh_readers();
        self.drop_fresh_blocks();
    }

    fn drop_fresh_blocks(&mut self) {
        self.growth_mark = None;
        for (address, size) in std::mem::take(&mut self.spares_in_use) {
            self.space.abandon(Extent::new(address, size));
        }
        self.space.roll_back();
        self.keep_reservations();
        self.give_back();
    }
}

/// Views can outlive the writer, but must not keep its file open and locked.
impl Drop for Disk {
    fn drop(&mut self) {
        self.fail(&error!(InvalidInput, "the writer of this view has ended"));
        // Nothing points to what was added since the last flush, and it may be what has filled the disk.
        if self.flushed_len.is_some() && self.space.has_fresh_blocks() && self.is_in_own_process() {
            self.drop_fresh_blocks();
        }
        self.contents.take_output();
    }
}
