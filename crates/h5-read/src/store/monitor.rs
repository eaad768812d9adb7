//! The source of an open file, with what has been learnt about its writers.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

use array_core::Source;
use array_core::internal::ask_writer_to_wait;
use array_core::internal::parallel::lock;

/// What all the states of one open file share.
pub(crate) struct Monitor {
    source: Arc<dyn Source>,
    /// If not set, even a local file is taken to stay as it is.
    takes_stamps: bool,
    /// Whether anything has pointed to a writer: the caller, a mark, or a change.
    has_writer: AtomicBool,
    /// Whether the last writer that was seen counts its changes, as ours do on Linux.
    has_counting_writer: AtomicBool,
    /// How many reads from the source have ended.
    reads: AtomicU64,
    /// How many [`WaitRequest`]s there are. They share one lock.
    wait_requests: Mutex<usize>,
}

impl Monitor {
    pub fn new(source: Arc<dyn Source>, takes_stamps: bool, expects_writer: bool) -> Arc<Self> {
        Arc::new(Self {
            source,
            takes_stamps,
            has_writer: expects_writer.into(),
            has_counting_writer: false.into(),
            reads: 0.into(),
            wait_requests: Mutex::default(),
        })
    }

    pub fn file(&self) -> Option<&File> {
        self.source.as_file()
    }

    pub(super) fn stamped_file(&self) -> Option<&File> {
        if self.takes_stamps { self.file() } else { None }
    }

    /// The length that the file has now.
    pub fn len(&self) -> io::Result<u64> {
        self.file().map_or_else(|| self.source.len(), |file| Ok(file.metadata()?.len()))
    }

    pub(super) fn has_writer(&self) -> bool {
        self.has_writer.load(Relaxed)
    }

    pub(super) fn note_writer(&self) {
        self.has_writer.store(true, Relaxed);
    }

    pub fn has_counting_writer(&self) -> bool {
        self.has_counting_writer.load(Relaxed)
    }

    pub(super) fn note_writer_that_counts(&self, counts: bool) {
        self.note_writer();
        self.has_counting_writer.store(counts, Relaxed);
    }

    /// The source, with its reads counted if the file is watched.
    pub(super) fn source(self: &Arc<Self>) -> Arc<dyn Source> {
        if self.stamped_file().is_some() { Arc::new(Counted(self.clone())) } else { self.source.clone() }
    }

    pub(super) fn reads(&self) -> u64 {
        self.reads.load(SeqCst)
    }

    /// Asks the writer to put off each commit for a moment, until the request is dropped.
    pub fn ask_writer_to_wait(&self) -> WaitRequest<'_> {
        self.change_wait_requests(1);
        WaitRequest(self)
    }

    fn change_wait_requests(&self, change: isize) {
        let mut requests = lock(&self.wait_requests);
        *requests = requests.saturating_add_signed(change);
        if let Some(file) = self.file() {
            ask_writer_to_wait(file, *requests > 0);
        }
    }
}

pub(crate) struct WaitRequest<'a>(&'a Monitor);

impl Drop for WaitRequest<'_> {
    fn drop(&mut self) {
        self.0.change_wait_requests(-1);
    }
}

/// Counts reads, and gives an early end an error of its own kind. It lends no bytes, since what is read through a loan could not be counted.
struct Counted(Arc<Monitor>);

impl Source for Counted {
    fn len(&self) -> io::Result<u64> {
        self.0.source.len()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let result = self.0.source.read_at(buffer, offset);
        self.0.reads.fetch_add(1, SeqCst);
        match result {
            Ok(0) if !buffer.is_empty() => {
                Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the file ends there: it shrank while it was open"))
            }
            result => result,
        }
    }

    fn merge_gap(&self) -> u64 {
        self.0.source.merge_gap()
    }

    fn prefetch(&self, ranges: &[Range<u64>]) {
        self.0.source.prefetch(ranges);
    }
}
