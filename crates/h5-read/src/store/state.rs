//! Tells whether a file is still as it was at some moment, and so whether what was read from it since then is valid.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use array_core::internal::{ChangeCount, Input, has_our_writer, len_and_modified};
use array_core::{ErrorKind, Result};

use super::Monitor;

/// A result that comes wholly from checked caches is right for the moment of that check, whatever a writer has done
/// since. This bounds only how long ago that moment may be, in a file that had no writer then.
const CACHES_STAY_FRESH: Duration = Duration::from_micros(50);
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
        len_and_modified(file).map(|(len, modified)| Self { len, modified })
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

/// How a change to the file would show.
enum Evidence {
    /// Nothing is expected to change.
    Unneeded,
    /// A writer is at work that does not tell of its changes, so only a second read can confirm the first.
    Lacking,
    /// Our writer's count of changes would be another. Its other writes, to free space, do not matter.
    Count(ChangeCount),
    /// The stamp would be another. If it is too recent for that, one of our writers shows by its count while it has
    /// the file, and by the later time that it leaves behind.
    Stamp { is_recent: bool },
}

impl Evidence {
    /// The count is asked for after the stamp was taken, so that any writer which it misses starts from that stamp.
    fn after(stamp: Stamp, file: &File, monitor: &Monitor) -> Self {
        if let Some(count) = ChangeCount::of(file) {
            monitor.note_writer_that_counts(true);
            return Self::Count(count);
        }
        let is_recent = stamp.may_hide_next_write();
        if is_recent && !monitor.has_counting_writer() && (monitor.has_writer() || has_our_writer(file)) {
            monitor.note_writer();
            return Self::Lacking;
        }
        Self::Stamp { is_recent }
    }

    fn shows_change(&self, stamp: Stamp, file: &File) -> bool {
        match *self {
            Self::Unneeded => false,
            Self::Lacking => true,
            Self::Count(count) => ChangeCount::of(file) != Some(count),
            Self::Stamp { is_recent } => {
                (is_recent && ChangeCount::of(file).is_some()) || Stamp::of(file).is_ok_and(|now| now != stamp)
            }
        }
    }
}

/// One moment of a file. It *holds* as long as nothing that the file showed then has been changed.
pub(crate) struct State {
    monitor: Arc<Monitor>,
    /// The file's stamp, and when it was taken. Only a local file has one.
    stamp: Option<(Stamp, Instant)>,
    evidence: Evidence,
    /// When it was last found to hold, in nanoseconds after the stamp was taken.
    last_check: AtomicU64,
    /// How many reads from the source had ended before that check began.
    checked_reads: AtomicU64,
    /// It is set from the start if the evidence is lacking, or a change is under way.
    is_outdated: AtomicBool,
    /// The greatest length that has been seen.
    len: AtomicU64,
}

impl State {
    pub fn now(monitor: &Arc<Monitor>) -> Result<Arc<Self>> {
        let (stamp, len, evidence) = match monitor.stamped_file() {
            Some(file) => {
                let time = Instant::now();
                let stamp = Stamp::of(file)?;
                (Some((stamp, time)), stamp.len, Evidence::after(stamp, file, monitor))
            }
            None => (None, monitor.len()?, if monitor.has_writer() { Evidence::Lacking } else { Evidence::Unneeded }),
        };
        let is_outdated = match evidence {
            Evidence::Lacking => true,
            Evidence::Count(count) => count.is_within_change(),
            Evidence::Unneeded | Evidence::Stamp { .. } => false,
        };
        Ok(Arc::new(Self {
            monitor: monitor.clone(),
            stamp,
            evidence,
            last_check: 0.into(),
            checked_reads: 0.into(),
            is_outdated: is_outdated.into(),
            len: len.into(),
        }))
    }

    /// Whether the file has changed, or is known to have had a writer since it was opened.
    pub fn has_writer(&self) -> bool {
        !self.check() || self.monitor.has_writer()
    }

