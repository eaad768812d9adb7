//! Elements of 1, 2, 4 or 8 bytes as `u64`, a batch at a time.
//!
//! The filters that work on numbers make a few simple passes over each batch. Those vectorise, and serve every size and
//! byte order.

use multiversion::multiversion;

/// Few enough to stay in the first cache.
const BATCH: usize = 512;

#[derive(Clone, Copy)]
pub(super) struct Numbers {
    pub(super) size: usize,
    pub(super) is_big_endian: bool,
}

impl Numbers {
    /// Hands the bits of all `elements` to `take`, and stops if that returns nothing.
    #[inline(always)]
    pub(super) fn read(self, elements: &[u8], mut take: impl FnMut(&mut [u64]) -> Option<()>) -> Option<()> {
        let mut batch = [0; BATCH];
        for elements in elements.chunks(BATCH * self.size) {
            let batch = &mut batch[..elements.len() / self.size];
            load(self, elements, batch);
            take(batch)?;
        }
        Some(())
    }

    /// Sets all `elements` to the low bits of what `make` gives.
    #[inline(always)]
    pub(super) fn write(self, elements: &mut [u8], mut make: impl FnMut(&mut [u64])) {
        let mut batch = [0; BATCH];
        for elements in elements.chunks_mut(BATCH * self.size) {
            let batch = &mut batch[..elements.len() / self.size];
            make(batch);
            store(self, batch, elements);
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn load(numbers: Numbers, elements: &[u8], batch: &mut [u64]) {
    #[inline(always)]
    fn each<const SIZE: usize, T: Into<u64>>(elements: &[u8], batch: &mut [u64], number: impl Fn([u8; SIZE]) -> T) {
        for (to, from) in batch.iter_mut().zip(elements.as_chunks().0) {
            *to = number(*from).into();
        }
    }
    match (numbers.size, numbers.is_big_endian) {
        (1, _) => each(elements, batch, u8::from_le_bytes),
        (2, false) => each(elements, batch, u16::from_le_bytes),
        (2, true) => each(elements, batch, u16::from_be_bytes),
        (4, false) => each(elements, batch, u32::from_le_bytes),
        (4, true) => each(elements, batch, u32::from_be_bytes),
        (_, false) => each(elements, batch, u64::from_le_bytes),
        (_, true) => each(elements, batch, u64::from_be_bytes),
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn store(numbers: Numbers, batch: &[u64], elements: &mut [u8]) {
    #[inline(always)]
    fn each<const SIZE: usize>(batch: &[u64], elements: &mut [u8], bytes: impl Fn(u64) -> [u8; SIZE]) {
        for (to, from) in elements.as_chunks_mut().0.iter_mut().zip(batch) {
            *to = bytes(*from);
        }
    }
    match (numbers.size, numbers.is_big_endian) {
        (1, _) => each(batch, elements, |number| [number as u8]),
        (2, false) => each(batch, elements, |number| (number as u16).to_le_bytes()),
        (2, true) => each(batch, elements, |number| (number as u16).to_be_bytes()),
        (4, false) => each(batch, elements, |number| (number as u32).to_le_bytes()),
        (4, true) => each(batch, elements, |number| (number as u32).to_be_bytes()),
        (_, false) => each(batch, elements, u64::to_le_bytes),
        (_, true) => each(batch, elements, u64::to_be_bytes),
    }
}
