//! Addresses, the bounds of a shape, and the field widths that the superblock sets for a whole file (section II.A).

use std::fmt;

/// The most axes that libhdf5 allows.
pub const MAX_RANK: usize = 32;

/// The maximum extent of an axis that can grow without bound.
pub const UNLIMITED: u64 = u64::MAX;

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
    /// What libhdf5 uses unless told otherwise, and what h5-write gives a new file.
    pub const STANDARD: Self = Self { offset: 8, length: 8 };

    /// The bytes taken by that many addresses.
    pub const fn addresses(self, count: usize) -> usize {
        count * self.offset as usize
    }

    /// The bytes taken by that many lengths.
    pub const fn lengths(self, count: usize) -> usize {
        count * self.length as usize
    }

    /// The largest address. All ones would mean "undefined".
    pub const fn max_address(self) -> u64 {
        all_ones(self.offset) - 1
    }

    /// The largest length. All ones would mean "unlimited".
    pub const fn max_length(self) -> u64 {
        all_ones(self.length) - 1
    }
}

const fn all_ones(width: u8) -> u64 {
    if width >= 8 { u64::MAX } else { (1 << (8 * width)) - 1 }
}

/// The fewest bytes, at least one, that hold `value`.
pub fn bytes_to_hold(value: u64) -> usize {
    value.max(1).ilog2() as usize / 8 + 1
}
