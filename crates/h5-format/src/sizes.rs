//! Addresses, and the field widths that the superblock sets for a whole file (section II.A).

use std::fmt;

/// A position relative to the file's base address. The undefined address is `Option::None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);

impl Address {
    /// The address `bytes` further on. It saturates, so that a hostile offset ends as a read past the end.
    #[must_use]
    pub fn plus(self, bytes: u64) -> Self {
        Self(self.0.saturating_add(bytes))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The widths, in bytes, of addresses and of lengths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    pub offset: u8,
    pub length: u8,
}

impl Sizes {
    /// What libhdf5 uses unless told otherwise, and what h5-write always uses.
    pub const STANDARD: Self = Self { offset: 8, length: 8 };

    /// The bytes taken by that many addresses and lengths.
    pub const fn of(self, offsets: usize, lengths: usize) -> usize {
        offsets * self.offset as usize + lengths * self.length as usize
    }
}

/// The fewest bytes, at least one, that hold `value`.
pub fn bytes_to_hold(value: u64) -> usize {
    value.max(1).ilog2() as usize / 8 + 1
}
