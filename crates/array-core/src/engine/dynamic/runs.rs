//! Borrowed parts of an array in memory, which are read without a copy of their bytes.

use std::borrow::Cow;

use crate::engine::{Backend, DynArray, Input, MemorySource, ReadArray, Target};
use crate::model::{DType, DynArrayView, Plan, RawArray, Result};

impl DynArray {
    /// The elements in C order as borrowed runs of `length`, of which the last can be shorter. A loop that converts one
    /// run at a time keeps its results in the cache.
    ///
    /// ```
    /// use array_core::{DynArray, ReadArray};
    ///
    /// let array = DynArray::new([1u8, 2, 3, 4, 5])?;
    /// let mut sums = Vec::new();
    /// for run in array.runs(2) {
    ///     sums.push(run.read::<f64>()?.iter().sum::<f64>());
    /// }
    /// assert_eq!(sums, [3.0, 7.0, 5.0]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Panics
    /// If `length` is zero.
    pub fn runs(&self, length: usize) -> impl ExactSizeIterator<Item = DynArrayView<'_>> {
        let count = self.values().len();
        let size = self.dtype().size();
        (0..count).step_by(length).map(move |start| {
            let length = length.min(count - start);
            let bytes = Cow::Borrowed(&self.0.bytes()[start * size..][..length * size]);
            DynArrayView(RawArray { shape: [length as u64][..].into(), bytes, ..self.0.borrowed() })
        })
    }
}

impl Backend for DynArrayView<'_> {
    fn stored_shape(&self) -> &[u64] {
        self.0.shape()
    }

    fn stored_dtype(&self) -> &DType {
        self.0.dtype()
    }

    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        target.read_contiguous(plan, &Input::new(MemorySource::new(self.0.bytes()))?, 0)?;
        target.resolve(&mut self.0.heap())
    }
}

impl ReadArray for DynArrayView<'_> {}
