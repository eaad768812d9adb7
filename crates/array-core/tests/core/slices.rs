//! Python's slices, selections with blocks, lazy slices, and the boxes that arrays are cut into.

use array_core::{Array, Blocks, DType, DynArray, ErrorKind, Kind, ReadArray, Result, Selection, Selector, Slice, sel};

/// Each element is its index in C order.
fn counting(shape: &[u64]) -> DynArray {
    DynArray::new(Array::from_shape_vec(shape, (0..shape.iter().product::<u64>()).collect()).unwrap()).unwrap()
}

fn of_ten(selector: Selector) -> Result<Vec<u64>> {
    Ok(counting(&[10]).read_slice(sel![selector])?.into_vec())
}

#[test]
fn slices_follow_python() -> Result<()> {
    for (start, stop, step, expected) in [
        (None, None, -3, &[9, 6, 3, 0][..]),
        (Some(20), Some(6), -1, &[9, 8, 7]),
        (Some(2), Some(-20), -1, &[2, 1, 0]),
        (Some(-2), Some(-5), -2, &[8, 6]),
        (None, Some(-1), -1, &[]),
        (Some(-11), None, -1, &[]),
        (Some(i128::MAX), Some(i128::MIN), i128::MIN, &[9]),
        (Some(-3), None, 2, &[7, 9]),
    ] {
        assert_eq!(of_ten(Selector::slice(start, stop, step))?, expected);
    }
    assert_eq!(counting(&[0]).read_slice::<u64>(sel![Selector::slice(None, None, -1)])?.shape(), [0]);
    assert_eq!(of_ten(Selector::slice(None, None, 0)).unwrap_err().kind(), ErrorKind::InvalidInput);
    Ok(())
}

#[test]
fn only_whole_blocks_are_taken() -> Result<()> {
    assert_eq!(of_ten(Selector::from(..).step_by(4).blocks_of(2))?, [0, 1, 4, 5, 8, 9]);
    assert_eq!(of_ten(Selector::from(1..).step_by(4).blocks_of(3))?, [1, 2, 3, 5, 6, 7]);
    assert_eq!(of_ten(Selector::from(2..).step_by(3).blocks_of(3))?, [2, 3, 4, 5, 6, 7]);
    assert_eq!(of_ten(Selector::from(8..).step_by(4).blocks_of(3))?, []);
    for wrong in [
        Selector::from(..).step_by(2).blocks_of(3),
        Selector::from(..).blocks_of(0),
        Selector::from(1).blocks_of(2),
        Selector::slice(None, None, -3).blocks_of(2),
    ] {
        assert_eq!(of_ten(wrong).unwrap_err().kind(), ErrorKind::InvalidInput);
    }
    Ok(())
}

#[test]
fn reading_from_a_slice_is_slicing_twice() -> Result<()> {
    let data = counting(&[5, 3, 8]);
    let backward = || Selector::slice(None, None, -2);
    for outer in [
        sel![1..;2, 1, 1..;3],
        sel![backward(), -1, [7, 0, 7]],
        sel![3, .., Selector::from(..).step_by(3).blocks_of(2)],
    ] {
        let lazy = Slice::new(data.clone(), &outer)?;
        let eager = data.read_slice_dyn(&outer)?;
        for inner in [sel![], sel![1], sel![1.., ..;2], sel![[1, 0], backward()], sel![.., 9..], sel![0, 2]] {
            let expected = eager.read_slice::<u64>(&inner)?;
            assert_eq!(lazy.read_slice::<u64>(&inner)?, expected);
            assert_eq!(data.read_slice::<u64>(lazy.selection_in_array(&inner)?)?, expected);
        }
        let points = Selection::points([[1, 2], [0, 0]]);
        assert_eq!(lazy.read_slice::<u64>(&points)?, eager.read_slice::<u64>(&points)?);
    }
    assert_eq!(Slice::new(data.clone(), sel![4, 2, 7])?.read_scalar::<u64>()?, 119);
    assert_eq!(Slice::new(data, sel![5]).unwrap_err().kind(), ErrorKind::OutOfBounds);
    Ok(())
}

#[test]
fn a_slice_of_a_vast_axis_lists_no_positions() -> Result<()> {
    let vast = DynArray::from_bytes([1u64 << 50], DType::new(0, Kind::Opaque("".into()))?, Vec::new())?;
    let reversed = Slice::new(vast, sel![Selector::slice(None, None, -2)])?;
    assert_eq!((reversed.shape(), reversed.position(0, 1)), (&[1 << 49][..], Some((1 << 50) - 3)));
    assert_eq!((reversed.position(0, 1 << 49), reversed.position(1, 0)), (None, None));
    assert_eq!(reversed.read_slice_dyn(sel![..3])?.shape(), [3]);
    Ok(())
}

#[test]
fn blocks_up_to_a_count_hold_just_the_first_elements() -> Result<()> {
    let data = counting(&[3, 4, 5]);
    for (most, count) in [1, 3, 5, 12, 20, 45, 100].into_iter().flat_map(|most| (0..62).map(move |count| (most, count)))
    {
        let mut seen = Vec::new();
        for block in Blocks::over(data.shape(), &[2, 2, 2], most).up_to(count) {
            assert!((1..=most).contains(&block.element_count()));
            seen.extend(data.read_slice::<u64>(block.selection())?);
        }
        assert!(seen.into_iter().eq(0..count.min(60)), "{most} at a time, up to {count}");
    }
    assert_eq!([0, 1, 2].map(|count| counting(&[]).blocks(8).up_to(count).count()), [0, 1, 1]);
    Ok(())
}
