//! Writing bits, the most significant of each byte first.

use multiversion::multiversion;

/// The most bits that fit in a word beside those of an unfinished byte.
const MAX_BITS: u32 = 56;

/// Each write stores a whole word, which needs no branch, so the last eight bytes of the room cannot be used. Bits that
/// do not fit are dropped, and [`finish`](Self::finish) tells.
pub(super) struct BitWriter<'a> {
    bytes: &'a mut [u8],
    /// The finished bytes.
    len: usize,
    /// Its lowest `pending_count` bits, fewer than 8, are those of the unfinished byte.
    pending: u64,
    pending_count: u32,
}

impl<'a> BitWriter<'a> {
    pub(super) fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, len: 0, pending: 0, pending_count: 0 }
    }

    /// The lowest `count` bits of `value`, up to 32.
    #[inline(always)]
    pub(super) fn put(&mut self, value: u32, count: u32) {
        self.put_word(u64::from(value) & ((1 << count) - 1), count);
    }

    /// Numbers that fit in `bits` each, up to 64.
    pub(super) fn put_many(&mut self, bits: u32, numbers: &[u64]) {
        put_many(self, bits, numbers);
    }

    /// For each number, that many zeros and a one. `total` is the count of all those bits.
    #[inline(always)]
    pub(super) fn put_unary(&mut self, numbers: impl Iterator<Item = u32>, total: u64) {
        if total <= MAX_BITS.into() {
            return self.put_word(numbers.fold(0, |word, zeros| word << (zeros + 1) | 1), total as u32);
        }
        for mut zeros in numbers {
            while zeros >= MAX_BITS {
                self.put_word(0, MAX_BITS);
                zeros -= MAX_BITS;
            }
            self.put_word(1, zeros + 1);
        }
    }

    #[inline(always)]
    fn put_groups<const GROUP: usize>(&mut self, bits: u32, numbers: &[u64]) {
        let (groups, rest) = numbers.as_chunks::<GROUP>();
        for group in groups {
            self.put_word(group.iter().fold(0, |word, number| word << bits | number), GROUP as u32 * bits);
        }
        rest.iter().for_each(|&number| self.put_word(number, bits));
    }

    /// `value` fits in `count` bits, up to [`MAX_BITS`].
    #[inline(always)]
    fn put_word(&mut self, value: u64, count: u32) {
        self.pending = self.pending << count | value;
        self.pending_count += count;
        if let Some(place) = self.bytes.get_mut(self.len..self.len + 8) {
            place.copy_from_slice(&self.pending.wrapping_shl(64 - self.pending_count).to_be_bytes());
        }
        self.len += self.pending_count as usize / 8;
        self.pending_count %= 8;
    }

    pub(super) fn has_overflowed(&self) -> bool {
        self.len + 8 > self.bytes.len()
    }

    /// Fills up the last byte with zeros. Returns the number of bytes, if all have fitted.
    pub(super) fn finish(self) -> Option<usize> {
        (!self.has_overflowed()).then_some(self.len + usize::from(self.pending_count > 0))
    }

    /// Like [`finish`](Self::finish), but after a whole last byte it adds another, as libhdf5's packing filters do.
    pub(super) fn finish_with_spare_bit(mut self) -> Option<usize> {
        self.put(0, 1);
        self.finish()
    }
}

#[multiversion(targets("x86_64+bmi1+bmi2"))]
fn put_many(writer: &mut BitWriter<'_>, bits: u32, numbers: &[u64]) {
    match MAX_BITS / bits.max(1) {
        8.. => writer.put_groups::<8>(bits, numbers),
        4.. => writer.put_groups::<4>(bits, numbers),
        2.. => writer.put_groups::<2>(bits, numbers),
        1 => writer.put_groups::<1>(bits, numbers),
        0 => {
            for &number in numbers {
                writer.put_word(number >> 32, bits - 32);
                writer.put(number as u32, 32);
            }
        }
    }
}
