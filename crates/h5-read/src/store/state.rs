//! Tells whether a file is still as it was at some moment, and so whether what was read from it since then is valid.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use array_core::internal::{Input, has_our_writer};
use array_core::{ErrorKind, Result, Source};

/// A check counts for this long, which spares small reads a system call each. No writer frees space, flushes and reuses
/// that space as quickly.
const CHECK_LASTS: Duration = Duration::from_micros(50);
/// The clock that dates files advances in ticks, and a second write within one leaves the time as it is.
const LONGEST_TICK: Duration = Duration::from_millis(20);
/// The longest tick where times have whole seconds, as on FAT. It is also how long a writer may stall within a flush.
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

    /// Whether the time of modification is less than `span` from now. It can be ahead, if it is a server's.
    fn is_within(&self, span: Duration) -> bool {
        self.modified.is_some_and(|time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()) < span)
    }

    fn may_hide_next_write(&self) -> bool {
        let since_epoch = self.modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let is_coarse = since_epoch.is_some_and(|time| time.subsec_nanos() == 0);
        self.is_within(if is_coarse { LONGEST_COARSE_TICK } else { LONGEST_TICK })
    }
}

/// What all the states of one open file share.
pub(crate) struct Monitor {
    source: Arc<dyn Source>,
    /// If not set, even a local file is taken to stay as it is.
    takes_stamps: bool,
    /// Whether anything has pointed to a writer: the caller, a mark, or a change.
    has_writer: AtomicBool,
}

impl Monitor {
    pub fn new(source: Arc<dyn Source>, takes_stamps: bool, expects_writer: bool) -> Arc<Self> {
        Arc::new(Self { source, takes_stamps, has_writer: expects_writer.into() })
    }

    pub fn file(&self) -> Option<&File> {
        self.source.as_file()
    }

    /// The length that the file has now.
    pub fn len(&self) -> io::Result<u64> {
        self.file().map_or_else(|| self.source.len(), |file| Ok(file.metadata()?.len()))
    }

    fn has_writer(&self) -> bool {
        self.has_writer.load(Relaxed)
    }
}

/// One moment of a file. It *holds* as long as the file has not been written to since.
pub(crate) struct State {
    monitor: Arc<Monitor>,
    /// The file's stamp, and when it was taken. Only a local file has one.
    stamp: Option<(Stamp, Instant)>,
    /// When the stamp was last compared with the file's, in nanoseconds after it was taken.
    last_check: AtomicU64,
    /// It is set from the start if a writer is at work.
    is_outdated: AtomicBool,
    /// The greatest length that has been seen.
    len: AtomicU64,
}

impl State {
    pub fn now(monitor: &Arc<Monitor>) -> Result<Arc<Self>> {
        let (stamp, len, is_outdated) = match monitor.file() {
            Some(file) if monitor.takes_stamps => {
                let time = Instant::now();
                let stamp = Stamp::of(file)?;
                let is_busy = stamp.may_hide_next_write() && (monitor.has_writer() || has_our_writer(file));
                monitor.has_writer.fetch_or(is_busy, Relaxed);
                (Some((stamp, time)), stamp.len, is_busy)
            }
            _ => (None, monitor.len()?, monitor.has_writer()),
        };
        let monitor = monitor.clone();
        Ok(Arc::new(Self { monitor, stamp, last_check: 0.into(), is_outdated: is_outdated.into(), len: len.into() }))
    }

    /// Whether the file has changed, or is known to have had a writer since it was opened.
    pub fn has_writer(&self) -> bool {
        !self.check() || self.monitor.has_writer()
    }

    /// The file's bytes: up to this state's length, or without an end if a writer is at work.
    pub(super) fn input(&self, has_no_end: bool) -> Input<'static> {
        Input::with_len(self.monitor.source.clone(), if has_no_end { u64::MAX / 2 } else { self.len() })
    }

    pub fn len(&self) -> u64 {
        self.len.load(Relaxed)
    }

    /// Its length, asked anew if that falls short of `wanted`.
    pub(super) fn len_reaching(&self, wanted: u64) -> u64 {
        if wanted > self.len() {
            self.len.fetch_max(self.monitor.len().unwrap_or(0), Relaxed);
        }
        self.len()
    }

    /// The superblock says that a writer has the file open.
    pub fn note_open_mark(&self) {
        if let Some((stamp, _)) = &self.stamp {
            self.monitor.has_writer.store(true, Relaxed);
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
        if !self.is_outdated()
            && let Some((stamp, start)) = &self.stamp
            && let Some(file) = self.monitor.file()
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
        self.monitor.has_writer.store(true, Relaxed);
    }

    /// Whether repeating a read that has just ended would make no difference.
    #[inline]
    pub fn vouches_for<T>(&self, result: &Result<T>) -> bool {
        match result.as_ref().map_err(|error| error.kind()) {
            Ok(_) => self.holds(),
            // A failing source, or a caller who has cancelled.
            Err(ErrorKind::Io) => !self.is_watched() || self.monitor.len().is_ok_and(|len| len >= self.len()),
            Err(ErrorKind::Corrupt) => self.check() && !self.may_be_within_flush(),
            Err(_) => self.check(),
        }
    }

    fn may_be_within_flush(&self) -> bool {
        self.monitor.has_writer() && self.stamp.is_some_and(|(stamp, _)| stamp.is_within(LONGEST_COARSE_TICK))
    }
}
