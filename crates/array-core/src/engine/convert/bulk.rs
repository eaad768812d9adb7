//! Converts arrays without pointers on all cores.

use std::sync::Mutex;

use super::{Converter, Mode};
use crate::engine::parallel::{self, WORTHWHILE_BYTES, lock};
use crate::model::{DType, DynArrayView, Heap, RawArray, Result, ToArray, byte_count, ensure};

/// The bytes of the result that a worker takes at a time. Two workers should seldom touch one new huge page at once.
const SHARE_BYTES: usize = 2 << 20;
/// The bytes that are converted and passed on at a time, so that they are still in the cache.
const PART_BYTES: usize = 1 << 20;

impl Converter {
    /// Neither type has pointers, and `from` has as many elements as `to`.
    pub(super) fn run_in_parallel(&self, from: &[u8], to: &mut [u8]) -> Result<()> {
        let count = (SHARE_BYTES.min(to.len().div_ceil(4)).max(WORTHWHILE_BYTES as usize) / self.to_size).max(1);
        let shares = from.chunks(count * self.from_size).zip(to.chunks_mut(count * self.to_size));
        let workers = shares.len();
        parallel::for_each(shares, workers, Heap::new, |heap, (from, to)| {
            self.run(from, to, to.len() / self.to_size, heap)
        })
    }
}

impl RawArray<'_> {
    /// Gives `emit` the numbers as `to`, part after part, while other threads convert the next parts.
    pub fn convert_in_parts(
        &self,
        to: &DType,
        mode: Mode,
        mut emit: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<()> {
        let converter = Converter::new(self.dtype(), to, mode)?;
        let spare = Mutex::new(Vec::<Vec<u8>>::new());
        let convert = |heap: &mut Heap, from: &[u8]| {
            let count = from.len() / converter.from_size;
            let mut part = lock(&spare).pop().unwrap_or_default();
            part.resize(count * converter.to_size, 0);
            converter.run(from, &mut part, count, heap).map(|()| part)
        };
        let parts = self.bytes().chunks(PART_BYTES / converter.to_size * converter.from_size);
        let pass_on = |part: Vec<u8>| emit(&part).map(|()| lock(&spare).push(part));
        parallel::map_in_order(parts, 4 * parallel::threads(), Heap::new, convert, pass_on)
    }
}

impl DynArrayView<'_> {
    /// Fills `out` with the values in another type. Numbers change as under [`DynArray::astype`](crate::DynArray::astype).
    ///
    /// ```
    /// use array_core::{DType, DynArrayView};
    ///
    /// let mut out = [0; 2];
    /// DynArrayView::new([2], DType::of::<u8>(), &[7, 200])?.cast_into_bytes(&DType::of::<i8>(), &mut out)?;
    /// assert_eq!(out, [7, 127]);
    /// # Ok::<(), array_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the types have nothing in common, `dtype` has pointers, or `out` has another length than the values need.
    pub fn cast_into_bytes(&self, dtype: &DType, out: &mut [u8]) -> Result<()> {
        let raw = self.to_raw()?;
        ensure!(!dtype.has_pointers(), InvalidInput, "values of {dtype} cannot be taken as bytes");
        let needed = byte_count(raw.shape(), dtype.size())?;
        ensure!(out.len() as u64 == needed, InvalidInput, "the values take {needed} bytes, not {}", out.len());
        let converter = Converter::new(raw.dtype(), dtype, Mode::Cast)?;
        if out.is_empty() || raw.bytes().is_empty() {
            out.fill(0);
            return Ok(());
        }
        converter.run_in_parallel(raw.bytes(), out)
    }
}
