//! The caller's values as the bytes that a file stores.

use array_core::internal::{Axis, Dims, Input, Mode, Plan, RawArray, Target, scratch_bytes};
use array_core::{DType, MemorySource, Result};

/// How much is transposed at a time.
const SLAB_BYTES: u64 = 16 << 20;

#[derive(Debug)]
pub(super) struct Elements<'a> {
    /// The array's shape, followed by the axes of a subarray type, which NumPy has only within records.
    pub(super) shape: Dims,
    converted: RawArray<'a>,
}

impl<'a> Elements<'a> {
    /// `dtype` is no subarray. A value that it cannot hold is an error.
    pub(super) fn new(data: RawArray<'a>, dtype: &DType) -> Result<Self> {
        let (_, inner) = data.dtype().split_axes();
        let shape = data.shape().iter().chain(&inner).copied().collect();
        let converted = data.convert(&dtype.with_axes(&inner)?, Mode::Checked)?;
        Ok(Self { shape, converted: converted.with_clear_gaps()? })
    }

    /// Hands the bytes to `sink`, in one piece or several.
    pub(super) fn emit(&self, fortran_order: bool, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let bytes = self.converted.bytes();
        if !fortran_order || bytes.is_empty() {
            return sink(bytes);
        }
        // The transpose is wanted in C order, and these bytes are the transpose in Fortran order.
        let extent: Dims = self.shape.iter().rev().copied().collect();
        let size = self.converted.dtype().split_axes().0.size();
        let row_bytes = bytes.len() as u64 / extent[0];
        let rows = (SLAB_BYTES / row_bytes).max(1);
        let input = Input::new(MemorySource::new(bytes))?;
        let mut scratch = Vec::new();
        for start in (0..extent[0]).step_by(rows as usize) {
            let count = rows.min(extent[0] - start);
            let others = extent[1..].iter().map(|&length| Axis::whole(length));
            let plan = Plan::from_axes(&extent, [Axis::Stride { start, step: 1, count }].into_iter().chain(others))?;
            let slab = scratch_bytes(&mut scratch, count * row_bytes)?;
            Target::unconverted(slab, size).read_fortran(&plan, &input, 0)?;
            sink(slab)?;
        }
        Ok(())
    }
}
