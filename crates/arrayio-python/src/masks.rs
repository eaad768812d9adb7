//! Where a mask of NumPy's is true. `argwhere` takes longer over that than the read of a sparse mask does.

use smallvec::SmallVec;

/// The positions of the bytes that are not zero.
pub fn positions(mask: &[u8]) -> impl Iterator<Item = u64> {
    const GROUP: usize = 64;

    let groups = mask.chunks(GROUP).zip((0..).step_by(GROUP));
    // Unlike `any`, this test is done on many bytes at once.
    let with_any = groups.filter(|(group, _)| group.iter().fold(0, |any, byte| any | byte) != 0);
    with_any.flat_map(|(group, first)| (first..).zip(group).filter(|(_, byte)| **byte != 0).map(|(at, _)| at))
}

/// The coordinates of the element at `position` in C order.
pub fn coordinates(mut position: u64, shape: &[u64]) -> SmallVec<[u64; 4]> {
    let mut point = SmallVec::from_slice(shape);
    for at in point.iter_mut().rev() {
        let extent = *at;
        *at = position % extent;
        position /= extent;
    }
    point
}
