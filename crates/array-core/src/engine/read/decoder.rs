//! Turns elements into values that are more than their bytes, such as strings and records.
//!
//! It goes in steps, so that what the elements point to is never all in memory beside the values.

use crate::engine::Backend;
use crate::engine::convert::Converter;
use crate::model::element::decode_onto;
use crate::model::pages;
use crate::model::{DType, Element, Heap, Resolve, Result, scratch_bytes, with_capacity};

/// The elements of a step and what they point to, which should stay in a core's cache.
const STEP_BYTES: usize = 256 << 10;

pub(super) struct ValueDecoder<'a, T> {
    /// The type of the elements.
    dtype: &'a DType,
    count: usize,
    converter: Converter,
    heap: Heap,
    pub values: Vec<T>,
}

impl<'a, T: Element> ValueDecoder<'a, T> {
    pub fn new(array: &dyn Backend, dtype: &'a DType, count: usize) -> Result<Self> {
        let mut wanted = T::dtype();
        let mut heap = Heap::within(array.read_limits());
        if wanted.has_narrower_times_than(dtype) {
            wanted = wanted.with_time_indices()?;
            heap.keep_times();
        }
        let converter = Converter::new(dtype, &wanted, array.read_mode())?;
        let values = with_capacity(count as u64)?;
        Ok(Self { dtype, count, converter, heap, values })
    }

    /// Uses up all the elements, whose pointers lead into `file`.
    pub fn decode(&mut self, elements: &mut [u8], file: &mut dyn Resolve) -> Result<()> {
        let size = self.dtype.size();
        let mut converted = Vec::new();
        let mut released = 0;
        let mut step = 1;
        // A read that is repeated has left values from its first attempt.
        self.values.clear();
        self.heap.clear();
        while self.values.len() < self.count {
            let first = self.values.len();
            let count = step.min(self.count - self.values.len());
            released += pages::release(&mut elements[released..first * size]);
            let mut bytes = &mut elements[first * size..][..count * size];
            self.heap.resolve(self.dtype, bytes, file)?;
            if !self.converter.is_copy() {
                let from = std::mem::replace(&mut bytes, scratch_bytes(&mut converted, (count * T::SIZE) as u64)?);
                bytes.fill(0);
                self.converter.run(from, bytes, count, &mut self.heap)?;
            }
            decode_onto(&mut self.values, bytes, count, &self.heap)?;
            let used = bytes.len() + self.heap.clear();
            step = if used > STEP_BYTES { count.div_ceil(2) } else { 2 * count };
        }
        Ok(())
    }
}
