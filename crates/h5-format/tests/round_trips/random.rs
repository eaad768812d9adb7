//! Seeded values that fit the widths of a file, and the comparison that every test makes.

use std::ops::{Deref, DerefMut, RangeInclusive};

use fastrand::Rng;
use h5_format::message::Generation;
use h5_format::{Address, Encoder, Sizes};

const SEEDS: u64 = 300;

pub struct Random {
    rng: Rng,
    pub sizes: Sizes,
    pub generation: Generation,
}

pub fn cases() -> impl Iterator<Item = Random> {
    (0..SEEDS).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let sizes = Sizes { offset: 2 << rng.u8(..3), length: 2 << rng.u8(..3) };
        let generation = if rng.bool() { Generation::Classic } else { Generation::V18 };
        Random { rng, sizes, generation }
    })
}

impl Random {
    /// A number of any magnitude that fits `bytes`. It is never all ones, which stands for "undefined".
    pub fn number(&mut self, bytes: u8) -> u64 {
        let bits = self.u8(1..=8 * bytes);
        self.u64(..u64::MAX >> (64 - bits))
    }

    pub fn address(&mut self) -> Address {
        Address(self.number(self.sizes.offset))
    }

    pub fn length(&mut self) -> u64 {
        self.number(self.sizes.length)
    }

    pub fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.bool().then(|| make(self))
    }

    pub fn many<T>(&mut self, count: RangeInclusive<usize>, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.usize(count)).map(|_| make(self)).collect()
    }

    /// Bytes other than NUL, at times more than one byte can count.
    pub fn name(&mut self) -> Vec<u8> {
        let longest = if self.u8(..8) == 0 { 600 } else { 20 };
        self.many(1..=longest, |random| random.u8(1..))
    }

    pub fn encoded<T>(&self, encode: impl FnOnce(&mut Encoder) -> T) -> Vec<u8> {
        let mut bytes = Vec::new();
        encode(&mut Encoder::new(&mut bytes, self.sizes));
        bytes
    }
}

impl Deref for Random {
    type Target = Rng;

    fn deref(&self) -> &Rng {
        &self.rng
    }
}

impl DerefMut for Random {
    fn deref_mut(&mut self) -> &mut Rng {
        &mut self.rng
    }
}

/// Asserts that a value comes back, and that the decoder takes exactly the encoder's bytes. Without a last byte, the
/// decoder has to fail.
macro_rules! assert_round_trip {
    ($random:expr, $type:ty, $value:expr $(, encode($($encoding:expr),*))? $(, decode($($decoding:expr),*))?) => {{
        let value: $type = $value;
        let bytes = $random.encoded(|e| value.encode(e $($(, $encoding)*)?));
        let decoder = &mut h5_format::Decoder::new(&bytes, $random.sizes);
        assert_eq!(<$type>::decode(decoder $($(, $decoding)*)?).unwrap(), value, "{:?}", $random.sizes);
        assert!(decoder.rest().is_empty(), "bytes are left after {value:?}");
        let short = &mut h5_format::Decoder::new(&bytes[..bytes.len() - 1], $random.sizes);
        assert!(<$type>::decode(short $($(, $decoding)*)?).is_err(), "{value:?} needs no last byte");
    }};
}
pub(crate) use assert_round_trip;
