//! Appends the fields of one structure to a buffer (section I).

use crate::{Address, Sizes, checksum};

/// The mirror of [`Decoder`](crate::Decoder). The structure starts where the buffer ended when this was made.
#[derive(Debug)]
pub struct Encoder<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
    pub sizes: Sizes,
}

impl<'a> Encoder<'a> {
    #[inline]
    pub fn new(out: &'a mut Vec<u8>, sizes: Sizes) -> Self {
        Self { start: out.len(), out, sizes }
    }

    /// An encoder for a structure that starts here, within this one.
    #[inline]
    pub fn nested(&mut self) -> Encoder<'_> {
        Encoder::new(self.out, self.sizes)
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.out.len() - self.start
    }

    /// The structure so far, for filling in a size that is known only afterwards.
    #[inline]
    pub fn written(&mut self) -> &mut [u8] {
        &mut self.out[self.start..]
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.out.extend_from_slice(bytes);
        self
    }

    #[inline]
    pub fn zeros(&mut self, count: usize) -> &mut Self {
        self.out.resize(self.out.len() + count, 0);
        self
    }

    /// Zeros up to the next multiple of `unit` from the structure's start.
    #[inline]
    pub fn align(&mut self, unit: usize) -> &mut Self {
        self.zeros(self.position().next_multiple_of(unit) - self.position())
    }

    #[inline]
    pub fn u8(&mut self, value: u8) -> &mut Self {
        self.bytes(&[value])
    }

    #[inline]
    pub fn u16(&mut self, value: u16) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    #[inline]
    pub fn u32(&mut self, value: u32) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    #[inline]
    pub fn u64(&mut self, value: u64) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    /// The low `width` bytes of `value`; `width` is at most 8.
    #[inline]
    pub fn uint(&mut self, value: u64, width: usize) -> &mut Self {
        self.bytes(&value.to_le_bytes()[..width])
    }

    #[inline]
    pub fn length(&mut self, value: u64) -> &mut Self {
        self.uint(value, self.sizes.length.into())
    }

    #[inline]
    pub fn address(&mut self, address: impl Into<Option<Address>>) -> &mut Self {
        self.uint(address.into().map_or(u64::MAX, |address| address.0), self.sizes.offset.into())
    }

    pub fn c_string(&mut self, text: &[u8]) -> &mut Self {
        self.bytes(text).u8(0)
    }

    /// The checksum of the structure so far.
    pub fn checksum(&mut self) -> &mut Self {
        let sum = checksum::lookup3(self.written());
        self.u32(sum)
    }
}
