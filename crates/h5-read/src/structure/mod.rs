//! Follows the addresses within the structures that h5-format decodes: the superblock, headers, trees, heaps and
//! indexes of chunks.

pub(crate) mod btree1;
pub(crate) mod btree2;
pub(crate) mod chunk_index;
pub(crate) mod damage;
pub(crate) mod dense;
pub(crate) mod filters;
pub(crate) mod fractal_heap;
pub(crate) mod global_heap;
pub(crate) mod header;
pub(crate) mod hyperslab;
pub(crate) mod local_heap;
pub(crate) mod parts;
pub(crate) mod superblock;

use array_core::Result;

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
