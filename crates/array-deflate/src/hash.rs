//! The hash of the tables with which compressors find matches.

/// A multiplicative hash of `bits` bits.
#[inline]
pub fn hash_word(word: u32, bits: u32) -> usize {
    (word.wrapping_mul(0x9e37_79b1) >> (32 - bits)) as usize
}
