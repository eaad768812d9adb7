//! Replaces the elements of an edge chunk that can never be part of the dataset with values that cost ZFP nothing.
//!
//! They hold the fill value, and a block of four that mixes 280 with a fill of 10^37 keeps no digit of the 280.

/// ZFP codes blocks of this many numbers along each axis.
const BLOCK: usize = 4;

/// Which of a block's real numbers fills each place, indexed by their count. ZFP completes its own last block so.
const SOURCES: [[usize; BLOCK]; BLOCK] = [[0, 0, 0, 0], [0, 0, 0, 0], [0, 1, 1, 0], [0, 1, 2, 0]];

/// `chunk` has `shape`, and its elements from `inside` on along any axis are padding.
pub(super) fn smooth(chunk: &mut [u8], shape: &[u64], inside: &[u64]) {
    let mut slab_len = chunk.len();
    for (&len, &kept) in shape.iter().zip(inside) {
        let len = len as usize;
        let kept = kept as usize;
        let step = slab_len / len;
        if kept < len {
            chunk.chunks_exact_mut(slab_len).for_each(|slab| smooth_axis(slab, step, kept));
        }
        slab_len = step;
    }
}

/// `slab` is a list of items of `step` bytes, of which the first `kept` are real.
fn smooth_axis(slab: &mut [u8], step: usize, kept: usize) {
    let block_start = kept / BLOCK * BLOCK;
    let block_end = kept.next_multiple_of(BLOCK).min(slab.len() / step);
    for place in kept..block_end {
        let source = block_start + SOURCES[kept % BLOCK][place % BLOCK];
        slab.copy_within(source * step..(source + 1) * step, place * step);
    }
    // A block of zeros takes one bit.
    slab[block_end * step..].fill(0);
}
