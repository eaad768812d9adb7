//! Structs take their fields by name, and so from the columns of a table.

use std::collections::BTreeMap;

use array_core::{Array, DynArray, Result};
use serde::Deserialize;

use crate::from_dataset;

#[derive(Deserialize, Debug, PartialEq)]
struct Pair<A, B> {
    b: B,
    a: A,
}

#[test]
fn a_struct_or_a_map_takes_the_columns() -> Result<()> {
    for len in 0..4 {
        let (a, b) = ([1, 2, 3][..len].to_vec(), [10.0, 20.0, 30.0][..len].to_vec());
        let table = DynArray::from_fields([len], [("a", DynArray::new(&a)?), ("b", DynArray::new(&b)?)])?;
        assert_eq!(from_dataset::<BTreeMap<String, Vec<f64>>>(&table)?["b"], b);
        assert_eq!(from_dataset::<Pair<Vec<i32>, Array<f64>>>(&table)?, Pair { a, b: b.into() });
    }
    Ok(())
}

#[test]
fn a_table_of_one_row_is_also_that_row() -> Result<()> {
    let table = DynArray::from_fields([1], [("a", DynArray::new(["x"])?), ("b", DynArray::new([[1u8, 2]])?)])?;
    assert_eq!(from_dataset::<Pair<String, [u8; 2]>>(&table)?, Pair { a: "x".into(), b: [1, 2] });
    Ok(())
}

#[test]
fn values_without_names_fill_no_struct() -> Result<()> {
    let message = from_dataset::<Pair<f64, f64>>([3.0, 4.0]).unwrap_err().to_string();
    assert!(message.starts_with(r#"test.h5: /x: a struct takes its fields ["b", "a"] by name"#), "{message}");
    assert!(from_dataset::<Vec<Pair<u8, u8>>>([[1, 2], [3, 4]]).is_err());
    let grid = DynArray::from_fields([4], [("a", [1, 2, 3, 4]), ("b", [5, 6, 7, 8])])?.reshape([2, 2])?;
    assert!(from_dataset::<Vec<Pair<Vec<u8>, Vec<u8>>>>(grid).is_err());
    Ok(())
}
