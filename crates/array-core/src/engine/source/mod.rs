//! Where bytes come from: memory, a file, or a type of the user's.

mod input;

use std::io;
use std::ops::Range;
use std::sync::Arc;

pub use input::Input;

/// Bytes that can be read at any position, from many threads at once.
///
/// ```
/// use std::io;
/// use array_core::Source;
///
/// struct Zeros(u64);
///
/// impl Source for Zeros {
///     fn len(&self) -> io::Result<u64> {
///         Ok(self.0)
///     }
///
///     fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
///         let count = self.0.saturating_sub(offset).min(buffer.len() as u64) as usize;
///         buffer[..count].fill(0);
///         Ok(count)
///     }
/// }
/// ```
#[allow(clippy::len_without_is_empty, reason = "every method here is one more for implementers to consider")]
pub trait Source: Send + Sync {
    /// The number of bytes. It is asked when a file is opened, and again only to follow one that is being written.
    fn len(&self) -> io::Result<u64>;

    /// Reads from `offset` into `buffer` and returns the count, which may be short; zero means the end.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;

    /// All the bytes, if they are in memory. Readers then borrow them instead of calling `read_at`.
    fn as_bytes(&self) -> Option<&[u8]> {
        None
    }

    /// How many unwanted bytes are worth reading to save one call of `read_at`.
    fn merge_gap(&self) -> u64 {
        LOCAL_MERGE_GAP
    }

    /// Announces a batch of ranges that are about to be read, roughly in this order, so that a slow source can fetch
    /// them concurrently. Only called where [`merge_gap`](Self::merge_gap) is above its default.
    fn prefetch(&self, ranges: &[Range<u64>]) {
        let _ = ranges;
    }

    /// The local file that it reads, if there is one. An HDF5 reader asks that file for its length and its time of
    /// modification, to notice a writer. A source that wraps another should pass this on.
    fn as_file(&self) -> Option<&std::fs::File> {
        None
    }
}

/// Copying a page from the page cache costs about as much as a system call.
const LOCAL_MERGE_GAP: u64 = 4096;

/// Bytes in memory as a [`Source`]: a `Vec<u8>`, a `&'static [u8]`, a [`Mapping`](crate::Mapping) and the like.
///
/// It is a wrapper because `Source::len` on those types would hide their own `len`.
///
/// ```
/// use array_core::{MemorySource, Source};
///
/// let source = MemorySource::new(b"abcdef");
/// let mut buffer = [0; 2];
/// source.read_at(&mut buffer, 4)?;
/// assert_eq!(&buffer, b"ef");
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MemorySource<B>(B);

impl<B: AsRef<[u8]> + Send + Sync> MemorySource<B> {
    /// Wraps the bytes, without a copy.
    pub fn new(bytes: B) -> Self {
        Self(bytes)
    }
}

impl<B: AsRef<[u8]> + Send + Sync> Source for MemorySource<B> {
    fn len(&self) -> io::Result<u64> {
        Ok(self.0.as_ref().len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let bytes = self.0.as_ref();
        io::Read::read(&mut &bytes[offset.min(bytes.len() as u64) as usize..], buffer)
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        Some(self.0.as_ref())
    }
}

impl<S: Source + ?Sized> Source for Arc<S> {
    fn len(&self) -> io::Result<u64> {
        S::len(self)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        S::read_at(self, buffer, offset)
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        S::as_bytes(self)
    }

    fn merge_gap(&self) -> u64 {
        S::merge_gap(self)
    }

    fn prefetch(&self, ranges: &[Range<u64>]) {
        S::prefetch(self, ranges);
    }

    fn as_file(&self) -> Option<&std::fs::File> {
        S::as_file(self)
    }
}
