//! Several members at once, and axes that move between the shape and the element type.

use array_core::{Array, DynArray, ErrorKind, ReadArray, Result, sel};

#[test]
fn columns_of_any_type_survive_the_steps_of_a_long_read() -> Result<()> {
    let rows: Vec<_> = (0..200_000u32).map(|row| (row, row.to_string(), [row as f32, -1.0], 0u8)).collect();
    let table = DynArray::new(&rows)?;
    let (names, pairs, numbers): (Array<String>, Array<f64>, Array<u64>) = table.read_columns(["f1", "f2", "f0"])?;
    assert!(numbers.into_iter().eq(0..200_000) && names.iter().eq(rows.iter().map(|row| &row.1)));
    assert_eq!((pairs.shape(), pairs[[199_999, 0]]), (&[200_000, 2][..], 199_999.0));
    let [stored]: [DynArray; 1] = table.read_columns(["f1"])?;
    assert!(stored.read::<String>()? == names);
    Ok(())
}

#[test]
fn columns_follow_the_selection_and_the_cast() -> Result<()> {
    let table = DynArray::new(Array::from_shape_vec([2, 2], vec![(0.5, 0), (1.5, 1), (2.5, 2), (3.5, 3)])?)?;
    let (floors, stored): (Array<u8>, DynArray) = table.cast().read_slice_columns(sel![..;-1], ["f0", "f1"])?;
    assert_eq!((floors.to_string(), stored.to_string()), ("[[2, 3],\n [0, 1]]".into(), floors.to_string()));
    let none: Vec<Array<f64>> = table.read_slice_columns(sel![..0], ["f0"])?;
    assert_eq!(none[0].shape(), [0, 2]);
    Ok(())
}

#[test]
fn a_wrong_column_is_named() -> Result<()> {
    let table = DynArray::new([(1u8, 0.5)])?;
    for (names, words) in [
        (&["f0", "f1"][..], "member \"f1\": converting"),
        (&["f0", "f9"], "no member \"f9\""),
        (&["f0", "f0"], "two members are named"),
        (&["f0"], "1 members are named for 2 columns"),
    ] {
        let error = table.read_columns::<[Array<u8>; 2]>(names).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    Ok(())
}

#[test]
fn only_whole_last_axes_become_an_element() -> Result<()> {
    let grid = DynArray::new(Array::from_shape_vec([3, 2], vec![0, 1, 2, 3, 4, 5])?)?;
    let error = grid.read::<[i32; 3]>().unwrap_err();
    assert!(
        error.kind() == ErrorKind::TypeMismatch && error.to_string().contains("[3, 2] does not end with"),
        "{error}"
    );
    assert!(grid.read::<[i32; 6]>().is_err() && grid.read::<[u8; 2]>().is_err());
    let mut buffer = [[0.0; 2]; 2];
    grid.read_slice_into(sel![1..], &mut buffer)?;
    assert_eq!(buffer, [[2.0, 3.0], [4.0, 5.0]]);
    assert_eq!(grid.read_slice::<[Option<f64>; 2]>(sel![..0])?.shape(), [0]);
    assert_eq!(DynArray::new([["a", "b"], ["c", "d"]])?.read::<char>()?[[1, 0]], 'c');

    let endless = DynArray::new(Array::<u8>::from_shape_vec([1u64 << 60, 0], vec![])?)?;
    assert_eq!(endless.read::<[bool; 0]>().unwrap_err().kind(), ErrorKind::TypeMismatch);
    assert_eq!(endless.read::<[Option<f32>; 0]>().unwrap_err().kind(), ErrorKind::Limit);
    Ok(())
}
