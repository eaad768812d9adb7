//! A window of a [`Source`] that checks every range before it is read or allocated for.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::{fmt, io};

use super::{LOCAL_MERGE_GAP, Source};
use crate::model::{Context, Result, bail, ensure, scratch_bytes, zeroed_bytes};

const READ_TOO_MUCH: &str = "the source read more than it was asked for";

/// What the format crates read from. Offsets count from the window's start.
#[derive(Clone)]
#[doc(hidden)]
pub struct Input<'a> {
    source: Arc<dyn Source + 'a>,
    start: u64,
    len: u64,
    /// Every read needs it several times, and the source is some calls away.
    merge_gap: u64,
}

impl<'a> Input<'a> {
    pub fn new(source: impl Source + 'a) -> Result<Self> {
        let len = source.len()?;
        Ok(Self::with_len(Arc::new(source), len))
    }

    /// Takes `len` on trust, since a source can have grown after it was opened.
    pub fn with_len(source: Arc<dyn Source + 'a>, len: u64) -> Self {
        Self { merge_gap: source.merge_gap(), source, start: 0, len }
    }

    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Where the window starts in its source.
    pub fn start(&self) -> u64 {
        self.start
    }

    /// The `len` bytes at `offset`, as an input of their own.
    pub fn window(&self, offset: u64, len: u64) -> Result<Self> {
        self.check(offset, len)?;
        Ok(Self { start: self.start + offset, len, ..self.clone() })
    }

    /// An error unless `len` bytes at `offset` exist.
    #[inline]
    pub fn check(&self, offset: u64, len: u64) -> Result<()> {
        ensure!(
            offset <= self.len && len <= self.len - offset,
            Corrupt,
            "truncated: {len} bytes are needed at offset {}, but the data ends at {}",
            self.start.saturating_add(offset),
            self.start + self.len
        );
        Ok(())
    }

    /// The whole window, if it is in memory.
    #[inline]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        self.source.as_bytes()?.get(self.start as usize..(self.start + self.len) as usize)
    }

    /// Makes one request, as [`Source::read_at`] does. It reads nothing beyond the window.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let wanted = self.len.saturating_sub(offset).min(buffer.len() as u64) as usize;
        match self.source.read_at(&mut buffer[..wanted], self.start + offset.min(self.len))? {
            count if count > wanted => Err(io::Error::other(READ_TOO_MUCH)),
            count => Ok(count),
        }
    }

    /// Fills `buffer` from `offset`.
    pub fn read_exact(&self, offset: u64, mut buffer: &mut [u8]) -> Result<()> {
        self.check(offset, buffer.len() as u64)?;
        let mut at = self.start + offset;
        while !buffer.is_empty() {
            match self.source.read_at(buffer, at) {
                Ok(0) => bail!(Io, "the file ends at offset {at}: it shrank while it was open"),
                Ok(count) if count > buffer.len() => bail!(Io, "{READ_TOO_MUCH}"),
                Ok(count) => {
                    buffer = &mut buffer[count..];
                    at += count as u64;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error).context(|| format!("reading at offset {at}")),
            }
        }
        Ok(())
    }

    /// The `len` bytes at `offset`: borrowed from memory, or read into a new buffer.
    pub fn read(&self, offset: u64, len: u64) -> Result<Cow<'_, [u8]>> {
        if let Some(bytes) = self.borrow(offset, len)? {
            return Ok(Cow::Borrowed(bytes));
        }
        let mut bytes = zeroed_bytes(len)?;
        self.read_exact(offset, &mut bytes)?;
        Ok(Cow::Owned(bytes))
    }

    /// The `len` bytes at `offset`: borrowed from memory, or read into reusable scratch.
    pub fn read_in<'b>(&'b self, offset: u64, len: u64, scratch: &'b mut Vec<u8>) -> Result<&'b [u8]> {
        if let Some(bytes) = self.borrow(offset, len)? {
            return Ok(bytes);
        }
        let bytes = scratch_bytes(scratch, len)?;
        self.read_exact(offset, bytes)?;
        Ok(bytes)
    }

    fn borrow(&self, offset: u64, len: u64) -> Result<Option<&[u8]>> {
        self.check(offset, len)?;
        Ok(self.as_bytes().map(|bytes| &bytes[offset as usize..][..len as usize]))
    }

    /// See [`Source::merge_gap`].
    #[inline]
    pub fn merge_gap(&self) -> u64 {
        self.merge_gap
    }

    /// Whether requests are so dear that reads should be announced with [`prefetch`](Self::prefetch).
    #[inline]
    pub fn is_distant(&self) -> bool {
        self.merge_gap() > LOCAL_MERGE_GAP
    }

    /// Announces reads to a distant source; for any other, `ranges` is not even iterated. Bad ranges are left out.
    pub fn prefetch(&self, ranges: impl IntoIterator<Item = Range<u64>>) {
        if self.is_distant() {
            let valid = ranges.into_iter().filter(|range| range.start < range.end && range.end <= self.len);
            self.source
                .prefetch(&valid.map(|range| self.start + range.start..self.start + range.end).collect::<Vec<_>>());
        }
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Input({} bytes at {})", self.len, self.start)
    }
}
