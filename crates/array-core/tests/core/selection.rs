//! `sel!` follows NumPy.

use array_core::{Array, DynArray, ErrorKind, ReadArray, Result, Selection, sel};

/// From `np.arange(24).reshape(2, 3, 4)`.
fn take(selection: Selection) -> Result<(Vec<u64>, Vec<i32>)> {
    let part =
        DynArray::new(Array::from_shape_vec([2, 3, 4], (0..24).collect::<Vec<i32>>())?)?.read_slice(selection)?;
    Ok((part.shape().to_vec(), part.into_vec()))
}

#[test]
fn indices_drop_axes_and_ranges_clamp() -> Result<()> {
    assert_eq!(take(sel![1, -1, 2usize])?, (vec![], vec![22]));
    assert_eq!(take(sel![0, 1..-1])?, (vec![1, 4], vec![4, 5, 6, 7]));
    assert_eq!(take(sel![-9..9, 0u8, ..=-1;3,])?, (vec![2, 2], vec![0, 3, 12, 15]));
    assert_eq!(take(sel![..., 1, 1..=2])?, (vec![2, 2], vec![5, 6, 17, 18]));
    assert_eq!(take(sel![1, ..., 0])?, (vec![3], vec![12, 16, 20]));
    assert_eq!(take(sel![.., 2..1])?, (vec![2, 0, 4], vec![]));
    assert_eq!(take(sel![])?.0, [2, 3, 4]);
    Ok(())
}

#[test]
fn a_negative_step_goes_from_the_start_down_to_the_end() -> Result<()> {
    assert_eq!(take(sel![1, 2, ..;-1])?.1, [23, 22, 21, 20]);
    assert_eq!(take(sel![0, ..;-2, 0])?.1, [8, 0]);
    assert_eq!(take(sel![0, 0, 9..0;-2])?.1, [3, 1]);
    assert_eq!(take(sel![0, 0, 2..=0;-1])?.1, [2, 1, 0]);
    assert_eq!(take(sel![0, 0, ..=-3;-1])?.1, [3, 2, 1]);
    assert_eq!(take(sel![0, 0, 1..3;-1])?.1, []);
    assert_eq!(take(sel![0, 0, -9..;-1])?.1, []);
    Ok(())
}

#[test]
fn lists_and_masks_form_an_outer_product() -> Result<()> {
    let mask = vec![true, false, false, true];
    assert_eq!(take(sel![1, [2, -3, 2], &mask])?, (vec![3, 2], vec![20, 23, 12, 15, 20, 23]));
    Ok(())
}

#[test]
fn a_wrong_selection_is_named() {
    for (selection, kind, words) in [
        (sel![2], ErrorKind::OutOfBounds, "index 2 is outside axis 0 of size 2"),
        (sel![.., [0, -4]], ErrorKind::OutOfBounds, "index -4 is outside axis 1"),
        (sel![u64::MAX], ErrorKind::OutOfBounds, "index 18446744073709551615"),
        (sel![0, 0, 0, 0], ErrorKind::OutOfBounds, "too many"),
        (sel![[true]], ErrorKind::OutOfBounds, "a mask of 1"),
        (sel![..;0], ErrorKind::InvalidInput, "is zero"),
        (sel![0;-1], ErrorKind::InvalidInput, "no range"),
        (sel![..., 0, ...], ErrorKind::InvalidInput, "only one"),
        (Selection::points([vec![0, 0, 0], vec![0], vec![0, 0, 0]]), ErrorKind::OutOfBounds, "3 coordinates"),
    ] {
        let error = take(selection).unwrap_err();
        assert_eq!(error.kind(), kind);
        assert!(error.to_string().contains(words), "{error}");
    }
}
