//! Reads that have to fail, and what they say.

use std::collections::BTreeMap;
use std::fmt::Debug;

use arrayio_serde::{Array, ErrorKind, h5};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{convert, reopen};

#[track_caller]
fn assert_refused<T: DeserializeOwned + Debug>(value: impl Serialize, message: &str) {
    let [in_h5, in_npz] = convert::<T>(&value).map(|outcome| outcome.unwrap_err().to_string());
    assert_eq!((in_h5, in_npz), (format!("test.h5: {message}"), message.to_owned()));
}

type Map<T> = BTreeMap<String, T>;

#[test]
fn numbers_convert_only_where_they_stay_the_same() {
    for back in convert::<(u8, f32, i64, bool, Vec<usize>)>(&(200i64, 0.5f64, -3.0f32, 1u8, [1.0, 2.0])) {
        assert_eq!(back.unwrap(), (200, 0.5, -3, true, vec![1, 2]));
    }
    assert_refused::<Map<u8>>(json!({"a": 256}), "/a: 256 would change as u8");
    assert_refused::<Map<f64>>(json!({"a": (1u64 << 53) + 1}), "/a: 9007199254740993 would change as f64");
    assert_refused::<Map<bool>>(json!({"a": 2}), "/a: 2 would change as bool");
    assert_refused::<Vec<u64>>([1.0, f64::NAN], "/value[1]: the f64 NaN would change as u64");
    assert_refused::<Vec<i64>>([2f64.powi(63)], "/value[0]: the f64 9.223372036854776e18 would change as i64");
    assert_refused::<Array<u8>>([[1, 2], [3, -4]], "/value[1][1]: -4 would change as u8");
}

#[test]
fn a_scalar_becomes_the_f32_with_the_same_digits() {
    assert!(convert::<Map<f32>>(&json!({"rate": 0.001})).into_iter().all(|back| back.unwrap()["rate"] == 0.001));
    let remedy = "would change as f32; read it as f64, or store it as float32";
    assert_refused::<Map<f32>>(json!({"a": 0.123456789}), &format!("/a: the f64 0.123456789 {remedy}"));
    assert_refused::<Map<Vec<f32>>>(json!({"a": [0.1]}), &format!("/a[0]: the f64 0.1 {remedy}"));
}

#[test]
fn a_path_can_end_with_an_attribute() {
    let mut out = h5_write::Writer::in_memory();
    out.dataset("model/weights").write([1]).unwrap();
    out.set_attr("model", "rate", 0.5).unwrap();
    out.set_attr("/", "step", 7).unwrap();
    let file = reopen(out);
    assert_eq!(h5::read::<f64>(&file, "model/rate").unwrap(), 0.5);
    assert_eq!(["step", "/step"].map(|path| h5::read::<u8>(&file, path).unwrap()), [7, 7]);
    let error = h5::read::<u8>(&file, "model/rate").unwrap_err();
    assert_eq!(error.to_string(), "test.h5: /model/rate: the f64 0.5 would change as u8");
    assert_eq!(h5::read::<u8>(&file, "model/other").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn an_archive_says_which_names_it_cannot_have() {
    let error = crate::to_npz(&json!({"é:": 1})).unwrap_err();
    assert!(error.to_string().contains("a name that is not ASCII cannot hold `:`"), "{error}");
}

#[test]
fn errors_give_the_path() {
    #[derive(Serialize, Deserialize, Debug)]
    struct Row<T> {
        size: T,
    }
    let rows = BTreeMap::from([("log", [Row { size: 1 }, Row { size: -1 }])]);
    assert_refused::<Map<Vec<Row<u8>>>>(rows, "/log[1]/size: -1 would change as u8");
    assert_refused::<Map<Row<u8>>>(json!({"a": {"length": 1}}), "/a: missing field `size`");
    assert_refused::<Map<Vec<Vec<u8>>>>(json!({"a": [[1], [2, 300]]}), "/a[1][1]: 300 would change as u8");
    assert_refused::<Map<u8>>(json!({"a": "1"}), "/a: invalid type: string \"1\", expected u8");
    assert_refused::<BTreeMap<u8, u8>>(json!({"a": 1}), "/a: invalid value: string \"a\", expected u8");
}

#[test]
fn nothing_is_left_over_in_silence() {
    assert_refused::<Map<[u8; 2]>>(json!({"a": [1, 2, 3]}), "/a: there are 3 items, but the type takes 2");
    assert_refused::<Map<u8>>(json!({"a": [1, 2]}), "/a: invalid type: sequence, expected u8");
    assert_refused::<ndarray::Array1<u8>>([[1], [2]], "/value: shape [2, 1] has rank 2, but the type has rank 1");
    let with_gap = "/: a group is a sequence only if its members are numbered from 0, but \"2\" is in place of 1";
    assert_refused::<Vec<u8>>(json!({"0": 1, "2": 1}), with_gap);

    let mut out = h5_write::Writer::in_memory();
    out.dataset("a").write(1).unwrap();
    out.set_attr("/", "a", 2).unwrap();
    let error = h5::read::<Map<u8>>(&reopen(out), "/").unwrap_err();
    assert_eq!(error.to_string(), "test.h5: /: two values are both named \"a\"");
}

#[test]
fn cycles_and_endless_shapes_are_errors() {
    let mut out = h5_write::Writer::in_memory();
    out.hard_link("cycle/again", "/").unwrap();
    out.dataset("rows").shape([1u64 << 40, 0]).create::<u8>().unwrap();
    let file = reopen(out);
    assert_eq!(h5::read::<serde_json::Value>(&file, "cycle").unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(h5::read::<Vec<Vec<u8>>>(&file, "rows").unwrap_err().kind(), ErrorKind::Limit);
}
