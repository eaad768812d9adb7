//! Tells whether a file is still as it was at some moment.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use array_core::internal::{Input, has_our_writer, refuse_foreign_writer};
use array_core::{ErrorKind, Result};

use super::Origin;

/// A check counts for this long, which spares small reads a system call each. No writer frees space, flushes and reuses
/// that space as quickly.
const CHECK_LASTS: Duration = Duration::from_micros(50);
/// The clock that dates files advances in ticks, and a second write within one leaves the time as it is.
const LONGEST_TICK: Duration = Duration::from_millis(20);
/// The same where times have whole seconds, as on FAT. It is also how long a writer may stall within a flush.
const LONGEST_COARSE_TICK: Duration = Duration::from_secs(2);

/// What any write to a file changes.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    len: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    fn of(file: &File) -> io::Result<Self> {
        file.metadata().map(|metadata| Self { len: metadata.len(), modified: metadata.modified().ok() })
    }

    /// A server's clock can be ahead.
    fn is_within(&self, span: Duration) -> bool {
        self.modified.is_some_and(|time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()) < span)
    }

    fn may_hide_next_write(&self) -> bool {
        let since_epoch = self.modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        self.is_within(if since_epoch.is_some_and(|time| time.subsec_nanos() == 0) {
            LONGEST_COARSE_TICK
        } else {
            LONGEST_TICK
        })
    }
}

/// One moment of a file.
pub(crate) struct State {
    pub origin: Arc<Origin>,
    /// With the time when it was taken. Only a local file has one.
    stamp: Option<(Stamp, Instant)>,
    /// In nanoseconds after that time.
    last_check: AtomicU64,
    /// From the start, if a writer is at work.
    is_outdated: AtomicBool,
    /// The greatest length that has been seen.
    len: AtomicU64,
}

impl State {
    pub(super) fn now(origin: &Arc<Origin>) -> Result<Arc<Self>> {
        let options = &origin.session.options;
        let (stamp, len, is_outdated) = match origin.source.as_file().filter(|_| !options.salvage) {
            Some(file) => {
                let time = Instant::now();
                let stamp = Stamp::of(file)?;
                let is_busy = stamp.may_hide_next_write() && (origin.has_writer() || has_our_writer(file));
                origin.has_writer.fetch_or(is_busy, Relaxed);
                (Some((stamp, time)), stamp.len, is_busy)
            }
            None => (None, origin.len()?, options.swmr),
        };
        // This comes after the stamp, so that a writer who starts in between is noticed by its first write.
        if let Some(file) = origin.source.as_file()
            && origin.path.is_some()
            && options.looks_for_writer()
        {
            refuse_foreign_writer(file)?;
        }
        let last_check = 0.into();
        let is_outdated = is_outdated.into();
        Ok(Arc::new(Self { origin: origin.clone(), stamp, last_check, is_outdated, len: len.into() }))
    }

    /// The file's bytes: up to this state's length, or without an end if a writer is at work.
    pub fn input(&self, has_no_end: bool) -> Input<'static> {
        Input::with_len(self.origin.source.clone(), if has_no_end { u64::MAX / 2 } else { self.len() })
    }

    pub fn len(&self) -> u64 {
        self.len.load(Relaxed)
    }

    /// Its length, asked anew if that falls short of `wanted`.
    pub fn len_reaching(&self, wanted: u64) -> u64 {
        if wanted > self.len() {
            self.len.fetch_max(self.origin.len().unwrap_or(0), Relaxed);
        }
        self.len()
    }

    /// The superblock says that a writer has the file open.
    pub fn note_open_mark(&self) {
        self.origin.is_marked_open.store(true, Relaxed);
        if let Some((stamp, _)) = &self.stamp {
            self.origin.has_writer.store(true, Relaxed);
            self.is_outdated.fetch_or(stamp.may_hide_next_write(), Relaxed);
        }
    }

    /// Whether it is already known not to hold.
    #[inline]
    pub fn is_outdated(&self) -> bool {
        self.is_outdated.load(Relaxed)
    }

    /// Whether a change to the file would be noticed.
    pub fn is_watched(&self) -> bool {
        self.stamp.is_some() || self.is_outdated()
    }

    #[inline]
    pub fn holds(&self) -> bool {
        let is_checked = self.stamp.as_ref().is_none_or(|(_, start)| {
            start.elapsed() < Duration::from_nanos(self.last_check.load(Relaxed)) + CHECK_LASTS
        });
        if is_checked { !self.is_outdated() } else { self.check() }
    }

    /// Whether it holds at this very moment.
    pub fn check(&self) -> bool {
        if let (Some((stamp, start)), Some(file), false) =
            (&self.stamp, self.origin.source.as_file(), self.is_outdated())
        {
            let now = start.elapsed().as_nanos() as u64;
            match Stamp::of(file) {
                Ok(current) if current != *stamp => self.outdate(),
                _ => self.last_check.store(now, Relaxed),
            }
        }
        !self.is_outdated()
    }

    fn outdate(&self) {
        self.is_outdated.store(true, Relaxed);
        self.origin.has_writer.store(true, Relaxed);
    }

    /// Whether repeating a read that has just ended would make no difference.
    #[inline]
    pub fn vouches_for<T>(&self, result: &Result<T>) -> bool {
        match result.as_ref().map_err(|error| error.kind()) {
            Ok(_) => self.holds(),
            // A failing source, or a caller who has cancelled.
            Err(ErrorKind::Io) => !self.is_watched() || self.origin.len().is_ok_and(|len| len >= self.len()),
            Err(ErrorKind::Corrupt) => self.check() && !self.may_be_within_flush(),
            Err(_) => self.check(),
        }
    }

    fn may_be_within_flush(&self) -> bool {
        self.origin.has_writer() && self.stamp.is_some_and(|(stamp, _)| stamp.is_within(LONGEST_COARSE_TICK))
    }
}
