//! The arithmetic from an offset in a fractal heap to the block that holds it.

use array_core::Result;
use array_core::internal::ensure;

use crate::{Decoder, Encoder};

/// Rows of `width` blocks. The first two rows have blocks of `start_block_size`, and each later row doubles it. Blocks
/// above `max_direct_size` are indirect: smaller tables of the same form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DoublingTable {
    pub width: u16,
    pub start_block_size: u64,
    pub max_direct_size: u64,
    /// The width of heap offsets.
    pub offset_bits: u16,
    /// The rows that the root gets when it first becomes an indirect block.
    pub start_rows: u16,
}

/// One child of an indirect block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// Among the children, row by row.
    pub index: usize,
    /// Where its span starts, counted from the start of the parent's.
    pub offset: u64,
    pub size: u64,
    /// Zero for a direct block. Always fewer than the parent's rows, so a descent ends.
    pub rows: u16,
}

impl DoublingTable {
    pub(super) fn decode(d: &mut Decoder<'_>) -> Result<Self> {
        Ok(Self {
            width: d.u16()?,
            start_block_size: d.length()?,
            max_direct_size: d.length()?,
            offset_bits: d.u16()?,
            start_rows: d.u16()?,
        })
    }

    pub(super) fn encode(&self, e: &mut Encoder<'_>) {
        e.u16(self.width).length(self.start_block_size).length(self.max_direct_size);
        e.u16(self.offset_bits).u16(self.start_rows);
    }

    /// Establishes what the arithmetic below relies on.
    pub(super) fn validate(&self, root_rows: u16) -> Result<()> {
        let valid = [self.width.into(), self.start_block_size, self.max_direct_size].map(u64::is_power_of_two) == [true; 3]
            && self.start_block_size <= self.max_direct_size
            && self.first_row_bits() < 64
            && (self.first_row_bits()..=64).contains(&self.offset_bits.into())
            && root_rows <= self.max_rows()
            // An indirect child must have at least one row.
            && (root_rows <= self.direct_rows() || u32::from(self.direct_rows()) > self.width.ilog2());
        ensure!(valid, Corrupt, "a heap cannot have {root_rows} rows of this {self:?}");
        Ok(())
    }

    fn first_row_bits(&self) -> u32 {
        self.start_block_size.ilog2() + self.width.ilog2()
    }

    /// The most rows that the root can have.
    pub fn max_rows(&self) -> u16 {
        self.offset_bits + 1 - self.first_row_bits() as u16
    }

    /// How many rows of an indirect block hold direct blocks, at most.
    pub fn direct_rows(&self) -> u16 {
        (self.max_direct_size.ilog2() - self.start_block_size.ilog2()) as u16 + 2
    }

    /// The width of a heap offset, in bytes.
    pub fn offset_width(&self) -> usize {
        self.offset_bits.div_ceil(8).into()
    }

    /// The child that spans `offset`, which counts from the start of its parent's span.
    pub fn slot(&self, offset: u64) -> Slot {
        let row = (offset >> self.first_row_bits()).checked_ilog2().map_or(0, |bits| bits + 1);
        let size = self.start_block_size << row.saturating_sub(1);
        let row_start = if row == 0 { 0 } else { size * u64::from(self.width) };
        let column = (offset - row_start) / size;
        let rows = if size <= self.max_direct_size { 0 } else { row.saturating_sub(self.width.ilog2()) as u16 };
        let index = row as usize * usize::from(self.width) + column as usize;
        Slot { index, offset: row_start + column * size, size, rows }
    }

    /// The heap space under an indirect block of `rows` rows, or under a root direct block if that is zero.
    pub fn span(&self, rows: u16) -> u64 {
        match rows.checked_sub(1) {
            None => self.start_block_size,
            Some(doublings) => 1u64.checked_shl(self.first_row_bits() + u32::from(doublings)).unwrap_or(u64::MAX),
        }
    }

    /// The children of an indirect block of `rows` rows, in order.
    pub fn slots(&self, rows: u16) -> impl Iterator<Item = Slot> {
        let end = self.span(rows);
        std::iter::successors(Some(self.slot(0)), move |slot| {
            slot.offset.checked_add(slot.size).filter(|&next| next < end).map(|next| self.slot(next))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_double_and_then_nest() {
        let table =
            DoublingTable { width: 4, start_block_size: 512, max_direct_size: 65536, offset_bits: 32, start_rows: 1 };
        assert_eq!(table.slot(2047), Slot { index: 3, offset: 1536, size: 512, rows: 0 });
        assert_eq!(table.slot(2048), Slot { index: 4, offset: 2048, size: 512, rows: 0 });
        assert_eq!(table.slot(5200), Slot { index: 9, offset: 5120, size: 1024, rows: 0 });
        assert_eq!(table.slot(524_288), Slot { index: 36, offset: 524_288, size: 131_072, rows: 7 });
        assert_eq!((table.span(7), table.slots(7).count()), (131_072, 28));
        assert_eq!(table.slot(u64::MAX).size, 1 << 61);
    }
}