    pub fn has_counting_writer(&self) -> bool {
        self.monitor.has_counting_writer()
    }

    pub fn file(&self) -> Option<&File> {
        self.monitor.file()
    }

    /// Whether it was taken while our writer was replacing bytes.
    pub fn is_within_change(&self) -> bool {
        matches!(self.evidence, Evidence::Count(count) if count.is_within_change())
    }

    /// Whether the file's length can change while this state is in use.
    pub(super) fn is_growing(&self) -> bool {
        self.is_outdated() || matches!(self.evidence, Evidence::Count(_))
    }

    /// The file's bytes: up to this state's length, or without an end if a writer is at work.
    pub(super) fn input(&self, has_no_end: bool) -> Input<'static> {
        Input::with_len(self.monitor.source(), if has_no_end { u64::MAX / 2 } else { self.len() })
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
            self.monitor.note_writer_that_counts(false);
            self.is_outdated.fetch_or(stamp.may_hide_next_write(), Relaxed);
        }
    }

    /// Whether it is already known not to hold.
    #[inline]
    pub fn is_outdated(&self) -> bool {
        self.is_outdated.load(Relaxed)
    }

    /// Whether bytes that are read from now on can be kept: the tick of the clock has passed in which another write
    /// would leave the stamp as it is.
    #[inline]
    pub(super) fn would_show_any_write(&self) -> bool {
        match (&self.evidence, &self.stamp) {
            (Evidence::Stamp { is_recent: true }, Some((stamp, _))) => !stamp.may_hide_next_write(),
            _ => true,
        }
    }

    /// Whether a change to the file would be noticed.
    pub fn is_watched(&self) -> bool {
        self.stamp.is_some() || self.is_outdated()
    }

    /// Whether all that has been read in it so far is valid, and recent.
    #[inline]
    pub fn holds(&self) -> bool {
        let needs_check = match (&self.evidence, &self.stamp) {
            (Evidence::Stamp { .. }, Some((_, start))) => {
                self.checked_reads.load(SeqCst) < self.monitor.reads()
                    || start.elapsed() >= Duration::from_nanos(self.last_check.load(Relaxed)) + CACHES_STAY_FRESH
            }
            (Evidence::Count(_), _) => true,
            _ => false,
        };
        if needs_check { self.check() } else { !self.is_outdated() }
    }

    /// Whether it holds at this very moment.
    pub fn check(&self) -> bool {
        if !self.is_outdated()
            && let Some((stamp, start)) = &self.stamp
            && let Some(file) = self.monitor.file()
        {
            let now = start.elapsed().as_nanos() as u64;
            let reads = self.monitor.reads();
            if self.evidence.shows_change(*stamp, file) {
                self.is_outdated.store(true, Relaxed);
                self.monitor.note_writer();
            } else {
                self.last_check.store(now, Relaxed);
                self.checked_reads.fetch_max(reads, SeqCst);
            }
        }
        !self.is_outdated()
    }

    /// Whether repeating a read that has just ended would make no difference.
    #[inline]
    pub fn vouches_for<T>(&self, result: &Result<T>) -> bool {
        let Err(error) = result else { return self.holds() };
        match error.kind() {
            ErrorKind::Io if error.io_kind() == Some(io::ErrorKind::UnexpectedEof) => self.check(),
            // A failing source, or a caller who has cancelled.
            ErrorKind::Io if self.stamp.is_some() || !self.is_watched() => true,
            ErrorKind::Io => self.monitor.len().is_ok_and(|len| len >= self.len()),
            ErrorKind::Corrupt => self.check() && !self.may_be_within_flush(),
            _ => self.check(),
        }
    }

    fn may_be_within_flush(&self) -> bool {
        self.monitor.has_writer() && self.stamp.is_some_and(|(stamp, _)| stamp.is_within(LONGEST_COARSE_TICK))
    }
}
