//! Arrays of more than plain numbers, and numbers of mixed kinds.

use array_core::{Array, DType, Element, ReadArray, Result};
use arrayio_serde::h5;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Tagged, assert_round_trip, convert, from_dataset, to_h5};

#[derive(Serialize, Deserialize, Debug, PartialEq)]
#[serde(bound(serialize = "T: Serialize", deserialize = "T: Deserialize<'de>"))]
struct Bulk<T: Element>(#[serde(with = "arrayio_serde::bulk")] Vec<T>);

#[test]
fn none_stays_none_for_every_reader() -> Result<()> {
    let gaps = vec![Some(1f32), None];
    assert_round_trip(Tagged::Only { contents: Array::from(gaps.clone()) });
    assert_round_trip(Tagged::Only { contents: Array::from(vec![[Some(1f32), None]]) });
    assert_round_trip(Tagged::Only { contents: Array::from_shape_vec((), vec![None::<f64>])? });
    assert_round_trip(Tagged::Only { contents: Bulk(gaps.clone()) });
    let array = Array::from(gaps.clone());
    assert!(convert::<Vec<Option<f32>>>(&array).into_iter().all(|back| back.unwrap() == gaps));
    assert!(convert::<(f32, f32)>(&array).into_iter().all(|back| back.unwrap().1.is_nan()));
    assert!(convert::<Vec<Option<f32>>>(&[Some(f32::NAN)]).into_iter().all(|back| back.unwrap()[0].is_some()));
    Ok(())
}

#[test]
fn a_derived_element_keeps_the_form_that_serde_gives_it() {
    #[derive(Element, Serialize, Deserialize, Debug, PartialEq)]
    struct Level(#[element(none = -1)] Option<i16>);
    assert_round_trip(Tagged::Only { contents: Array::from(vec![Level(None), Level(Some(-1))]) });
}

#[test]
fn the_last_axis_becomes_that_of_the_elements() -> Result<()> {
    let grid = Array::from_shape_vec([2, 3], vec![0f32, 1.0, 2.0, 3.0, 4.0, 5.0])?;
    let points = vec![[0f32, 1.0, 2.0], [3.0, 4.0, 5.0]];
    assert_eq!(from_dataset::<Array<[f32; 3]>>(&grid)?[..], points);
    assert_eq!(from_dataset::<Bulk<[f32; 3]>>(&grid)?.0, points);
    assert_eq!(to_h5(&Bulk(points.clone()))?.dataset("value")?.read::<f32>()?, grid);
    assert_round_trip(Tagged::Only { contents: Array::from(points) });
    let message = from_dataset::<Array<[f32; 2]>>(&grid).unwrap_err().to_string();
    assert!(message.ends_with("shape [2, 3] does not end with the element type's [2]"), "{message}");
    Ok(())
}

#[test]
fn json_numbers_of_mixed_kinds_are_one_dataset() -> Result<()> {
    let file = to_h5(&json!({"a": [1, -1, 2], "b": [[0, 1], [-2, 0.5], [3, 4]], "c": [u64::MAX, -1]}))?;
    assert_eq!(file.dataset("a")?.read::<i64>()?[..], [1, -1, 2]);
    assert_eq!(file.dataset("b")?.dtype(), &DType::of::<f64>());
    assert_eq!(file.dataset("b")?.read::<[f64; 2]>()?[..], [[0.0, 1.0], [-2.0, 0.5], [3.0, 4.0]]);
    assert_eq!(h5::read::<serde_json::Value>(&file, "c")?, json!([u64::MAX, -1]));

    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    #[serde(untagged)]
    enum Number {
        Whole(u64),
        Real(f64),
    }
    assert_round_trip((vec![Number::Whole(1), Number::Real(0.5)], (1u64, 0.5f64)));
    Ok(())
}
