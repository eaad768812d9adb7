//! A decoded chunk that may still be shuffled.

use crate::transpose;

/// What [`Pipeline::decode_planes`](crate::Pipeline::decode_planes) returns: a chunk whose elements are either whole or
/// still split into byte planes.
#[derive(Clone, Copy, Debug)]
pub struct Planes<'a> {
    bytes: &'a [u8],
    element_size: usize,
    is_shuffled: bool,
}

impl<'a> Planes<'a> {
    pub(crate) fn new(bytes: &'a [u8], element_size: usize, is_shuffled: bool) -> Self {
        Self { bytes, element_size, is_shuffled: is_shuffled && element_size > 1 }
    }

    /// The chunk's bytes, if its elements are whole already.
    pub fn as_bytes(&self) -> Option<&'a [u8]> {
        (!self.is_shuffled).then_some(self.bytes)
    }

    /// Fills `output` with whole elements, starting at the one whose position in C order is `first`.
    ///
    /// # Panics
    ///
    /// If `output` does not hold a whole number of elements, or they reach past the chunk's end.
    #[inline]
    pub fn copy_to(&self, first: usize, output: &mut [u8]) {
        let whole = &self.bytes[first * self.element_size..][..output.len()];
        assert!(output.len().is_multiple_of(self.element_size), "the output ends within an element");
        if self.is_shuffled {
            transpose::join_planes(self.bytes, self.element_size, first, output);
        } else {
            output.copy_from_slice(whole);
        }
    }
}
