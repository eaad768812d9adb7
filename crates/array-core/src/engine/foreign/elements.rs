//! The two sides of a conversion: bytes, and whoever knows what the pointers in them mean.

use std::fmt;

use crate::engine::DynArray;
use crate::model::{DType, Heap, RawArray, Reference, ReferenceKind, Result, ToShape, byte_count, zeroed_bytes};

/// Follows the pointers in elements that are read.
pub trait PointerSource {
    /// The text of a string without its terminator, or `None` for a null pointer.
    fn string(&self, pointer: &[u8]) -> Option<&[u8]>;

    /// The items of a sequence, of `item_size` bytes each.
    ///
    /// # Errors
    /// If the pointer is invalid.
    fn sequence(&self, pointer: &[u8], item_size: usize) -> Result<&[u8]>;

    /// The reference that the bytes stand for.
    ///
    /// # Errors
    /// If they stand for none.
    fn reference(&self, pointer: &[u8], kind: ReferenceKind) -> Result<Reference>;
}

/// Keeps what the pointers in new elements point to. Null pointers are zero bytes, and are made without it.
///
/// # Errors
/// Each method fails if the value cannot be kept.
pub trait PointerSink {
    /// Keeps a copy of `text`, and sets `pointer` to it.
    fn put_string(&mut self, text: &[u8], pointer: &mut [u8]) -> Result<()>;

    /// Keeps a copy of `count` items, and sets `pointer` to it.
    fn put_sequence(&mut self, items: &[u8], count: usize, pointer: &mut [u8]) -> Result<()>;

    /// Sets `pointer` to stand for `reference`.
    fn put_reference(&mut self, reference: Reference, kind: ReferenceKind, pointer: &mut [u8]) -> Result<()>;
}

/// The elements that a [`Conversion`](super::Conversion) reads: those of a [`DynArray`], or a program's own.
#[derive(Clone, Copy)]
pub struct Elements<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) pointers: &'a dyn PointerSource,
}

impl<'a> Elements<'a> {
    /// Elements whose pointers `pointers` can follow.
    pub fn new(bytes: &'a [u8], pointers: &'a dyn PointerSource) -> Self {
        Self { bytes, pointers }
    }
}

impl<'a> From<&'a DynArray> for Elements<'a> {
    fn from(array: &'a DynArray) -> Self {
        Self::new(array.0.bytes(), array.0.heap())
    }
}

/// The elements that a [`Conversion`](super::Conversion) writes: those of a [`DynArray`], or a program's own.
pub struct ElementsMut<'a> {
    pub(super) bytes: &'a mut [u8],
    pub(super) pointers: &'a mut dyn PointerSink,
}

impl<'a> ElementsMut<'a> {
    /// Elements whose pointers `pointers` is to make.
    pub fn new(bytes: &'a mut [u8], pointers: &'a mut dyn PointerSink) -> Self {
        Self { bytes, pointers }
    }
}

impl<'a> From<&'a mut DynArray> for ElementsMut<'a> {
    fn from(array: &'a mut DynArray) -> Self {
        Self::new(array.0.bytes.to_mut(), array.0.heap.to_mut())
    }
}

impl fmt::Debug for Elements<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Elements({} bytes)", self.bytes.len())
    }
}

impl fmt::Debug for ElementsMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ElementsMut({} bytes)", self.bytes.len())
    }
}

impl DynArray {
    /// Elements of any type whose bytes are zero and whose pointers are null.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn zeroed(shape: impl ToShape, dtype: DType) -> Result<Self> {
        let shape = shape.to_shape()?;
        let bytes = zeroed_bytes(byte_count(&shape, dtype.size())?)?;
        RawArray::from_bytes(&shape, dtype, bytes).map(Self)
    }
}

impl PointerSource for Heap {
    fn string(&self, pointer: &[u8]) -> Option<&[u8]> {
        (!Self::is_null(pointer)).then(|| self.bytes(pointer))
    }

    fn sequence(&self, pointer: &[u8], _: usize) -> Result<&[u8]> {
        Ok(self.bytes(pointer))
    }

    fn reference(&self, pointer: &[u8], _: ReferenceKind) -> Result<Reference> {
        Ok(Heap::reference(self, pointer))
    }
}

impl PointerSink for Heap {
    fn put_string(&mut self, text: &[u8], pointer: &mut [u8]) -> Result<()> {
        self.push_bytes(text, pointer)
    }

    fn put_sequence(&mut self, items: &[u8], _: usize, pointer: &mut [u8]) -> Result<()> {
        self.push_bytes(items, pointer)
    }

    fn put_reference(&mut self, reference: Reference, _: ReferenceKind, pointer: &mut [u8]) -> Result<()> {
        self.push_reference(reference, pointer)
    }
}
