//! A table of only a block's literals, for the loops that must not branch on the kind of each symbol.

use multiversion::multiversion;

use super::symbols::{MAIN_BITS, Tables};

pub(super) const INDEX_BITS: u8 = MAIN_BITS as u8;
pub(super) const PATTERNS: usize = 1 << INDEX_BITS;

/// The width of a pattern that starts no short literal. As a shift's count it is zero, so the input stays where it is,
/// and in a sum of a few widths it counts the look-ups that found nothing.
pub(super) const NONE: u32 = 64;

/// For each pattern of the next bits, the literal that it starts with, and the width of its code.
pub(super) struct Literals {
    widths: [u8; PATTERNS],
    bytes: [u8; PATTERNS],
}

impl Literals {
    pub const EMPTY: Self = Self { widths: [0; _], bytes: [0; _] };

    pub fn set(&mut self, tables: &Tables) {
        fill(self, tables);
    }

    /// The literal and its width, or any byte and [`NONE`].
    #[inline(always)]
    pub fn look_up(&self, word: u64) -> (u8, u32) {
        let pattern = word as usize % PATTERNS;
        (self.bytes[pattern], self.widths[pattern].into())
    }

    /// The bits that [`PATTERNS`] literals take on average.
    pub fn total_width(&self) -> u32 {
        self.widths.iter().map(|&width| u32::from(width) % NONE).sum()
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn fill(literals: &mut Literals, tables: &Tables) {
    for pattern in 0..PATTERNS {
        let (byte, width) = tables.literal(pattern);
        literals.bytes[pattern] = byte;
        literals.widths[pattern] = width.unwrap_or(NONE as u8);
    }
}
