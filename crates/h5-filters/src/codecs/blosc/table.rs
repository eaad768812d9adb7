//! The table after a Blosc chunk's header, which has the offset of each block.

use std::ops::Range;

use array_core::Result;
use array_core::internal::ensure;

use super::header::Header;

/// The bytes of the table.
pub(super) fn len(header: &Header) -> usize {
    header.decoded_len.div_ceil(header.block_len).saturating_mul(4)
}

/// Where each block lies in the chunk. Threads store blocks in any order, but they leave no gaps, so a block ends where
/// the next higher offset points. Blocks that shared their streams would be wrong, and could take time out of all
/// proportion.
pub(super) fn ranges(header: &Header, table: &[u8]) -> Result<Vec<Range<usize>>> {
    let offsets = table.as_chunks().0.iter().map(|offset| u32::from_le_bytes(*offset) as usize);
    let mut bounds: Vec<_> = offsets.clone().collect();
    bounds.sort_unstable();
    bounds.push(header.stored_len);
    let is_right = bounds[0] == header.len() + table.len() && bounds.is_sorted_by(|start, end| start < end);
    ensure!(is_right, Corrupt, "the table of the chunk's blocks is damaged");
    Ok(offsets.map(|start| start..bounds[bounds.partition_point(|&bound| bound <= start)]).collect())
}
