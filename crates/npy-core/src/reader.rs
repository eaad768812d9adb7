//! Arrays from a stream that cannot seek.

use std::cell::RefCell;
use std::io::{self, Read};

use array_core::internal::{Backend, Plan, StoredOrder, Target, ensure, error};
use array_core::{DType, Limits, ReadArray, Result};

use crate::Header;

/// Reads the arrays that follow each other in a pipe, a socket, a byte slice or any other [`Read`].
///
/// It consumes no byte beyond the current array. A stream has no known length, so a shape that needs more bytes than
/// come is noticed when they are read or skipped.
///
/// ```
/// use npy_core::{ReadArray, Reader, WriteOptions};
///
/// let mut bytes = Vec::new();
/// WriteOptions::new().write(&mut bytes, [1, 2])?;
/// WriteOptions::new().write(&mut bytes, [3, 4, 5])?;
///
/// let mut reader = Reader::new(&bytes[..]);
/// let mut sums = Vec::new();
/// while let Some(array) = reader.next_array()? {
///     sums.push(array.read::<i32>()?.iter().sum::<i32>());
/// }
/// assert_eq!(sums, [3, 12]);
/// # Ok::<(), npy_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Reader<R> {
    stream: Counted<R>,
    /// The end of the current array; `None` once a header has failed.
    end: Option<u64>,
    limits: Limits,
}

impl<R: Read> Reader<R> {
    /// Starts at the stream's position. Pass `&mut stream` to use the stream again afterwards.
    pub fn new(stream: R) -> Self {
        Self { stream: Counted { stream, position: 0 }, end: Some(0), limits: Limits::default() }
    }

    /// Bounds what the stream may ask of the reader.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Skips what is left of the previous array and reads the next header. `None` at the end of the stream.
    ///
    /// # Errors
    /// If the stream fails, ends within an array, or goes on with something that [`File::open`](crate::File::open)
    /// would refuse.
    pub fn next_array(&mut self) -> Result<Option<StreamArray<'_, R>>> {
        let end = self.end.ok_or_else(|| error!(InvalidInput, "the stream cannot go on after a bad header"))?;
        self.stream.skip_to(end)?;
        self.end = None;
        self.stream.position = 0;
        let header = Header::read_next(&mut self.stream, &self.limits)?;
        self.end = Some(header.as_ref().map_or(0, Header::data_end));
        Ok(header.map(|header| StreamArray { header, stream: RefCell::new(&mut self.stream), limits: self.limits }))
    }
}

/// The current array of a [`Reader`]. It is read through [`ReadArray`], whole or in parts that go forward in the stream.
///
/// An array in Fortran order needs the selected elements twice in memory, unless it is read [in its stored
/// order](Self::in_stored_order).
///
/// ```
/// use npy_core::{ReadArray, Reader, sel};
///
/// # let mut bytes = Vec::new();
/// # npy_core::WriteOptions::new().write(&mut bytes, [1, 2, 3, 4])?;
/// let mut reader = Reader::new(&bytes[..]);
/// let array = reader.next_array()?.expect("the stream has an array");
/// assert_eq!(array.read_slice::<i32>(sel![..2])?[..], [1, 2]);
/// assert_eq!(array.read_slice::<i32>(sel![2..])?[..], [3, 4]);
/// # Ok::<(), npy_core::Error>(())
/// ```
#[derive(Debug)]
pub struct StreamArray<'a, R> {
    header: Header,
    stream: RefCell<&'a mut Counted<R>>,
    limits: Limits,
}

impl<R> StreamArray<'_, R> {
    /// What the stream says about this array.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// See [`File::in_stored_order`](crate::File::in_stored_order).
    #[must_use]
    pub fn in_stored_order(mut self) -> Self {
        self.header.use_stored_order();
        self
    }
}

impl<R: Read> Backend for StreamArray<'_, R> {
    fn stored_dtype(&self) -> &DType {
        self.header.dtype()
    }

    fn stored_shape(&self) -> &[u64] {
        self.header.shape()
    }

    fn stored_order(&self) -> Option<StoredOrder> {
        Some(StoredOrder { is_fortran: !self.header.is_c_contiguous(), is_stream: true })
    }

    fn read_limits(&self) -> &Limits {
        &self.limits
    }

    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        let stream = &mut **self.stream.borrow_mut();
        self.header.fill_forward(plan, target, &mut |offset, buffer| {
            stream.skip_to(offset)?;
            stream.read_exact(buffer).map_err(|cause| match cause.kind() {
                io::ErrorKind::UnexpectedEof => stream.truncated(self.header.data_end()),
                _ => cause.into(),
            })
        })
    }
}

impl<R: Read> ReadArray for StreamArray<'_, R> {}

/// A stream that knows how far it is into the current array.
#[derive(Debug)]
struct Counted<R> {
    stream: R,
    position: u64,
}

impl<R: Read> Counted<R> {
    fn skip_to(&mut self, offset: u64) -> Result<()> {
        ensure!(offset >= self.position, InvalidInput, "the stream has passed these elements and cannot go back");
        let count = offset - self.position;
        if io::copy(&mut self.take(count), &mut io::sink())? < count { Err(self.truncated(offset)) } else { Ok(()) }
    }

    fn truncated(&self, needed: u64) -> array_core::Error {
        error!(Corrupt, "truncated: the stream ends {} bytes into an array that needs {needed}", self.position)
    }
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer).inspect(|&count| self.position += count as u64)
    }
}
