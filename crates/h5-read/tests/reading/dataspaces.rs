//! Selections that are built as in libhdf5, against masks. The Python package's tests compare them with h5py too.

use h5_read::{Combine, Dataspace, DynArray, ErrorKind, HyperslabAxis, ReadArray};

const SHAPE: [u64; 2] = [7, 9];

fn axis([start, stride, count, block]: [u64; 4]) -> HyperslabAxis {
    HyperslabAxis::new(start, stride, Some(count), Some(block))
}

fn has(hyperslab: [[u64; 4]; 2], number: u64) -> bool {
    let is_on = |[start, stride, count, block]: [u64; 4], at: u64| {
        (0..count).any(|index| (start + index * stride..start + index * stride + block).contains(&at))
    };
    is_on(hyperslab[0], number / SHAPE[1]) && is_on(hyperslab[1], number % SHAPE[1])
}

#[test]
fn combined_hyperslabs_are_taken_in_c_order() {
    let data = DynArray::new(Vec::from_iter(0..63_u64)).unwrap().reshape(SHAPE).unwrap();
    let hyperslabs = [[[0, 3, 2, 2], [1, 4, 2, 3]], [[1, 1, 5, 1], [2, 1, 1, 5]], [[6, 1, 1, 1], [0, 2, 5, 1]]];
    for (old, new) in hyperslabs.iter().flat_map(|&old| hyperslabs.map(|new| (old, new))) {
        // What is kept of an element that is in neither, the new one, the old one, or both.
        for (how, keeps) in [
            (Combine::Set, [false, true, false, true]),
            (Combine::Or, [false, true, true, true]),
            (Combine::And, [false, false, false, true]),
            (Combine::Xor, [false, true, true, false]),
            (Combine::OnlyOld, [false, false, true, false]),
            (Combine::OnlyNew, [false, true, false, false]),
        ] {
            let mut space = Dataspace::new(SHAPE).unwrap();
            space.select_hyperslab(&old.map(axis), Combine::Set).unwrap();
            space.select_hyperslab(&new.map(axis), how).unwrap();
            let is_kept = |&number: &u64| keeps[2 * usize::from(has(old, number)) + usize::from(has(new, number))];
            let expected = Vec::from_iter((0..63).filter(is_kept));
            assert_eq!(space.count(), Some(expected.len() as u64));
            assert_eq!(Vec::from_iter(space.runs().unwrap().into_iter().flatten()), expected);
            assert_eq!(data.read_slice::<u64>(space.selection_in(&SHAPE).unwrap()).unwrap()[..], expected);
        }
    }
}

#[test]
fn a_selection_outside_the_shape_is_refused_when_it_is_used() {
    let mut space = Dataspace::new([4]).unwrap();
    space.select_hyperslab(&[axis([2, 1, 3, 1])], Combine::Set).unwrap();
    assert_eq!(space.selection_in(&[4]).unwrap_err().kind(), ErrorKind::OutOfBounds);
    assert_eq!(space.runs().unwrap_err().kind(), ErrorKind::OutOfBounds);
    assert!(space.selection_in(&[5]).is_ok());
    assert!(space.select_hyperslab(&[axis([0, 1, 2, 2])], Combine::Set).is_err());
}
