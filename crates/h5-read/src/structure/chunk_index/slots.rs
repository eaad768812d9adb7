//! How the implicit index and the two array indexes number chunks: in C order over the grid of the *maximum* shape,
//! with an unlimited axis moved to the front.
//!
//! The numbers therefore stay the same when the dataset grows. With at most 3 chunks on the first axis and an unlimited
//! second one, the chunk at `[i, j]` has slot `3 * j + i`.

use array_core::Result;
use array_core::internal::{Dims, error};
use h5_format::message::UNLIMITED;
use smallvec::SmallVec;

pub(super) struct Slots {
    /// Each axis with its stride, which is how much the slot grows for a step along it. The largest stride is first.
    axes: SmallVec<[(usize, u64); 4]>,
    /// The number of slots, or `u64::MAX` if there are more.
    count: u64,
}

impl Slots {
    pub fn new(max_shape: &[u64], chunk_shape: &[u64]) -> Result<Self> {
        let mut axes: SmallVec<[(usize, u64); 4]> = (0..max_shape.len()).map(|axis| (axis, 0)).collect();
        if let Some(unlimited) = max_shape.iter().position(|&extent| extent == UNLIMITED) {
            axes[..=unlimited].rotate_right(1);
        }
        // The count may overflow at the slowest axis, which can be unlimited, but a stride may not.
        let mut count = Some(1_u64);
        for (axis, stride) in axes.iter_mut().rev() {
            *stride = count.ok_or_else(|| error!(Corrupt, "the index would need more than 2^64 slots"))?;
            count = stride.checked_mul(max_shape[*axis].div_ceil(chunk_shape[*axis]));
        }
        Ok(Self { axes, count: count.unwrap_or(u64::MAX) })
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    #[inline]
    pub fn slot_of(&self, coordinates: &[u64]) -> Option<u64> {
        self.axes
            .iter()
            .try_fold(0_u64, |slot, &(axis, stride)| slot.checked_add(coordinates[axis].checked_mul(stride)?))
    }

    /// `slot` is below [`Self::count`].
    pub fn coordinates_of(&self, mut slot: u64) -> Dims {
        let mut coordinates = Dims::from_elem(0, self.axes.len());
        for &(axis, stride) in &self.axes {
            coordinates[axis] = slot / stride;
            slot %= stride;
        }
        coordinates
    }
}
