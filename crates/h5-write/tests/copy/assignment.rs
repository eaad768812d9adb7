//! Arrays copied into datasets that exist. Expected values follow from NumPy's rules for broadcasting.

use h5_write::{Array, DynArray, ErrorKind, Selector, sel};

use crate::*;

fn array<const N: usize>(shape: [u64; N], values: impl IntoIterator<Item = i32>) -> Result<DynArray> {
    DynArray::new(Array::from_shape_vec(shape, values.into_iter().collect())?)
}

#[test]
fn values_are_broadcast_along_any_axis() -> Result<()> {
    for (part, source, wanted) in [
        (sel![], array([], [7])?, [7, 7, 7, 7, 7, 7]),
        (sel![], array([3], 1..4)?, [1, 2, 3, 1, 2, 3]),
        (sel![], array([2, 1], 1..3)?, [1, 1, 1, 2, 2, 2]),
        (sel![1], array([1, 1, 3], 1..4)?, [0, 0, 0, 1, 2, 3]),
        (sel![.., Selector::slice(None, None, -2)], array([2], 1..3)?, [2, 0, 1, 2, 0, 1]),
        (sel![..0], array([3], 1..4)?, [0; 6]),
    ] {
        let file = built(|out| {
            let grid = out.dataset("grid").shape([2, 3]).chunks([1, 2]).create::<i16>()?;
            out.assign(&grid, &part, &source)
        })?;
        assert_eq!(values::<i16>(&file, "grid")?, wanted, "{part:?}");
    }
    Ok(())
}

/// Text is taken 16,384 elements at a time.
#[test]
fn a_misfit_in_a_later_block_changes_nothing() -> Result<()> {
    let mut words = vec!["ok"; 40_000];
    words[39_999] = "too long";
    let file = built(|out| {
        let narrow = h5_write::DType::fixed_string(2, h5_write::Encoding::Ascii)?;
        out.dataset("narrow").dtype(narrow).unlimited(0).write(vec!["ab"; 40_000])?;
        let words = DynArray::new(&words)?;
        assert_eq!(out.assign("narrow", sel![], &words).unwrap_err().kind(), ErrorKind::TypeMismatch);
        assert_eq!(out.append_from("narrow", &words).unwrap_err().kind(), ErrorKind::TypeMismatch);
        out.dataset("free").shape([2, 40_000]).create::<String>()?;
        out.assign("free", sel![], &words)
    })?;
    assert!(values::<String>(&file, "narrow")? == vec!["ab"; 40_000]);
    assert!(values::<String>(&file, "free")? == words.repeat(2));
    Ok(())
}

#[test]
fn values_change_only_in_a_cast() -> Result<()> {
    let file = built(|out| {
        out.dataset("bytes").write([1u8, 2])?;
        let large = array([1], [300])?;
        assert!(out.assign("bytes", sel![0], &large).is_err());
        assert!(out.assign("bytes", sel![], &array([3], 0..3)?).is_err());
        out.assign("bytes", sel![1], &large.cast())
    })?;
    assert_eq!(values::<u8>(&file, "bytes")?, [1, 255]);
    Ok(())
}

#[test]
fn one_member_changes_and_array_types_take_further_axes() -> Result<()> {
    let file = built(|out| {
        let members = [("name", DynArray::new(["a", "b"])?), ("pair", array([2, 2], 0..4)?)];
        out.dataset("log").write(DynArray::from_fields([2], members)?)?;
        out.assign_field("log", sel![1..], "pair", &array([2], [8, 9])?)?;
        out.assign_field("log", sel![0], "name", &DynArray::new("first")?)
    })?;
    let log = file.dataset("log")?;
    assert_eq!(log.field("name")?.read::<String>()?[..], ["first", "b"]);
    assert_eq!(log.field("pair")?.read::<[i32; 2]>()?[..], [[0, 1], [8, 9]]);
    Ok(())
}

#[test]
fn one_step_or_many_are_appended_along_the_axis_that_grows() -> Result<()> {
    let file = built(|out| {
        out.dataset("wide").shape([2, 0]).unlimited(1).create::<i32>()?;
        out.append_from("wide", &array([2], [1, 4])?)?;
        out.append_from("wide", &array([2, 2], [2, 3, 5, 6])?)?;
        assert!(out.append_from("wide", &array([1, 2], [0, 0])?).is_err());
        out.dataset("fixed").write([1])?;
        assert!(out.append_from("fixed", &array([1], [0])?).unwrap_err().to_string().contains("cannot grow"));
        Ok(())
    })?;
    assert_eq!(values::<i32>(&file, "wide")?, [1, 2, 3, 4, 5, 6]);
    Ok(())
}
