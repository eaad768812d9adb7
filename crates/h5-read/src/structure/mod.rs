//! Follows the addresses within the structures that h5-format decodes: the superblock, headers, trees, heaps and
//! indexes of chunks.

pub(crate) mod btree1;
pub(crate) mod btree2;
mod chunk_index;
mod damage;
mod dense;
mod filters;
mod fractal_heap;
mod global_heap;
mod header;
mod hyperslab;
mod local_heap;
pub(crate) mod parts;
mod superblock;

use array_core::Result;
pub(crate) use chunk_index::{ChunkIndex, ChunkList, Cursor, Visit};
pub(crate) use damage::{Damage, SALVAGE_ADVICE, is_damage};
pub(crate) use dense::Dense;
pub use filters::stored_filters;
pub(crate) use fractal_heap::FractalHeap;
pub(crate) use global_heap::GlobalHeap;
pub use header::Header;
pub(crate) use hyperslab::{AxisBlocks, Hyperslab, check_rank, hull};
pub(crate) use local_heap::LocalHeap;
pub(crate) use superblock::{
    extension_address, find_superblock, is_marked_open, read_extension, read_superblock, stated_size,
};

/// How many of `count` sorted items are before the wanted one, where looking at an item can fail.
#[inline]
pub(crate) fn partition_point(count: usize, mut is_before: impl FnMut(usize) -> Result<bool>) -> Result<usize> {
    let mut low = 0;
    let mut high = count;
    while low < high {
        let middle = low.midpoint(high);
        if is_before(middle)? { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}
