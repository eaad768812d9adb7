//! Memory that is reused from chunk to chunk.

use array_core::Result;
use array_core::internal::error;

/// Bytes aligned for any number. Growing takes fresh zero pages from the allocator, so that a generous bound costs
/// only what is written, and reuse clears nothing.
#[derive(Default)]
pub(crate) struct Buffer(Vec<u64>);

impl Buffer {
    /// Room for `len` bytes, with arbitrary content.
    pub(crate) fn room(&mut self, len: usize) -> Result<&mut [u8]> {
        Ok(&mut bytemuck::cast_slice_mut(self.words(len.div_ceil(8))?)[..len])
    }

    /// Room for `count` words, with arbitrary content.
    pub(crate) fn words(&mut self, count: usize) -> Result<&mut [u64]> {
        if self.0.len() < count {
            self.0 = Vec::new();
            self.0 = bytemuck::try_zeroed_vec(count)
                .map_err(|()| error!(Limit, "no memory for a buffer of {} bytes", count.saturating_mul(8)))?;
        }
        Ok(&mut self.0[..count])
    }

    /// The first `len` bytes, as they were left.
    pub(crate) fn filled(&self, len: usize) -> &[u8] {
        &bytemuck::cast_slice(&self.0)[..len]
    }
}
