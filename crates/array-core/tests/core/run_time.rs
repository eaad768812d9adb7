//! Reading and building arrays whose type is known only at run time, and reads that check each value.

use array_core::{
    Array, ByteOrder, DType, DynArray, DynArrayView, Element, Encoding, ErrorKind, ReadArray, Result, sel,
};

/// By the fast loop, which must agree with the general one that a foreign byte order in the target forces.
fn checked<F: Element, T: Element>(value: F) -> Option<T> {
    let array = DynArray::new([value]).unwrap();
    let fast = array.checked().read_scalar::<T>().ok();
    assert_eq!(array.astype_checked(&DType::of::<T>().with_order(ByteOrder::Big)).is_ok(), fast.is_some());
    fast
}

#[test]
fn a_checked_read_fails_exactly_where_a_value_would_change() {
    assert_eq!([7, -1].map(checked::<i32, usize>), [Some(7), None]);
    assert_eq!([1 << 53, (1 << 53) + 1, i64::MAX].map(checked::<i64, f64>), [Some(2f64.powi(53)), None, None]);
    assert_eq!(checked::<i64, f32>(i64::MIN), Some(-2f32.powi(63)));
    assert_eq!([u64::MAX, 1 << 63].map(checked::<u64, f32>), [None, Some(2f32.powi(63))]);
    assert_eq!([u64::MAX, 5].map(checked::<u64, i64>), [None, Some(5)]);
    assert_eq!([2f64.powi(63), 0.5, f64::NAN, -3.0].map(checked::<f64, i64>), [None, None, None, Some(-3)]);
    assert_eq!([2f64.powi(64), -0.0].map(checked::<f64, u64>), [None, Some(0)]);
    assert_eq!([0.1, 1e300, f64::INFINITY].map(checked::<f64, f32>), [None, None, Some(f32::INFINITY)]);
    assert!(checked::<f64, f32>(f64::NAN).unwrap().is_nan());
    assert_eq!([1, 2].map(checked::<u8, bool>), [Some(true), None]);
}

#[test]
fn a_checked_read_names_the_value_and_may_leave_out_members() -> Result<()> {
    let numbers = DynArray::new((0..1000).collect::<Vec<i64>>())?;
    let swapped = numbers.clone().astype(&DType::of::<i64>().with_order(ByteOrder::Big))?;
    assert!(swapped.checked().read::<u16>()?.into_iter().eq(0..1000));
    assert!(swapped.checked().read::<u8>().unwrap_err().to_string().contains("the value 256 would change"));

    let table = DynArray::from_fields([1000], [("x", &numbers), ("y", &numbers)])?;
    let narrow = DType::record([("y", DType::of::<u8>())])?;
    let mut buffer = [0; 2];
    table.checked().read_slice_into_bytes(sel![254..256], &narrow, &mut buffer)?;
    assert_eq!(buffer, [254, 255]);
    assert!(table.astype_checked(&narrow).unwrap_err().to_string().contains("would be lost"));
    Ok(())
}

#[test]
fn borrowed_buffers_are_read_into_and_written_from() -> Result<()> {
    let big = DType::of::<u16>().with_order(ByteOrder::Big);
    let data = DynArray::new(DynArrayView::new([3], big.clone(), &[0, 1, 0, 2, 1, 0])?)?;
    let mut buffer = [9; 9];
    data.read_slice_into_bytes(sel![1..], &DType::of::<u32>().with_order(ByteOrder::Little), &mut buffer[1..])?;
    assert_eq!(buffer, [9, 2, 0, 0, 0, 0, 1, 0, 0]);

    let failure = |dtype: &DType, length| data.read_slice_into_bytes(sel![], dtype, &mut vec![0; length]).unwrap_err();
    assert_eq!(failure(&big, 5).kind(), ErrorKind::InvalidInput);
    assert_eq!(failure(&DType::of::<u8>(), 3).kind(), ErrorKind::TypeMismatch);
    assert_eq!(failure(&DType::of::<String>(), 48).kind(), ErrorKind::InvalidInput);
    assert!(DynArrayView::new([2], big, &[0; 3]).is_err());
    assert!(DynArrayView::new([1], DType::of::<String>(), &[1; 16]).is_err());
    Ok(())
}

#[test]
fn variable_length_text_is_read_into_fixed_width() -> Result<()> {
    let words = DynArray::new(["ab", "", "cde"])?;
    let mut buffer = [9; 9];
    words.checked().read_slice_into_bytes(sel![], &DType::fixed_string(3, Encoding::Ascii)?, &mut buffer)?;
    assert_eq!(&buffer, b"ab\0\0\0\0cde");
    assert!(words.into_bytes().is_err());
    Ok(())
}

#[test]
fn records_and_sequences_nest() -> Result<()> {
    let words = DynArray::from_sequences(&DType::of::<String>(), [vec!["a", "bc"], vec![]])?;
    let grid = DynArray::new(Array::from_shape_vec([2, 2], vec![1u8, 2, 3, 4])?)?;
    let table = DynArray::from_fields([2], [("name", DynArray::new(["x", "y"])?), ("words", words), ("pair", grid)])?;
    assert_eq!(table.field("name")?.read::<String>()?[..], ["x", "y"]);
    assert_eq!(table.field("words")?.read::<Vec<String>>()?[..], [vec!["a", "bc"], vec![]]);
    assert_eq!(table.field("pair")?.read::<[u8; 2]>()?[..], [[1, 2], [3, 4]]);

    let nested = DynArray::from_sequences(table.dtype(), [table.read_slice_dyn(sel![1..])?, table.clone()])?;
    let names = DType::sequence(DType::record([("name", DType::of::<String>())])?);
    let names = format!("{:?}", nested.astype(&names)?.values());
    let x = r#"Record({"name": String([120])})"#;
    let y = r#"Record({"name": String([121])})"#;
    assert_eq!(names, format!("[List([{y}]), List([{x}, {y}])]"));

    assert!(DynArray::from_sequences(&DType::of::<u8>(), [[256]]).is_err());
    assert!(DynArray::from_fields([3], [("short", [1, 2])]).is_err());
    assert_eq!(DynArray::from_fields([0], [("none", [0u8; 0])])?.shape(), [0]);
    Ok(())
}

#[test]
fn members_beside_pointers_give_their_stored_bytes() {
    let counts = DynArray::new([1u16, 258]).unwrap().astype(&DType::of::<u16>().with_order(ByteOrder::Big)).unwrap();
    let table = DynArray::from_fields([2], [("name", DynArray::new(["a", "b"]).unwrap()), ("count", counts)]).unwrap();
    let Some(array_core::Value::Record(second)) = table.values().get(1) else { panic!("it is no record") };
    assert_eq!(second.member(1).unwrap().as_bytes(), Some(&[1, 2][..]));
    assert_eq!(second.member(0).unwrap().as_bytes(), None);
    assert!(second.member(2).is_none());
}
