//! Arrays and values as text.

use array_core::{Array, DType, DynArray, Kind, Result, Value};

use crate::times::times;

#[test]
fn a_large_array_shows_its_edges() -> Result<()> {
    let long: Array<u32> = (0..1001).collect();
    assert_eq!(long.to_string(), "[0, 1, 2, ..., 998, 999, 1000]");
    assert_eq!(format!("{long:#}").matches(", ").count(), 1000);
    let tall = Array::from_shape_vec([1001, 1], long.into())?;
    assert_eq!(tall.to_string(), "[[0],\n [1],\n [2],\n ...,\n [998],\n [999],\n [1000]]");
    assert_eq!(Array::from_shape_vec((), vec![7])?.to_string(), "7");
    assert_eq!(Array::<u8>::from_shape_vec([1u64 << 60, 0], vec![])?.to_string(), "[]");
    Ok(())
}

#[test]
fn values_show_what_they_mean() -> Result<()> {
    assert_eq!(
        DynArray::new((0.1f32, [[1, 2], [3, 4]], vec!["a"]))?.to_string(),
        r#"{f0: 0.1, f1: [[1, 2], [3, 4]], f2: ["a"]}"#
    );
    assert_eq!(times("M8[s]", &[86_399, i64::MIN])?.to_string(), "[1970-01-01T23:59:59, NaT]");
    let tagged = DType::new(8, Kind::Opaque("NUMPY:>m8[h]".into()))?;
    assert_eq!(DynArray::from_bytes((), tagged, 36i64.to_be_bytes().into())?.to_string(), "36 [h]");
    assert_eq!(format!("{:.1}", Value::Complex(1.0, -2.0)), "1.0-2.0i");
    assert_eq!(Value::String(b"\x1b[2J"[..].into()).to_string(), r"\u{1b}[2J");
    Ok(())
}
