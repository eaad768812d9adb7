//! The arithmetic from a slot of an extensible array to the block that holds it.

use array_core::Result;
use array_core::internal::ensure;

/// Fixed when the array is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameters {
    /// The array can have two to the power of this many slots.
    pub slot_bits: u8,
    pub index_block_slots: u8,
    pub min_data_block_slots: u8,
    pub min_super_block_pointers: u8,
    pub page_bits: u8,
}

/// A run of data blocks of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    pub number: u32,
    /// Counted from the first slot after those of the index block.
    pub offset: u64,
    pub data_blocks: u64,
    pub slots_per_block: u64,
    /// Zero if the data blocks hold their entries themselves.
    pub pages_per_block: u64,
    pub parent: Parent,
}

/// What points to the data blocks of a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parent {
    /// The index block's data block pointers, from this one on.
    IndexBlock { first: usize },
    /// The super block behind this super block pointer of the index block.
    SuperBlock(usize),
}

/// Where a slot is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    IndexBlock(usize),
    /// `block` counts within the level, and `slot` within the block, across its pages.
    DataBlock {
        level: Level,
        block: u64,
        slot: u64,
    },
}

impl Parameters {
    /// What libhdf5 always uses.
    pub const STANDARD: Self = Self {
        slot_bits: 32,
        index_block_slots: 4,
        min_data_block_slots: 16,
        min_super_block_pointers: 4,
        page_bits: 10,
    };

    /// Establishes what the arithmetic below relies on.
    pub(super) fn validate(&self) -> Result<()> {
        let valid = self.min_data_block_slots.is_power_of_two()
            && self.min_super_block_pointers.is_power_of_two()
            && (self.min_data_block_slots.ilog2()..=64).contains(&self.slot_bits.into())
            && self.page_bits < 64
            && self.direct_levels() <= self.levels()
            // Only a super block has a bitmap of pages.
            && (0..self.direct_levels()).all(|number| self.level(number).pages_per_block == 0);
        ensure!(valid, Corrupt, "an extensible array cannot have these {self:?}");
        Ok(())
    }

    pub fn levels(&self) -> u32 {
        (1 + u32::from(self.slot_bits) - self.min_data_block_slots.ilog2()).min(64)
    }

    /// The levels that have no super block.
    pub fn direct_levels(&self) -> u32 {
        2 * self.min_super_block_pointers.ilog2()
    }

    pub fn slots_per_page(&self) -> u64 {
        1 << self.page_bits
    }

    /// `number` is below [`Self::levels`].
    pub fn level(&self, number: u32) -> Level {
        let smallest = u64::from(self.min_data_block_slots);
        let slots_per_block = smallest << number.div_ceil(2);
        let paged = slots_per_block > self.slots_per_page();
        let parent = match number.checked_sub(self.direct_levels()) {
            Some(pointer) => Parent::SuperBlock(pointer as usize),
            None => Parent::IndexBlock { first: (0..number).map(|lower| 1 << (lower / 2)).sum() },
        };
        Level {
            number,
            offset: smallest.saturating_mul((1 << number) - 1),
            data_blocks: 1 << (number / 2),
            slots_per_block,
            pages_per_block: if paged { slots_per_block >> self.page_bits } else { 0 },
            parent,
        }
    }

    /// The number of the first slot of a data block.
    pub fn first_slot(&self, level: &Level, block: u64) -> u64 {
        let within = block.saturating_mul(level.slots_per_block);
        level.offset.saturating_add(within).saturating_add(self.index_block_slots.into())
    }

    /// `None` if the array cannot have that slot.
    pub fn locate(&self, slot: u64) -> Option<Place> {
        let Some(offset) = slot.checked_sub(self.index_block_slots.into()) else {
            return Some(Place::IndexBlock(slot as usize));
        };
        let number = (offset / u64::from(self.min_data_block_slots)).checked_add(1)?.ilog2();
        let level = (number < self.levels()).then(|| self.level(number))?;
        let within = offset - level.offset;
        Some(Place::DataBlock { level, block: within / level.slots_per_block, slot: within % level.slots_per_block })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_cross_blocks_where_libhdf5_puts_the_boundaries() {
        let place = |slot| match Parameters::STANDARD.locate(slot).unwrap() {
            Place::IndexBlock(_) => None,
            Place::DataBlock { level, block, slot } => Some((level.parent, block, slot, level.pages_per_block)),
        };
        assert_eq!(place(3), None);
        assert_eq!(place(4), Some((Parent::IndexBlock { first: 0 }, 0, 0, 0)));
        assert_eq!(place(20), Some((Parent::IndexBlock { first: 1 }, 0, 0, 0)));
        assert_eq!(place(243), Some((Parent::IndexBlock { first: 4 }, 1, 63, 0)));
        assert_eq!(place(244), Some((Parent::SuperBlock(0), 0, 0, 0)));
        assert_eq!(place(131_059), Some((Parent::SuperBlock(8), 63, 1023, 0)));
        assert_eq!(place(131_060), Some((Parent::SuperBlock(9), 0, 0, 2)));
        assert_eq!(Parameters::STANDARD.locate(u64::MAX), None);
    }
}
