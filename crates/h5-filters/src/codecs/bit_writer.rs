//! Writing bits, the most significant of each byte first.

/// Bits that do not fit are dropped, and [`finish`](Self::finish) tells.
pub(super) struct BitWriter<'a> {
    bytes: &'a mut [u8],
    len: usize,
    /// Its lowest `pending_count` bits, fewer than 32, are yet to be stored.
    pending: u64,
    pending_count: u32,
}

impl<'a> BitWriter<'a> {
    pub(super) fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, len: 0, pending: 0, pending_count: 0 }
    }

    /// The lowest `count` bits of `value`, up to 64.
    #[inline]
    pub(super) fn put(&mut self, value: u64, count: u32) {
        if count > 32 {
            self.put_short(value >> 32, count - 32);
        }
        self.put_short(value, count.min(32));
    }

    /// That many zeros, and a one.
    #[inline]
    pub(super) fn unary(&mut self, zeros: u32) {
        (0..zeros / 32).for_each(|_| self.put_short(0, 32));
        self.put_short(1, zeros % 32 + 1);
    }

    #[inline]
    fn put_short(&mut self, value: u64, count: u32) {
        self.pending = self.pending << count | value & ((1 << count) - 1);
        self.pending_count += count;
        if self.pending_count >= 32 {
            self.pending_count -= 32;
            self.store(&((self.pending >> self.pending_count) as u32).to_be_bytes());
        }
    }

    #[inline]
    fn store(&mut self, bytes: &[u8]) {
        if let Some(place) = self.bytes.get_mut(self.len..self.len + bytes.len()) {
            place.copy_from_slice(bytes);
        }
        self.len += bytes.len();
    }

    pub(super) fn has_overflowed(&self) -> bool {
        self.len > self.bytes.len()
    }

    /// Fills up the last byte with zeros. Returns the number of bytes, if all have fitted.
    pub(super) fn finish(mut self) -> Option<usize> {
        let last = ((self.pending << (32 - self.pending_count)) as u32).to_be_bytes();
        self.store(&last[..self.pending_count.div_ceil(8) as usize]);
        (!self.has_overflowed()).then_some(self.len)
    }

    /// Like [`finish`](Self::finish), but after a whole last byte it adds another, as libhdf5's packing filters do.
    pub(super) fn finish_with_spare_bit(mut self) -> Option<usize> {
        self.put(0, 1);
        self.finish()
    }
}
