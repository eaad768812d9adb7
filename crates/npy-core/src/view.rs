//! The elements of an `.npy` file where they lie in memory.

use std::ops::Range;

use array_core::internal::{ensure, view, view_mut};
use array_core::{Element, Limits, Result};

use crate::Header;

/// An `.npy` file in memory, whose elements are used without a copy: a byte slice, a [`Mapping`](crate::Mapping) or,
/// to change the file in place, a [`MappingMut`](crate::MappingMut).
///
/// ```
/// use npy_core::{MappingMut, View};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("counts.npy");
/// npy_core::save(&path, [1u32, 2, 3])?;
/// # #[allow(unsafe_code)]
/// // SAFETY: nothing else uses the file meanwhile.
/// let mut view = View::new(unsafe { MappingMut::open(&path)? })?;
/// view.as_mut_slice::<u32>()?[0] = 7;
/// view.into_inner().flush()?;
/// assert_eq!(npy_core::load::<u32>(&path)?[..], [7, 2, 3]);
/// # Ok::<(), npy_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct View<B> {
    bytes: B,
    header: Header,
}

impl<B: AsRef<[u8]>> View<B> {
    /// Reads the header.
    ///
    /// # Errors
    /// As [`File::open`](crate::File::open).
    pub fn new(bytes: B) -> Result<Self> {
        let header = Header::decode(bytes.as_ref(), &Limits::default())?;
        Self::with_header(bytes, header)
    }

    #[doc(hidden)]
    pub fn with_header(bytes: B, header: Header) -> Result<Self> {
        header.check_fits(bytes.as_ref().len() as u64)?;
        Ok(Self { bytes, header })
    }

    /// The shape and type of the array.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// See [`File::in_stored_order`](crate::File::in_stored_order). Only this way can Fortran order be viewed.
    #[must_use]
    pub fn in_stored_order(mut self) -> Self {
        self.header.use_stored_order();
        self
    }

    /// The elements in C order. A `[T; N]` takes the last axis.
    ///
    /// ```
    /// let mut bytes = Vec::new();
    /// npy_core::WriteOptions::new().write(&mut bytes, [[255u8, 0, 0], [0, 0, 255]])?;
    /// assert_eq!(npy_core::View::new(&bytes)?.as_slice::<[u8; 3]>()?[1], [0, 0, 255]);
    /// # Ok::<(), npy_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless they are numbers of just this type, in this machine's byte order, aligned in memory, and in C order.
    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        view(self.header.shape(), self.header.dtype(), &self.bytes.as_ref()[self.data()?])
    }

    /// The elements in C order, to be changed.
    ///
    /// # Errors
    /// As [`as_slice`](Self::as_slice).
    pub fn as_mut_slice<T: Element>(&mut self) -> Result<&mut [T]>
    where
        B: AsMut<[u8]>,
    {
        let data = self.data()?;
        view_mut(self.header.shape(), self.header.dtype(), &mut self.bytes.as_mut()[data])
    }

    /// The bytes of the whole file.
    pub fn into_inner(self) -> B {
        self.bytes
    }

    fn data(&self) -> Result<Range<usize>> {
        let header = &self.header;
        ensure!(
            header.is_c_contiguous(),
            InvalidInput,
            "the array is in Fortran order; `in_stored_order()` views its transpose"
        );
        Ok(header.data_offset() as usize..header.data_end() as usize)
    }
}
