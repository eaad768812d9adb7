//! Checks a chunk shape, or chooses one.

use array_core::Result;
use array_core::internal::{Dims, byte_count, ensure};
use h5_format::message::{Dataspace, UNLIMITED};

/// What libhdf5 1.x keeps of a dataset in its cache.
const MAX_CHOSEN_BYTES: u64 = 1 << 20;
/// Enough to compress well and to keep the index small, yet cheap to encode again at each flush of a log.
const GROWING_BYTES: u64 = 32 << 10;

pub fn validate(chunk: &[u64], space: &Dataspace, element_size: usize) -> Result<()> {
    let shape = &space.shape;
    let max_shape = space.max_shape();
    ensure!(chunk.len() == shape.len(), InvalidInput, "chunks of {chunk:?} do not have the axes of shape {shape:?}");
    ensure!(!chunk.contains(&0), InvalidInput, "chunks of {chunk:?} are empty");
    // libhdf5 makes the same exception for an empty axis.
    let fits = (0..chunk.len()).all(|axis| shape[axis] == 0 || chunk[axis] <= max_shape[axis]);
    ensure!(fits, InvalidInput, "chunks of {chunk:?} are larger than the dataset can become");
    let is_small = byte_count(chunk, element_size).is_ok_and(|bytes| bytes <= u32::MAX.into());
    ensure!(is_small, InvalidInput, "chunks of {chunk:?} take 4 GiB or more");
    Ok(())
}

/// Halves the longest axis until a chunk is small enough. Axes that can grow start at one instead, so that an append
/// leaves few chunks unfinished, and double until the chunk is large enough.
pub fn choose(space: &Dataspace, element_size: usize) -> Dims {
    let max_shape = space.max_shape();
    let grows = |axis: usize| max_shape[axis] > space.shape[axis];
    let bytes = |chunk: &[u64]| byte_count(chunk, element_size).unwrap_or(UNLIMITED);
    let axes = || 0..max_shape.len();
    let mut chunk: Dims = axes().map(|axis| if grows(axis) { 1 } else { max_shape[axis].max(1) }).collect();
    while bytes(&chunk) > MAX_CHOSEN_BYTES
        && let Some(longest) = axes().rev().filter(|&axis| chunk[axis] > 1).max_by_key(|&axis| chunk[axis])
    {
        chunk[longest] = chunk[longest].div_ceil(2);
    }
    while bytes(&chunk) < GROWING_BYTES
        && let Some(shortest) =
            axes().filter(|&axis| grows(axis) && chunk[axis] < max_shape[axis]).min_by_key(|&axis| chunk[axis])
    {
        chunk[shortest] = (2 * chunk[shortest]).min(max_shape[shortest]);
    }
    chunk
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(shape: &[u64], max_shape: &[u64]) -> Vec<u64> {
        choose(&Dataspace { shape: shape.into(), max_shape: Some(max_shape.into()), is_null: false }, 4).to_vec()
    }

    #[test]
    fn a_fixed_shape_is_halved_to_a_mebibyte() {
        assert_eq!(chosen(&[10, 20], &[10, 20]), [10, 20]);
        assert_eq!(chosen(&[128, 512, 512], &[128, 512, 512]), [64, 64, 64]);
        assert_eq!(chosen(&[0, 3], &[0, 3]), [1, 3]);
    }

    #[test]
    fn a_growing_axis_takes_whole_rows() {
        assert_eq!(chosen(&[0], &[UNLIMITED]), [8192]);
        assert_eq!(chosen(&[0, 3], &[100, 3]), [100, 3]);
        assert_eq!(chosen(&[0, 1024, 1024], &[UNLIMITED, 1024, 1024]), [1, 512, 512]);
        assert_eq!(chosen(&[0, 0], &[UNLIMITED, UNLIMITED]), [128, 64]);
    }
}
